import type { TextVersions, Unsaved } from '../../src-main/store/unsaved.ts';
import type { ApiClient } from '../api/client.ts';
import { problemOf } from '../api/problem.ts';

/** A crash loses at most this much typing. A huge file waits longer, since all of it is sent. */
const KEEP_AFTER_MS = 150;
const CHARS_PER_EXTRA_MS = 5000;
const RETRY_MS = 2000;
const PARKED = 'unsaved/';

interface Pending {
  id: string;
  path: string;
  unsaved: Unsaved | null;
  versions: TextVersions;
}

/** The unsaved text that this window shows of a file. */
interface Shown {
  id: string;
  path: string;
  unsaved: Unsaved;
  version: string;
  /** It was typed in this window, and not only found in the database. */
  typed: boolean;
}

interface WindowStorage {
  /** All windows see this one. */
  shared: Storage;
  /** Only this window sees this one, also after a reload. */
  own: Storage;
}

const keyOf = (id: string, path: string) => `${id}/${path}`;

const lastShownKey = (id: string, path: string) => `shown/${keyOf(id, path)}`;

/** One window's unsaved texts, on their way to Berth's database and back. */
export class UnsavedTexts {
  /** What Berth's database does not have yet. */
  readonly #pending = new Map<string, Pending>();
  readonly #shown = new Map<string, Shown>();
  /** Versions that this window shows or has replaced. Any other is another window's. */
  readonly #own = new Set<string>();
  #scheduled = false;
  readonly #windowId = crypto.randomUUID();

  readonly #unparked: Promise<unknown>;

  constructor(
    private readonly files: ApiClient['files'],
    private readonly storage: WindowStorage,
  ) {
    // What cannot be sent now stays parked for the next page.
    const { shared } = storage;
    const keys = Array.from({ length: shared.length }, (_, index) => shared.key(index) ?? '');
    this.#unparked = Promise.all(
      keys
        .filter((key) => key.startsWith(PARKED))
        .map(async (key) => {
          const parked = shared.getItem(key);
          if (parked && (await this.#send(JSON.parse(parked)))) shared.removeItem(key);
        }),
    );
  }

  /** Replaces the text that this window shows of a file, and no other window's. `null` forgets it. */
  keep(id: string, path: string, unsaved: Unsaved | null): void {
    const last = this.#shown.get(keyOf(id, path))?.unsaved;
    const same =
      last?.text === unsaved?.text && last?.hash === unsaved?.hash && last?.encoding === unsaved?.encoding;
    if (!same) this.#store(id, path, unsaved);
  }

  isOwnVersion(id: string, path: string, version: string): boolean {
    return this.#own.has(`${keyOf(id, path)} ${version}`);
  }

  /** Gives the text that this window showed last, or else the newest. What it gives is this window's to replace. */
  async recover(id: string, path: string): Promise<Unsaved | null> {
    await this.#unparked;
    const newer = this.#pending.get(keyOf(id, path));
    if (newer) return newer.unsaved;
    const versions = (await this.files.unsavedVersions.query({ id })).flatMap((each) =>
      each.path === path ? each.version : [],
    );
    const version =
      versions.find((each) => each === this.storage.own.getItem(lastShownKey(id, path))) ?? versions.at(-1);
    if (version === undefined) return null;
    const unsaved = await this.files.unsaved.query({ id, path, version });
    // Another window has just replaced it.
    if (!unsaved) return this.recover(id, path);
    this.#show({ id, path, unsaved, version, typed: false });
    return unsaved;
  }

  /** Makes another version the one that this window shows. The one that it showed stays stored. */
  switchTo(id: string, path: string, version: string, unsaved: Unsaved): void {
    const key = keyOf(id, path);
    const [last, unsent] = [this.#shown.get(key), this.#pending.get(key)];
    if (last) this.#own.delete(`${key} ${last.version}`);
    if (unsent) this.#pending.set(`${key} ${unsent.versions.version}`, unsent);
    this.#pending.delete(key);
    this.#show({ id, path, unsaved, version, typed: false });
    this.#schedule(0);
  }

  async paths(id: string): Promise<string[]> {
    await this.#unparked;
    const newer = [...this.#pending.values()].filter((each) => each.id === id);
    const stored = (await this.files.unsavedVersions.query({ id })).filter(
      ({ path, version }) =>
        !newer.some((each) => each.path === path && each.versions.replaces.includes(version)),
    );
    return [...new Set([...stored, ...newer.filter((each) => each.unsaved)].map(({ path }) => path))];
  }

  /** Another window may take up text that was typed here, and change or drop it. While this one shows it, it stays stored. */
  async storeAgain(id: string): Promise<void> {
    const typed = [...this.#shown].filter(
      ([key, each]) => each.id === id && each.typed && !this.#pending.has(key),
    );
    if (typed.length === 0) return;
    const stored = await this.files.unsavedVersions.query({ id });
    for (const [key, each] of typed)
      if (this.#shown.get(key) === each && !stored.some(({ version }) => version === each.version))
        this.#store(id, each.path, each.unsaved);
  }

  /** A page that is closing can send nothing more, so the last keystrokes wait in the browser for the next one. Gives whether they fit. */
  keepInBrowser(): boolean {
    try {
      for (const [key, each] of this.#pending)
        this.storage.shared.setItem(this.#parkedKey(key), JSON.stringify(each));
      return true;
    } catch {
      return false;
    }
  }

  /** A session that was deleted has nothing left to keep. */
  #send(each: Pending) {
    return this.files.keepUnsaved.mutate(each).then(
      () => true,
      (error) => problemOf(error).code === 'not-found',
    );
  }

  #schedule(ms: number): void {
    if (this.#scheduled || this.#pending.size === 0) return;
    this.#scheduled = true;
    setTimeout(async () => {
      let next = KEEP_AFTER_MS;
      for (const [key, sent] of [...this.#pending]) {
        const kept = await this.#send(sent);
        next = Math.max(next, kept ? (sent.unsaved?.text.length ?? 0) / CHARS_PER_EXTRA_MS : RETRY_MS);
        if (!kept) continue;
        this.storage.shared.removeItem(this.#parkedKey(key));
        const newer = this.#pending.get(key);
        if (newer === sent) this.#pending.delete(key);
        else if (newer)
          newer.versions.replaces = newer.versions.replaces.filter(
            (each) => !sent.versions.replaces.includes(each),
          );
      }
      this.#scheduled = false;
      this.#schedule(next);
    }, ms);
  }

  #show(text: Shown): void {
    const { id, path, version } = text;
    this.#shown.set(keyOf(id, path), text);
    this.#own.add(`${keyOf(id, path)} ${version}`);
    this.storage.own.setItem(lastShownKey(id, path), version);
  }

  #store(id: string, path: string, unsaved: Unsaved | null): void {
    const key = keyOf(id, path);
    const replaces = [
      ...(this.#pending.get(key)?.versions.replaces ?? []),
      this.#shown.get(key)?.version ?? [],
    ].flat();
    const version = crypto.randomUUID();
    if (unsaved) this.#show({ id, path, unsaved, version, typed: true });
    else this.#shown.delete(key);
    this.#pending.set(key, { id, path, unsaved, versions: { version, replaces } });
    this.#schedule(unsaved ? KEEP_AFTER_MS + unsaved.text.length / CHARS_PER_EXTRA_MS : 0);
  }

  #parkedKey(key: string) {
    return `${PARKED}${this.#windowId}/${key}`;
  }
}
