import type { Handle } from '../sandbox/handle.ts';
import { tryGitInside } from '../sandbox/workspaceGit.ts';
import type { Sides, Version } from './changes.ts';
import { withoutUndone } from './lineEdits.ts';
import { merge, readLines, same, writeLines } from './merge.ts';
import { filesOf, preload } from './objects.ts';
import type { Quarantine } from './quarantine.ts';
import type { RepositoryChanges } from './work.ts';

/** Whether the session's HEAD has left a commit behind, by a switch, a reset or a rebase. */
export async function hasLeft(
  handle: Handle,
  { incoming: { snapshot } }: RepositoryChanges,
  commit: string,
): Promise<boolean> {
  const args = ['merge-base', '--is-ancestor', commit, snapshot.head];
  return (await tryGitInside(handle, args, { folder: snapshot.within })).code !== 0;
}

/** The result of a change, less the parts that a later version has as they were before it. */
export async function stillThere(store: Quarantine, { before, after }: Sides, now: Version | null) {
  if (same(now, before)) return before;
  if (same(now, after) || !before || !after || !now) return after;
  const [old, changed, later] = await Promise.all([before, after, now].map((each) => readLines(store, each)));
  const mode = now.mode === before.mode ? before.mode : after.mode;
  if (!old || !changed || !later) return { mode, id: now.id === before.id ? before.id : after.id };
  return { mode, id: await writeLines(store, withoutUndone(old, changed, later), after) };
}

/**
 * The files whose `earlier` changes landing now would take back. A later edit of the same lines is the session's next
 * step, unless it is `elsewhere`: on another branch, or rewound.
 */
export async function findTakenBack(
  work: RepositoryChanges,
  earlier: Map<string, Sides>,
  elsewhere: boolean,
): Promise<string[]> {
  const { store, tip } = work.incoming;
  const [base, landed] = [await filesOf(store, tip.base.real), await work.versionsAt(tip)];
  const changed = Array.from(earlier, ([name, sides]) => ({
    ...sides,
    name,
    now: (landed.has(name) ? landed : base).get(name) ?? null,
  })).filter(({ after, now }) => !same(after, now));
  await preload(
    store,
    changed.flatMap(({ before, after, now }) => [before, after, now]),
  );
  const names: string[] = [];
  for (const { name, before, after, now } of changed) {
    const holds = elsewhere
      ? same(await merge(store, now, before, after), now)
      : same(await stillThere(store, { before, after }, now), after);
    if (!holds) names.push(name);
  }
  return names;
}
