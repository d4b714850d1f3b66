import path from 'node:path';
import { parentsOf } from '../common/paths.ts';
import { git } from '../repository/host.ts';
import { filesBelow, look, type Write } from '../repository/workingTree.ts';
import type { Home } from '../store/home.ts';
import { isBerthsOwn } from '../store/home.ts';
import { MODE, type Version } from './changes.ts';
import { authorEnvironment, BERTH_AUTHOR } from './commit.ts';
import { merge, same } from './merge.ts';
import { type Files, filesOf, preload, treeWith } from './objects.ts';
import type { Quarantine } from './quarantine.ts';
import { checkOutAside } from './smudge.ts';
import { findTakenBack, stillThere } from './takenBack.ts';
import type { RepositoryChanges } from './work.ts';

/** Where the user's files are kept as they were, when applying replaces lines that they had not committed. */
export const BEFORE_APPLY = 'refs/berth/before-apply';

/** One path in every state that matters. */
interface Versions {
  base: Version | null;
  /** The base, with what the user still has of their carried changes. */
  start: Version | null;
  /** As the session last applied it. Left out if it never has. */
  applied?: Version | null;
  mine: Version | null;
  theirs: Version | null;
  carried: boolean;
}

/** `null` is a conflict. `replaces`: the result can lack lines that the user wrote. */
async function mergeInto(store: Quarantine, { base, start, applied, mine, theirs, carried }: Versions) {
  // Going back to the base in the session takes back its own earlier work, and never the user's.
  if (same(mine, theirs) || (carried && same(theirs, base))) return { result: mine, replaces: false };
  const ancestors = [
    ...(applied === undefined ? [] : [await stillThere(store, { before: start, after: applied }, mine)]),
    ...(same(theirs, start) ? [] : [start]),
  ];
  for (const ancestor of ancestors) {
    const result = await merge(store, mine, ancestor, theirs);
    if (result === undefined) continue;
    const changesTheirs = carried && !same(result, mine);
    return { result, replaces: changesTheirs && !same(await merge(store, mine, base, theirs), result) };
  }
  return null;
}

/** Works out what applying would write, and changes nothing. The user's index is never part of it. */
export async function planApply(home: Home, work: RepositoryChanges, elsewhere: boolean) {
  const { store, tip, applied } = work.incoming;
  const { stats } = work.userFiles;
  const [base, carried] = [await filesOf(store, tip.base.real), await work.carriedOn(tip.base.real)];
  const changes = await work.changesAt(tip);
  const earlier = applied ? await work.changesAt(applied) : new Map<string, never>();

  const conflicts: string[] = [];
  const paths = [...new Set([...changes.keys(), ...earlier.keys()])].filter((name) => {
    const { before, after } = changes.get(name) ?? earlier.get(name) ?? {};
    if (before && after && (before.mode === MODE.submodule) !== (after.mode === MODE.submodule))
      conflicts.push(name);
    // A submodule's files are applied in the submodule.
    return before?.mode !== MODE.submodule && after?.mode !== MODE.submodule && !work.blocked.has(name);
  });
  const mine = await work.userFiles.read(paths);
  const merging = paths.filter((name) => !same(mine.get(name), changes.get(name)?.before));
  await preload(
    store,
    merging.flatMap((name) => [
      mine.get(name),
      ...Object.values({ ...changes.get(name) }),
      earlier.get(name)?.after,
    ]),
  );
  const deleted = new Map(
    paths.filter((name) => changes.get(name)?.after === null).map((name) => [name.toLowerCase(), name]),
  );

  const results: Files = new Map();
  const replaced: string[] = [];
  /** The user has since edited what was applied, and their version stays. */
  const edited: string[] = [];
  /** Deletions that only their index could show. */
  const sparse: string[] = [];
  for (const name of paths) {
    const start = (carried.has(name) ? carried : base).get(name) ?? null;
    const [change, before] = [changes.get(name), earlier.get(name)];
    // Where letter case does not count, a file that was renamed by case alone is found under its new name too.
    const twin = deleted.get(name.toLowerCase()) ?? name;
    const isTwin = twin !== name && stats.get(twin)?.ino === stats.get(name)?.ino;
    // The base may have moved since it was applied.
    const moved = before && (await merge(store, start, before.before, before.after));
    const versions = {
      base: base.get(name) ?? null,
      start,
      applied: moved === undefined ? before?.after : moved,
      mine: isTwin ? start : (mine.get(name) ?? null),
      theirs: change ? change.after : start,
      carried: work.incoming.start.files.has(name),
    };
    const merged = await mergeInto(store, versions);
    if (!merged) conflicts.push(name);
    else if (merged.result === null && work.userFiles.isSparse(name)) sparse.push(name);
    else if (!same(merged.result, versions.mine)) results.set(name, merged.result);
    if (merged?.replaces) replaced.push(name);
    if (
      merged &&
      before &&
      change &&
      !same(await merge(store, merged.result, start, change.after), merged.result)
    )
      edited.push(name);
  }

  for (const [name, result] of results) {
    const goes = (each: string) => results.get(each) === null;
    let blocked = isBerthsOwn(home, path.join(store.root, name));
    if (result) {
      for (const parent of parentsOf(name))
        blocked ||= !goes(parent) && (await look(store.root, parent))?.isDirectory() === false;
      if (stats.get(name)?.isDirectory()) blocked ||= !(await filesBelow(store.root, name)).every(goes);
    }
    if (blocked) conflicts.push(name);
  }

  /** Checks the results out beside the repository. The user's own filters run here, before any file of theirs changes. */
  async function prepare(): Promise<Write[]> {
    const written = [...results].filter((entry): entry is [string, Version] => entry[1] !== null);
    const from = new Map<string, string>();
    for (const [variables, group] of Map.groupBy(written, ([name]) => work.form.variablesFor(name))) {
      const folder = await checkOutAside(store, group, variables);
      for (const [name] of group) from.set(name, folder);
    }
    if (replaced.length > 0) {
      const message = 'Files as they were before Berth applied a session';
      const files = new Map([...results.keys()].map((name) => [name, mine.get(name) ?? null]));
      const args = ['commit-tree', '--no-gpg-sign', '-p', tip.base.real, '-m', message];
      const tree = await treeWith(store, tip.base.real, files);
      const commit = await store.text([...args, tree], '', authorEnvironment(BERTH_AUTHOR));
      await store.keep(commit);
      await git(store.root, ['update-ref', '--create-reflog', '-m', message, BEFORE_APPLY, commit]);
    }
    return [...results.keys()].map((name) => ({
      root: store.root,
      name,
      from: from.get(name) ?? null,
      seen: stats.get(name) ?? null,
    }));
  }

  const overwritten = new Map([...earlier].filter(([name]) => results.has(name)));
  const takenBack = await findTakenBack(work, overwritten, elsewhere);
  return { conflicts, replaced, edited, sparse, takenBack, prepare };
}
