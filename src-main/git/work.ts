import path from 'node:path';
import { resolveName } from '../repository/repository.ts';
import { type Carried, readCarried } from './carried.ts';
import { isRegular, MODE, type Sides, type Version } from './changes.ts';
import { CONFLICT_MARKERS } from './conflictMarkers.ts';
import type { Incoming, SessionCommit } from './incoming.ts';
import { merge, same } from './merge.ts';
import { blobsMatching, type Files, filesOf } from './objects.ts';
import { StoredForm } from './storedForm.ts';
import { UserFiles } from './userFiles.ts';

/** Why a path does not land as the session has it. */
export type Reason =
  | 'untracked'
  | 'withdrawn'
  | 'dropped'
  | 'ignored'
  | 'locked'
  | 'repository'
  | 'builds-on'
  | 'markers'
  | 'unread'
  | 'exposed';

export interface WorkOptions {
  baseBranch: string | null;
  /** The session has the plain text of encrypted files. */
  decrypted: boolean;
  /** Whether the user asked for this path to land as the session has it. */
  includes(path: string): boolean;
  /** The id that a submodule's commit has in the user's repository. */
  submoduleCommit(path: string, id: string): string;
}

function remembered<Key, Value>(known: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!known.has(key)) known.set(key, make());
  return known.get(key) as Value;
}

/** Whether a file moved only because its folder did: a tracked file went the same way. */
function movedWithFolder(
  renames: Map<string, string>,
  name: string,
  tracked: (path: string) => boolean,
): boolean {
  const from = renames.get(name) ?? '';
  const { basename, dirname } = path.posix;
  let [newFolder, oldFolder] = [name, from];
  while (newFolder !== '.' && basename(newFolder) === basename(oldFolder))
    [newFolder, oldFolder] = [dirname(newFolder), dirname(oldFolder)];
  return [...renames].some(
    ([to, old]) =>
      tracked(old) && path.posix.join(newFolder, path.posix.relative(`/${oldFolder}`, `/${old}`)) === to,
  );
}

/**
 * A session's work in one repository, as the user's git would store it: from the start to each commit, on top of
 * the uncommitted changes that were carried in, as far as the user still has those. Paths are the repository's.
 */
export class RepositoryChanges {
  /** These stay out, in whole or in part. */
  readonly leftOut = new Map<string, Reason>();
  /** Nothing can land until these are settled. */
  readonly blocked = new Map<string, Reason>();
  #carried = new Map<string, Carried>();
  /** Paths that stay as the base has them, in every commit. */
  readonly #skipped = new Set<string>();
  readonly #versions = new Map<SessionCommit, Promise<Files>>();
  readonly #carriedByBase = new Map<string, Promise<Files>>();

  private constructor(
    readonly incoming: Incoming,
    readonly userFiles: UserFiles,
    readonly form: StoredForm,
    private readonly options: WorkOptions,
    /** The tip of the base branch, while the user has another checked out. */
    private readonly away: string | null,
  ) {}

  static async read(incoming: Incoming, options: WorkOptions): Promise<RepositoryChanges> {
    const { store, start, tip } = incoming;
    const { baseBranch } = options;
    const isAway = baseBranch && (await store.text(['branch', '--show-current'])) !== baseBranch;
    const away = isAway ? await resolveName(store.root, `refs/heads/${baseBranch}`) : null;
    const [userFiles, form] = await Promise.all([UserFiles.open(store), StoredForm.open(incoming, away)]);
    const work = new RepositoryChanges(incoming, userFiles, form, options, away);
    await work.#findLeftOut();
    const paths = [...start.files.keys()].filter((name) => !work.#skipped.has(name));
    work.#carried = await readCarried(work, paths, { ...options, away });
    for (const [name, { reason }] of work.#carried) if (reason) work.leftOut.set(name, reason);
    await work.#findMarkers();
    await work.versionsAt(tip);
    await work.#findSpoiledSecrets();
    return work;
  }

  /** The carried changes on top of a commit of the user's, where they differ from it. */
  carriedOn(commit: string): Promise<Files> {
    const { store } = this.incoming;
    return remembered(this.#carriedByBase, commit, async () => {
      const [files, there]: [Files, Files] = [new Map(), await filesOf(store, commit)];
      for (const [name, { base, kept }] of this.#carried) {
        const now = there.get(name) ?? null;
        const merged = await merge(store, now, base, kept);
        if (merged !== undefined && !same(merged, now)) files.set(name, merged);
      }
      return files;
    });
  }

  /** How a commit differs from its base once it has landed, carried changes included. */
  async versionsAt(commit: SessionCommit): Promise<Files> {
    const before = await filesOf(this.incoming.store, commit.base.real);
    const files: Files = new Map();
    for (const [name, version] of await remembered(this.#versions, commit, () => this.#translate(commit))) {
      // Asked for each time, since signing gives a submodule's commits other ids.
      const landed =
        version?.mode === MODE.submodule
          ? { ...version, id: this.options.submoduleCommit(name, `${version.id}`) }
          : version;
      if (!same(landed, before.get(name) ?? null)) files.set(name, landed);
    }
    return files;
  }

  /** The session's own changes up to a commit: without those that were carried in. */
  async changesAt(commit: SessionCommit) {
    const base = await filesOf(this.incoming.store, commit.base.real);
    const [carried, landed] = [await this.carriedOn(commit.base.real), await this.versionsAt(commit)];
    const changes = new Map<string, Sides>();
    for (const name of [...new Set([...carried.keys(), ...landed.keys()])].sort()) {
      const [before = null, after = null] = [carried, landed].map((files) =>
        (files.has(name) ? files : base).get(name),
      );
      if (!same(before, after)) changes.set(name, { before, after });
    }
    return changes;
  }

  /** Where a commit has moved the carried files to: each old path by its new one. */
  async #carriedRenames(commit: SessionCommit): Promise<Map<string, string>> {
    const { store, start, renames } = this.incoming;
    const base = await filesOf(store, commit.base.real);
    const isGone = (name: string) => !(commit.files.has(name) ? commit.files : base).get(name);
    return [...start.files].some(([name, version]) => version && isGone(name)) ? renames(commit) : new Map();
  }

  async #translate(commit: SessionCommit): Promise<Files> {
    const { store, start, tip } = this.incoming;
    const [renames, atStart] = [await this.#carriedRenames(commit), await filesOf(store, start.base.real)];
    const staysHome = (name: string, from = renames.get(name)) =>
      from !== undefined &&
      this.#skipped.has(from) &&
      !this.options.includes(name) &&
      same(start.files.get(from), commit.files.get(name)) &&
      movedWithFolder(renames, name, (each) => atStart.has(each));
    const home = new Set([...renames.keys()].filter((name) => staysHome(name)));
    if (commit === tip) for (const name of home) this.leftOut.set(name, 'untracked');

    const wanted = (name: string) => !this.#skipped.has(name) && !home.has(name);
    const stored = await this.form.convert(commit, wanted);
    const files = new Map(await this.carriedOn(commit.base.real));
    for (const name of [...commit.files.keys()].filter(wanted)) {
      const version = stored.get(name);
      const carried = this.options.includes(name) ? undefined : this.#carried.get(renames.get(name) ?? name);
      const left = version === undefined || !carried ? version : await carried.withdraw(version);
      if (left !== undefined && (left || !renames.has(name))) files.set(name, left);
      else if (commit !== tip) continue;
      else if (version === undefined) this.leftOut.set(name, 'locked');
      else this.blocked.set(name, 'builds-on');
    }
    return files;
  }

  #skip(name: string, reason: Reason): void {
    this.#skipped.add(name);
    if (this.incoming.tip.files.has(name)) this.leftOut.set(name, reason);
  }

  async #findLeftOut(): Promise<void> {
    const { store, commits, start, tip, prefix, renames } = this.incoming;
    const { includes } = this.options;
    const [atStart, upstream] = [await filesOf(store, start.base.real), await filesOf(store, tip.base.real)];
    const onBaseBranch = this.away ? await filesOf(store, this.away) : undefined;
    const isTracked = (name: string) =>
      this.userFiles.tracks(name) ||
      Boolean(onBaseBranch?.has(name)) ||
      (upstream.has(name) && !atStart.has(name));

    const isNew = (name: string) => !atStart.has(name) && !isTracked(name) && !includes(name);
    const added = new Set([...commits.values()].flatMap(({ files }) => [...files.keys()].filter(isNew)));
    const ignored = await this.form.ignored([...added]);
    const untracked = [...start.files].filter(
      ([name, version]) => version && !isTracked(name) && !includes(name),
    );
    const moved = ignored.size > 0 || untracked.some(([name]) => !tip.files.has(name));
    const sources = moved ? await renames(tip) : new Map<string, string>();
    // A tracked file stays tracked under a new name, as `git mv` has it.
    for (const name of ignored) if (!atStart.has(sources.get(name) ?? '')) this.#skip(name, 'ignored');
    const newNames = new Map(Array.from(sources, ([to, from]) => [from, to]));
    for (const [name, version] of untracked) {
      const now = tip.files.get(newNames.get(name) ?? name);
      if (now === undefined || same(now, version)) this.#skip(name, 'untracked');
    }

    const links = [...commits.values()].flatMap(({ files }) =>
      [...files].filter(([name, version]) => added.has(name) && version?.mode === MODE.submodule),
    );
    if (links.length === 0) return;
    const paths = ['--blob', `${tip.id}:.gitmodules`, '--get-regexp', String.raw`\.path$`];
    const named = (await store.try(['config', '--null', ...paths])).stdout.toString();
    for (const [name] of links) if (prefix || !named.includes(`\n${name}\0`)) this.#skip(name, 'repository');
  }

  /** The files that the session wrote, less those that stay out or that the user has included. */
  #written(): [string, Version][] {
    const { tip, start } = this.incoming;
    return [...tip.files].filter((entry): entry is [string, Version] => {
      const [name, version] = entry;
      const checked = !this.#skipped.has(name) && !this.options.includes(name);
      return checked && isRegular(version?.mode) && !same(version, start.files.get(name));
    });
  }

  async #findMarkers(): Promise<void> {
    const { store, tip, fetch } = this.incoming;
    const idsOf = (versions: (Version | undefined)[]) =>
      versions.flatMap((each) => (each?.id && isRegular(each.mode) ? [each.id] : []));
    const files = this.#written();
    const ids = idsOf(files.map(([, version]) => version));
    await fetch(ids);
    const marked = await blobsMatching(store, ids, CONFLICT_MARKERS);
    const suspects = files.filter(([, { id }]) => marked.has(`${id}`)).map(([name]) => name);
    if (suspects.length === 0) return;
    // A file that had them before, such as a test's sample, has them on purpose.
    const [base, sources] = [await filesOf(store, tip.base.real), await this.incoming.renames(tip)];
    const before = (name: string) => base.get(sources.get(name) ?? name);
    const had = await blobsMatching(store, idsOf(suspects.map(before)), CONFLICT_MARKERS);
    for (const name of suspects) if (!had.has(`${before(name)?.id}`)) this.blocked.set(name, 'markers');
  }

  /** Encrypted files that the session changed without being able to read them, or moved to where nothing encrypts them. */
  async #findSpoiledSecrets(): Promise<void> {
    const { store, start, tip, renames } = this.incoming;
    const secrets = [...tip.files.keys()].filter((name) => this.form.isSecret(name));
    if (secrets.length === 0) return;
    const [base, sources] = [await filesOf(store, tip.base.real), await renames(tip)];
    const landed = await this.versionsAt(tip);
    for (const [name, version] of this.#written()) {
      const from = sources.get(name) ?? name;
      if (!this.form.isSecret(from) || !(base.has(from) || start.files.get(from))) continue;
      // Cleaning changes the id of all but an encrypted file that is intact.
      const edited = landed.has(name) && landed.get(name)?.id !== version.id;
      if (!this.options.decrypted && edited) this.blocked.set(name, 'unread');
      if (this.options.decrypted && !this.form.isSecret(name)) this.blocked.set(name, 'exposed');
    }
  }
}
