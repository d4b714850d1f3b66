import { planWithdrawal, type Withdraw } from './carried.ts';
import { isRegular, MODE, type Sides, type Version } from './changes.ts';
import { CONFLICT_MARKERS } from './conflictMarkers.ts';
import type { Base, Incoming, SessionCommit } from './incoming.ts';
import { merge, same } from './merge.ts';
import { blobsMatching, type Files, filesOf } from './objects.ts';
import { StoredForm } from './storedForm.ts';
import { UserFiles } from './userFiles.ts';

/** Why a path does not land as the session has it. */
export type Reason =
  'untracked' | 'withdrawn' | 'ignored' | 'locked' | 'repository' | 'builds-on' | 'markers';

export interface WorkOptions {
  baseBranch: string | null;
  /** Paths of the user's repository that they asked to land as the session has them. */
  include: Set<string>;
  /** The id that a submodule's commit has in the user's repository. */
  submoduleCommit(path: string, id: string): string;
}

/** What the user still has of one carried change. */
interface Carried {
  /** In the commit that the session started from. */
  base: Version | null;
  kept: Version | null;
  withdraw: Withdraw;
}

/**
 * A session's work in one repository, as the user's git would store it: from the start to each commit, on top of
 * the uncommitted changes that were carried in, as far as the user still has those.
 */
export class Work {
  /** These stay out, in whole or in part. */
  readonly leftOut = new Map<string, Reason>();
  /** Nothing can land until these are settled. */
  readonly blocked = new Map<string, Reason>();
  readonly #carried = new Map<string, Carried>();
  /** Paths that stay as the base has them, in every commit. */
  readonly #skipped = new Set<string>();
  readonly #versions = new Map<SessionCommit, Promise<Files>>();

  private constructor(
    readonly incoming: Incoming,
    readonly userFiles: UserFiles,
    private readonly form: StoredForm,
    private readonly options: WorkOptions,
  ) {}

  static async read(incoming: Incoming, options: WorkOptions): Promise<Work> {
    const [userFiles, form] = await Promise.all([
      UserFiles.open(incoming.store),
      StoredForm.open(incoming, options.baseBranch),
    ]);
    const work = new Work(incoming, userFiles, form, options);
    await work.#findLeftOut();
    await work.#findCarried();
    await work.#findMarkers();
    await work.versionsAt(incoming.tip);
    return work;
  }

  /** The carried changes on top of a base, where they differ from it. */
  async carriedOn({ real }: Base): Promise<Files> {
    const { store } = this.incoming;
    const files: Files = new Map();
    for (const [name, { base, kept }] of this.#carried) {
      const now = (await filesOf(store, real)).get(name) ?? null;
      const merged = await merge(store, now, base, kept);
      if (merged !== undefined && !same(merged, now)) files.set(name, merged);
    }
    return files;
  }

  /** How a commit differs from its base once it has landed, carried changes included. */
  async versionsAt(commit: SessionCommit): Promise<Files> {
    const known = this.#versions.get(commit) ?? this.#translate(commit);
    this.#versions.set(commit, known);
    const files = new Map(await known);
    // Asked for each time, since signing gives a submodule's commits other ids.
    for (const [name, version] of files)
      if (version?.mode === MODE.submodule)
        files.set(name, { ...version, id: this.options.submoduleCommit(name, `${version.id}`) });
    const before = await filesOf(this.incoming.store, commit.base.real);
    return new Map([...files].filter(([name, version]) => !same(version, before.get(name) ?? null)));
  }

  /** The session's own changes up to a commit: without those that were carried in. */
  async changesAt(commit: SessionCommit) {
    const base = await filesOf(this.incoming.store, commit.base.real);
    const [carried, landed] = [await this.carriedOn(commit.base), await this.versionsAt(commit)];
    const changes = new Map<string, Sides>();
    for (const name of [...new Set([...carried.keys(), ...landed.keys()])].sort()) {
      const [before = null, after = null] = [carried, landed].map((files) =>
        (files.has(name) ? files : base).get(name),
      );
      if (!same(before, after)) changes.set(name, { before, after });
    }
    return changes;
  }

  wasCarried(name: string): boolean {
    return this.incoming.start.files.has(name);
  }

  async #translate(commit: SessionCommit): Promise<Files> {
    const isTip = commit === this.incoming.tip;
    const wanted = (name: string) => !this.#skipped.has(name);
    const [files, stored] = await Promise.all([
      this.carriedOn(commit.base),
      this.form.convert(commit, wanted),
    ]);
    for (const name of [...commit.files.keys()].filter(wanted)) {
      const version = stored.get(name);
      const left =
        version === undefined ? version : await (this.#carried.get(name)?.withdraw ?? keep)(version);
      if (left !== undefined) files.set(name, left);
      else if (isTip && version === undefined) this.leftOut.set(name, 'locked');
      else if (isTip) this.blocked.set(name, 'builds-on');
    }
    return files;
  }

  #skip(name: string, reason: Reason): void {
    this.#skipped.add(name);
    if (this.incoming.tip.files.has(name)) this.leftOut.set(name, reason);
  }

  async #findLeftOut(): Promise<void> {
    const { store, commits, start, tip, prefix } = this.incoming;
    const [atStart, upstream] = [await filesOf(store, start.base.real), await filesOf(store, tip.base.real)];
    const isNew = (name: string) =>
      !atStart.has(name) &&
      !upstream.has(name) &&
      !this.userFiles.tracks(name) &&
      !this.options.include.has(name);
    const added = new Set([...commits.values()].flatMap(({ files }) => [...files.keys()].filter(isNew)));
    for (const name of await this.form.ignored([...added])) this.#skip(name, 'ignored');
    for (const [name, version] of start.files)
      if (isNew(name) && (!tip.files.has(name) || same(tip.files.get(name), version)))
        this.#skip(name, 'untracked');

    const links = [...commits.values()].flatMap(({ files }) =>
      [...files].filter(([name, version]) => added.has(name) && version?.mode === MODE.submodule),
    );
    if (links.length === 0) return;
    const listed = await store.try([
      'config',
      '--null',
      '--blob',
      `${tip.id}:.gitmodules`,
      '--get-regexp',
      '\\.path$',
    ]);
    const named = listed.stdout.toString();
    for (const [name] of links) if (prefix || !named.includes(`\n${name}\0`)) this.#skip(name, 'repository');
  }

  async #findCarried(): Promise<void> {
    const { store, start, tip, earlier } = this.incoming;
    const wanted = (name: string) => start.files.has(name) && !this.#skipped.has(name);
    const atStart = await this.form.convert(start, wanted);
    const [base, upstream] = [await filesOf(store, start.base.real), await filesOf(store, tip.base.real)];
    const mine = await this.userFiles.read([...atStart.keys()]);
    const landed: Files[] = [];
    for (const commit of earlier) landed.push(await this.form.convert(commit, wanted));

    for (const [name, version] of atStart) {
      const asLanded = (each: Version | null) =>
        each?.mode === MODE.submodule
          ? { ...each, id: this.options.submoduleCommit(name, `${each.id}`) }
          : each;
      const versions = {
        base: base.get(name) ?? null,
        start: asLanded(version),
        mine: mine.get(name) ?? null,
        upstream: upstream.get(name) ?? null,
        earlier: landed.flatMap((files) => (files.has(name) ? [files.get(name) ?? null] : [])),
      };
      const planned = this.options.include.has(name) ? keep : await planWithdrawal(store, versions);
      const withdraw: Withdraw = (each) => planned(same(each, version) ? versions.start : each);
      const left = (await withdraw(version)) ?? null;
      // A change that the session has dropped is no part of what it brings.
      const dropped = !tip.files.has(name);
      this.#carried.set(name, { base: versions.base, kept: dropped ? versions.base : left, withdraw });
      if (!dropped && !same(left, versions.start)) this.leftOut.set(name, 'withdrawn');
    }
  }

  async #findMarkers(): Promise<void> {
    const { store, tip, start, fetch } = this.incoming;
    const idsOf = (versions: (Version | null | undefined)[]) =>
      versions.flatMap((each) => (each?.id && isRegular(each.mode) ? [each.id] : []));
    const files = [...tip.files].filter(
      ([name, version]) =>
        !this.#skipped.has(name) && !this.options.include.has(name) && !same(version, start.files.get(name)),
    );
    const ids = idsOf(files.map(([, version]) => version));
    await fetch(ids);
    const marked = await blobsMatching(store, ids, CONFLICT_MARKERS);
    const suspects = files.filter(([, version]) => marked.has(`${version?.id}`)).map(([name]) => name);
    // A file that had them before, such as a test's sample, has them on purpose.
    const base = await filesOf(store, tip.base.real);
    const before = await blobsMatching(
      store,
      idsOf(suspects.map((name) => base.get(name))),
      CONFLICT_MARKERS,
    );
    for (const name of suspects) if (!before.has(`${base.get(name)?.id}`)) this.blocked.set(name, 'markers');
  }
}

const keep: Withdraw = async (version) => version;
