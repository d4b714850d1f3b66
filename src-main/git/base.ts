import type { Handle } from '../sandbox/handle.ts';
import { objectId, scriptInside } from '../sandbox/workspaceGit.ts';

/** Berth's own refs in a clone. They keep their objects from being collected. */
export const REFS = {
  /** The newest commit that came from the project. */
  base: 'refs/berth/base',
  /** The tree of the working files as the clone began, with the user's uncommitted changes. */
  start: 'refs/berth/start',
  /** The work as it was last applied to the user's files. */
  applied: 'refs/berth/applied',
} as const;

const BASES = `
  newest=$(git rev-parse --quiet --verify "$1^{commit}" || git rev-parse --verify ${REFS.base})
  echo "$newest"
  git merge-base "$newest" HEAD $(git rev-parse --quiet --verify MERGE_HEAD) || echo "$newest"`;

/**
 * `newest` is the last commit that the clone got from the project, and `merged` the last that its work
 * builds on. They differ after an update that was aborted.
 */
export async function findBases(handle: Handle, cloneCommit: string = REFS.base, folder = '') {
  const [newest, merged] = (await scriptInside(handle, BASES, [cloneCommit], { folder }))
    .toString()
    .split('\n');
  return { newest: objectId(newest), merged: objectId(merged) };
}
