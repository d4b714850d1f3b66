import type { Origin } from '../model/origin.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitInside } from '../sandbox/workspaceGit.ts';
import { REFS } from './base.ts';
import { BERTH_AUTHOR } from './commit.ts';
import { takeSnapshots } from './snapshot.ts';

/**
 * Makes a clone's present files its start. For the fork of an in-place session: all that the user's folder held at
 * the checkpoint is theirs, and the fork's work is what it does from there.
 */
export async function startFromPresent(handle: Handle, project: string, origin: Origin): Promise<Origin> {
  const snapshots = await takeSnapshots(handle, project, BERTH_AUTHOR, null);
  for (const { within: folder, tree } of snapshots)
    await gitInside(handle, ['update-ref', REFS.start, tree], { folder });
  return { ...origin, safe: snapshots.flatMap(({ head, tree }) => [head, tree]) };
}
