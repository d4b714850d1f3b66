import type { Handle } from '../sandbox/handle.ts';
import type { Sides } from './changes.ts';
import { tryGitInside } from './inside.ts';
import { merge, same } from './merge.ts';
import { filesOf } from './objects.ts';
import type { Work } from './work.ts';

/** Whether the session's HEAD has left a commit behind, by a switch, a reset, a rebase or a rewind. */
export async function hasLeft(
  handle: Handle,
  { incoming: { snapshot } }: Work,
  commit: string,
): Promise<boolean> {
  const args = ['merge-base', '--is-ancestor', commit, snapshot.head];
  return (await tryGitInside(handle, args, { folder: snapshot.within })).code !== 0;
}

/**
 * The files whose `earlier` changes landing now would take back. While the session's history only grows, a later edit
 * of the same lines is its next step, and only a change that is gone altogether counts.
 */
export async function findTakenBack(
  work: Work,
  earlier: Map<string, Sides>,
  diverged: boolean,
): Promise<string[]> {
  const { store, tip } = work.incoming;
  const [base, landed] = [await filesOf(store, tip.base.real), await work.versionsAt(tip)];
  const changes = await work.changesAt(tip);
  const names: string[] = [];
  for (const [name, { before, after }] of earlier) {
    const now = (landed.has(name) ? landed : base).get(name) ?? null;
    if ((diverged || !changes.has(name)) && !same(await merge(store, now, before, after), now))
      names.push(name);
  }
  return names;
}
