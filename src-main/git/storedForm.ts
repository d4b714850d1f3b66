import path from 'node:path';
import { isOn, parseSettings } from '../repository/cloneSettings.ts';
import { LFS } from '../repository/filters.ts';
import { git, tryGit } from '../repository/host.ts';
import { isRegular, MODE, type Version } from './changes.ts';
import type { Incoming, SessionCommit } from './incoming.ts';
import { blobsMatching, type Files, filesOf, lines } from './objects.ts';

import { type Attributes, isRuleFile, Rules } from './rules.ts';

/** The attributes that the session's commits have, where those differ from the user's. */
async function sessionRules({ store, commits, fetch }: Incoming): Promise<Rules[]> {
  const found = new Map<string, Rules>();
  for (const { base, files } of commits.values()) {
    const changed = [...files].filter(([name]) => path.posix.basename(name) === '.gitattributes');
    const key = JSON.stringify(changed);
    if (changed.length === 0 || found.has(key)) continue;
    await fetch(changed.flatMap(([, version]) => (isRegular(version?.mode) ? `${version?.id}` : [])));
    found.set(key, await Rules.ofCommit(store, base.real, new Map(changed)));
  }
  return [...found.values()];
}

/** Turns a session's versions of files into what the user's own git would store for them. */
export class StoredForm {
  /** By id and path. `null`: it would have to be encrypted, and the repository is locked. */
  readonly #ids = new Map<string, string | null>();

  private constructor(
    private readonly incoming: Incoming,
    private readonly layers: readonly Rules[],
    private readonly attributes: Map<string, Attributes & { rules: Rules }>,
    private readonly settings: Map<string, string>,
  ) {}

  /** The rules are those of the session's base and the user's present ones: of their files, or of the commit `away`. */
  static async open(incoming: Incoming, away: string | null): Promise<StoredForm> {
    const { store, commits, start, tip } = incoming;
    const paths = [...new Set([start, ...commits.values()].flatMap(({ files }) => [...files.keys()]))];
    const [own, layers, listed] = await Promise.all([
      sessionRules(incoming),
      Promise.all([
        Rules.ofCommit(store, tip.base.real),
        away ? Rules.ofCommit(store, away) : Rules.ofWorkingTree(store, paths),
      ]),
      tryGit(store.root, ['config', '--null', '--get-regexp', String.raw`^core\.(autocrlf|filemode)$`]),
    ]);
    // A filter that either set of rules names is applied, so that neither can be the reason for a leak.
    const attributes = new Map<string, Attributes & { rules: Rules }>();
    const found = await Promise.all(
      layers.map(async (rules) => ({ rules, all: await rules.attributes(paths) })),
    );
    for (const { rules, all } of found) {
      for (const [name, each] of all)
        if (!attributes.has(name) || (each.filter && !attributes.get(name)?.filter))
          attributes.set(name, { ...each, rules });
    }
    // A session may move a folder together with its attributes. It can so add encryption or Git LFS, and nothing else.
    for (const rules of own) {
      for (const [name, each] of await rules.attributes(paths)) {
        const adds = each.filter === LFS || store.guardsSecrets(each.filter);
        if (adds && !attributes.get(name)?.filter) attributes.set(name, { ...each, rules });
      }
    }
    return new StoredForm(incoming, layers, attributes, parseSettings(listed.stdout.toString()));
  }

  isSecret(name: string): boolean {
    return this.incoming.store.guardsSecrets(this.attributes.get(name)?.filter);
  }

  /** The variables that make git check a file out through the filter that stored it. */
  variablesFor(name: string): Record<string, string> | undefined {
    const { filter, rules } = this.attributes.get(name) ?? {};
    return filter ? rules?.variables : undefined;
  }

  /** Those of the paths that the user's git ignores. */
  async ignored(paths: string[]): Promise<Set<string>> {
    return new Set((await Promise.all(this.layers.map((rules) => rules.ignored(paths)))).flat());
  }

  /** These files of a commit. A path is left out if it would have to be encrypted, and the repository is locked. */
  async convert({ base, files }: SessionCommit, wanted: (path: string) => boolean): Promise<Files> {
    const before = await filesOf(this.incoming.store, base.real);
    const entries = [...files].filter(([name]) => wanted(name));
    const blobs = entries.filter(
      (entry): entry is [string, Version] => entry[1] !== null && entry[1].mode !== MODE.submodule,
    );
    await this.#clean(
      blobs.filter(([name, { id }]) => !this.#ids.has(`${id} ${name}`)),
      base.real,
    );
    const keepsModes = !isOn(this.settings.get('core.filemode') ?? 'true');
    const converted: Files = new Map();
    for (const [name, version] of entries) {
      if (!version || !isRegular(version.mode)) {
        converted.set(name, version);
        continue;
      }
      const [id, oldMode] = [this.#ids.get(`${version.id} ${name}`), before.get(name)?.mode];
      const kept = oldMode === MODE.executable ? oldMode : MODE.file;
      if (id) converted.set(name, { id, mode: keepsModes ? kept : version.mode });
    }
    return converted;
  }

  async #clean(files: [string, Version][], base: string): Promise<void> {
    if (files.length === 0) return;
    const { store, fetch } = this.incoming;
    const idsOf = (entries: [string, Version | undefined][]) => entries.flatMap(([, each]) => each?.id ?? []);
    await fetch(idsOf(files));
    for (const [name, { id }] of files) this.#ids.set(`${id} ${name}`, id);
    const regular = files.filter(([name, { mode }]) => isRegular(mode) && !isRuleFile(name));
    const filterOf = (name: string) => this.attributes.get(name)?.filter ?? '';
    const hasFilter = (name: string) => store.filters.has(filterOf(name)) || this.isSecret(name);

    const changing: [string, Version][] = [];
    const filtered = regular.filter(([name]) => hasFilter(name));
    const stored = await this.#alreadyStored(
      // The filter of Git LFS knows a pointer by itself.
      filtered.filter(([name]) => filterOf(name) !== LFS),
      base,
    );
    for (const file of filtered.filter((each) => !stored.has(each))) {
      if (store.filters.has(filterOf(file[0]))) changing.push(file);
      else this.#ids.set(`${file[1].id} ${file[0]}`, null);
    }

    // The session's git has mostly done this already. Like git, it leaves a file that was stored with CRLF as it is.
    const converts =
      /^input$/i.test(this.settings.get('core.autocrlf') ?? '') || isOn(this.settings.get('core.autocrlf'));
    const text = regular.filter(
      ([name]) => !hasFilter(name) && (converts || this.attributes.get(name)?.text),
    );
    const withReturns = await blobsMatching(store, idsOf(text), ['\r$']);
    const candidates = text.filter(([, { id }]) => withReturns.has(`${id}`));
    const before = await filesOf(store, base);
    const olds = candidates.map(([name]): [string, Version | undefined] => [name, before.get(name)]);
    const hadReturns = await blobsMatching(store, idsOf(olds.filter(([, old]) => isRegular(old?.mode))), [
      '\r$',
    ]);
    changing.push(...candidates.filter(([name]) => !hadReturns.has(`${before.get(name)?.id}`)));

    for (const [rules, group] of Map.groupBy(changing, ([name]) => this.attributes.get(name)?.rules)) {
      const ids = (await rules?.clean(group)) ?? [];
      for (const [index, [name, { id }]] of group.entries())
        this.#ids.set(`${id} ${name}`, ids[index] ?? null);
    }
  }

  /**
   * Those files that hold what their filter stores, such as an encrypted file that was moved, or an old version that
   * was checked out. Cleaning one again would spoil it.
   */
  async #alreadyStored(files: [string, Version][], base: string): Promise<Set<[string, Version]>> {
    const stored = new Set<[string, Version]>();
    if (files.length === 0) return stored;
    const { store, start, keptEncrypted } = this.incoming;
    const filterOf = (name: string) => this.attributes.get(name)?.filter ?? '';
    const ids = new Set(files.map(([, { id }]) => `${id}`));
    const twins = [...(await filesOf(store, base))].filter(([, { id }]) => ids.has(`${id}`));
    const twinAttributes = await this.layers[0]?.attributes(twins.map(([name]) => name));
    const known = new Set(twins.map(([name, { id }]) => `${id} ${twinAttributes?.get(name)?.filter}`));
    for (const [name, version] of start.files)
      if (keptEncrypted && this.isSecret(name)) known.add(`${version?.id} ${filterOf(name)}`);
    const theirs = await git(store.root, ['cat-file', '--batch-check=%(objectname)'], { input: lines(ids) });
    const inRepository = new Set(theirs.split('\n'));
    for (const file of files) {
      const [name, { id }] = file;
      const log = [
        'log',
        '-1',
        '--format=%H',
        '--no-show-signature',
        `--find-object=${id}`,
        base,
        '--',
        name,
      ];
      if (known.has(`${id} ${filterOf(name)}`) || (inRepository.has(`${id}`) && (await store.text(log))))
        stored.add(file);
    }
    return stored;
  }
}
