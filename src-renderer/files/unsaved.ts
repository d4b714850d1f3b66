import type { Succession, Unsaved } from '../../src-main/store/unsaved.ts';
import { api, onChange, problemOf } from '../api/client.ts';

/** A crash loses at most this much typing. A huge file waits longer, since all of it is sent. */
const KEEP_AFTER_MS = 150;
const CHARS_PER_EXTRA_MS = 5000;
const RETRY_MS = 2000;
const PARKED = 'unsaved/';

interface Pending {
  id: string;
  path: string;
  unsaved: Unsaved | null;
  succession: Succession;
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

/** What Berth's database does not have yet. */
const pending = new Map<string, Pending>();
const shown = new Map<string, Shown>();
/** Versions that this window shows or has replaced. Any other is another window's. */
const own = new Set<string>();
let scheduled = false;

const keyOf = (id: string, path: string) => `${id}/${path}`;
/** Unlike the local storage, this one is not shared between windows, and it outlasts a reload. */
const lastShownKey = (id: string, path: string) => `shown/${keyOf(id, path)}`;

/** A session that was deleted has nothing left to keep. */
const send = (each: Pending) =>
  api.files.keepUnsaved.mutate(each).then(
    () => true,
    (error) => problemOf(error).code === 'not-found',
  );

function schedule(ms: number): void {
  if (scheduled || pending.size === 0) return;
  scheduled = true;
  setTimeout(async () => {
    let next = KEEP_AFTER_MS;
    for (const [key, sent] of [...pending]) {
      const kept = await send(sent);
      next = Math.max(next, kept ? (sent.unsaved?.text.length ?? 0) / CHARS_PER_EXTRA_MS : RETRY_MS);
      if (!kept) continue;
      localStorage.removeItem(parkedKey(key));
      const newer = pending.get(key);
      if (newer === sent) pending.delete(key);
      else if (newer)
        newer.succession.replaces = newer.succession.replaces.filter(
          (each) => !sent.succession.replaces.includes(each),
        );
    }
    scheduled = false;
    schedule(next);
  }, ms);
}

function show(text: Shown): void {
  const { id, path, version } = text;
  shown.set(keyOf(id, path), text);
  own.add(`${keyOf(id, path)} ${version}`);
  sessionStorage.setItem(lastShownKey(id, path), version);
}

function store(id: string, path: string, unsaved: Unsaved | null): void {
  const key = keyOf(id, path);
  const replaces = [...(pending.get(key)?.succession.replaces ?? []), shown.get(key)?.version ?? []].flat();
  const version = crypto.randomUUID();
  if (unsaved) show({ id, path, unsaved, version, typed: true });
  else shown.delete(key);
  pending.set(key, { id, path, unsaved, succession: { version, replaces } });
  schedule(unsaved ? KEEP_AFTER_MS + unsaved.text.length / CHARS_PER_EXTRA_MS : 0);
}

/** Replaces the text that this window shows of a file, and no other window's. `null` forgets it. */
export function keepUnsaved(id: string, path: string, unsaved: Unsaved | null): void {
  const last = shown.get(keyOf(id, path))?.unsaved;
  const same =
    last?.text === unsaved?.text && last?.hash === unsaved?.hash && last?.encoding === unsaved?.encoding;
  if (!same) store(id, path, unsaved);
}

export const isOwnVersion = (id: string, path: string, version: string): boolean =>
  own.has(`${keyOf(id, path)} ${version}`);

/** Gives the text that this window showed last, or else the newest. What it gives is this window's to replace. */
export async function recoverUnsaved(id: string, path: string): Promise<Unsaved | null> {
  await unparked;
  const newer = pending.get(keyOf(id, path));
  if (newer) return newer.unsaved;
  const versions = (await api.files.unsavedVersions.query({ id })).flatMap((each) =>
    each.path === path ? each.version : [],
  );
  const version =
    versions.find((each) => each === sessionStorage.getItem(lastShownKey(id, path))) ?? versions.at(-1);
  if (version === undefined) return null;
  const unsaved = await api.files.unsaved.query({ id, path, version });
  // Another window has just replaced it.
  if (!unsaved) return recoverUnsaved(id, path);
  show({ id, path, unsaved, version, typed: false });
  return unsaved;
}

/** Makes another version the one that this window shows. The one that it showed stays stored. */
export function switchUnsaved(id: string, path: string, version: string, unsaved: Unsaved): void {
  const key = keyOf(id, path);
  const [last, unsent] = [shown.get(key), pending.get(key)];
  if (last) own.delete(`${key} ${last.version}`);
  if (unsent) pending.set(`${key} ${unsent.succession.version}`, unsent);
  pending.delete(key);
  show({ id, path, unsaved, version, typed: false });
  schedule(0);
}

export async function unsavedPaths(id: string): Promise<string[]> {
  await unparked;
  const newer = [...pending.values()].filter((each) => each.id === id);
  const stored = (await api.files.unsavedVersions.query({ id })).filter(
    ({ path, version }) =>
      !newer.some((each) => each.path === path && each.succession.replaces.includes(version)),
  );
  return [...new Set([...stored, ...newer.filter((each) => each.unsaved)].map(({ path }) => path))];
}

/** Another window may take up text that was typed here, and change or drop it. While this one shows it, it stays stored. */
async function storeAgain(id: string): Promise<void> {
  const typed = [...shown].filter(([key, each]) => each.id === id && each.typed && !pending.has(key));
  if (typed.length === 0) return;
  const stored = await api.files.unsavedVersions.query({ id });
  for (const [key, each] of typed)
    if (shown.get(key) === each && !stored.some(({ version }) => version === each.version))
      store(id, each.path, each.unsaved);
}
onChange(({ topic, sessionId }) => {
  // The next change, or the next key, tries again.
  if (topic === 'files.unsavedVersions' && sessionId) storeAgain(sessionId).catch(() => {});
});

const WINDOW_ID = crypto.randomUUID();
const parkedKey = (key: string) => `${PARKED}${WINDOW_ID}/${key}`;

/** A page that is closing can send nothing more, so the last keystrokes wait in the browser for the next one. */
function park(event: Event): void {
  try {
    for (const [key, each] of pending) localStorage.setItem(parkedKey(key), JSON.stringify(each));
  } catch {
    event.preventDefault();
  }
}
addEventListener('beforeunload', park);
addEventListener('pagehide', park);

/** What cannot be sent now stays parked for the next page. */
const unparked = Promise.all(
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PARKED))
    .map(async (key) => {
      const parked = localStorage.getItem(key);
      if (parked && (await send(JSON.parse(parked)))) localStorage.removeItem(key);
    }),
);
