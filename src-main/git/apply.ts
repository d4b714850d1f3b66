import type { Stats } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { parentsOf } from '../common/paths.ts';
import { nulList } from '../files/names.ts';
import type { Home } from '../store/home.ts';
import { isRegular, MODE, type Version } from './changes.ts';
import { authorEnvironment, BERTH_AUTHOR } from './commit.ts';
import { isBerthsOwn } from './copy.ts';
import { ancestorsFor, same } from './decide.ts';
import { git } from './host.ts';
import { changesBetween, type Incoming } from './incoming.ts';
import type { Quarantine } from './quarantine.ts';
import { filesBelow, look, type Write } from './workingTree.ts';

/** Where the user's files are kept as they were, when applying replaces lines that they had not committed. */
export const BEFORE_APPLY = 'refs/berth/before-apply';

/** `undefined` is a conflict. */
async function merge(
  store: Quarantine,
  mine: Version | null,
  ancestor: Version | null,
  theirs: Version | null,
): Promise<Version | null | undefined> {
  if (same(mine, ancestor)) return theirs;
  if (same(theirs, ancestor)) return mine;
  if (!mine || !ancestor || !theirs || ![mine, ancestor, theirs].every(({ mode }) => isRegular(mode)))
    return undefined;
  const mode = theirs.mode === ancestor.mode ? mine.mode : theirs.mode;
  if (mine.id === ancestor.id || mine.id === theirs.id) return { mode, id: theirs.id };
  if (theirs.id === ancestor.id) return { mode, id: mine.id };
  const files = await Promise.all(
    [mine, ancestor, theirs].map(async ({ id }, index) => {
      const file = path.join(store.scratch, `side-${index}`);
      await writeFile(file, await store.bytes(['cat-file', 'blob', `${id}`]));
      return file;
    }),
  );
  const { code, stdout } = await store.try(['merge-file', '--stdout', ...files]);
  return code === 0
    ? { mode, id: await store.text(['hash-object', '-w', '--no-filters', '--stdin'], stdout) }
    : undefined;
}

/** The user's working files at these paths: their stats, and a tree of the base with them in it. */
async function readMine({ store, base }: Incoming, paths: string[]) {
  const stats = new Map<string, Stats | null>();
  for (const name of paths) stats.set(name, await look(store.root, name));
  const files = paths.filter((name) => stats.get(name)?.isFile() || stats.get(name)?.isSymbolicLink());
  const present = new Set(files);
  await store.bytes(['read-tree', base]);
  await store.bytes(
    ['update-index', '--force-remove', '-z', '--stdin'],
    nulList(paths.filter((name) => !present.has(name))),
  );
  await store.bytes(['update-index', '--add', '--replace', '-z', '--stdin'], nulList(files));
  return { stats, tree: await store.text(['write-tree']) };
}

/** Works out what applying would write, and changes nothing. The user's index is never part of it. */
export async function planApply(home: Home, incoming: Incoming) {
  const { store, base, tip, start, applied } = incoming;
  const since = (tree: string | null) => changesBetween(store, base, tree ?? base);
  const [theirs, atStart] = [await since(tip), await since(start)];
  const appliedOn = applied && (await store.try(['merge-base', applied, base])).stdout.toString().trim();
  const earlier = await changesBetween(store, appliedOn || base, (appliedOn && applied) || base);
  const atApply = await since(applied);

  const conflicts: string[] = [];
  const paths = [...new Set([...theirs.keys(), ...earlier.keys()])].filter((name) => {
    const { before, after } = theirs.get(name) ?? earlier.get(name) ?? {};
    if (before && after && (before.mode === MODE.submodule) !== (after.mode === MODE.submodule))
      conflicts.push(name);
    // A submodule's files are applied in the submodule.
    return before?.mode !== MODE.submodule && after?.mode !== MODE.submodule;
  });
  const mine = await readMine(incoming, paths);
  const edited = await since(mine.tree);
  const deleted = new Map(
    paths.filter((name) => theirs.get(name)?.after === null).map((name) => [name.toLowerCase(), name]),
  );

  const results = new Map<string, Version | null>();
  let replaces = false;
  for (const name of paths) {
    const known = theirs.get(name) ?? atApply.get(name);
    if (!known) continue;
    const versionIn = (changes: typeof theirs) =>
      changes.has(name) ? (changes.get(name)?.after ?? null) : known.before;
    // Where letter case does not count, a file that was renamed by case alone is found under its new name too.
    const twin = deleted.get(name.toLowerCase()) ?? name;
    if (twin !== name && mine.stats.get(twin)?.ino === mine.stats.get(name)?.ino) edited.delete(name);
    const versions = {
      base: known.before,
      start: versionIn(atStart),
      mine: versionIn(edited),
      theirs: versionIn(theirs),
    };
    const wasApplied = earlier.has(name) && !same(versionIn(atApply), versions.start);
    const ancestors = ancestorsFor({ ...versions, applied: wasApplied ? versionIn(atApply) : undefined });
    if (!ancestors) continue;
    let result: Version | null | undefined;
    for (const ancestor of ancestors) {
      result = await merge(store, versions.mine, ancestor.version, versions.theirs);
      if (result === undefined) continue;
      replaces ||= ancestor.replaces && !same(result, versions.mine);
      break;
    }
    if (result === undefined) conflicts.push(name);
    else if (!same(result, versions.mine)) results.set(name, result);
  }

  for (const [name, result] of results) {
    const goes = (each: string) => results.get(each) === null;
    let blocked = isBerthsOwn(home, path.join(store.root, name));
    if (result) {
      for (const parent of parentsOf(name))
        blocked ||= !goes(parent) && (await look(store.root, parent))?.isDirectory() === false;
      if (mine.stats.get(name)?.isDirectory()) blocked ||= !(await filesBelow(store.root, name)).every(goes);
    }
    if (blocked) conflicts.push(name);
  }

  /** Checks the results out beside the repository. The user's own filters run here, before any file of theirs changes. */
  async function prepare(): Promise<Write[]> {
    const written = [...results].flatMap(([name, result]) => (result ? [{ name, ...result }] : []));
    const from = path.join(store.scratch, 'files');
    await store.bytes(
      ['update-index', '-z', '--replace', '--index-info'],
      nulList(written.map(({ name, mode, id }) => `${mode} ${id}\t${name}`)),
    );
    await store.bytes(
      ['checkout-index', `--prefix=${from}/`, '-z', '--stdin'],
      nulList(written.map(({ name }) => name)),
    );
    if (replaces) {
      const message = 'Files as they were before Berth applied a session';
      const commit = await store.text(
        ['commit-tree', '--no-gpg-sign', '-p', base, '-m', message, mine.tree],
        '',
        authorEnvironment(BERTH_AUTHOR),
      );
      await store.keep(commit);
      await git(store.root, ['update-ref', '--create-reflog', '-m', message, BEFORE_APPLY, commit]);
    }
    return [...results].map(([name, result]) => ({
      root: store.root,
      name,
      from: result && from,
      seen: mine.stats.get(name) ?? null,
    }));
  }

  return {
    conflicts: conflicts.map((name) => incoming.snapshot.within + name.slice(incoming.prefix.length)),
    replaces,
    prepare,
  };
}
