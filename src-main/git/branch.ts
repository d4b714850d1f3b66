import { BerthError } from '../common/errors.ts';
import { git, tryGit } from '../repository/host.ts';
import { resolveName } from '../repository/repository.ts';
import type { Quarantine } from './quarantine.ts';

export async function checkBranchName(root: string, branch: string): Promise<void> {
  if (
    /^-|^HEAD$/.test(branch) ||
    (await tryGit(root, ['check-ref-format', `refs/heads/${branch}`])).code !== 0
  )
    throw new BerthError('invalid', `"${branch}" cannot be the name of a branch.`);
}

/** Refuses to move a branch that the user has checked out or has committed to. Gives where it is now. */
export async function checkMove(
  store: Quarantine,
  branch: string,
  tip: string,
  wasLanded: (commit: string) => boolean,
): Promise<string | null> {
  const ref = `refs/heads/${branch}`;
  const now = await resolveName(store.root, ref);
  if (!now || now === tip) return now;
  const fix = 'Land under another branch name.';
  if ((await git(store.root, ['worktree', 'list', '--porcelain'])).split('\n').includes(`branch ${ref}`)) {
    throw new BerthError('conflict', `${branch} is checked out, so Berth does not move it.`, {
      fix: `${fix} Or switch to another branch, or apply the work.`,
    });
  }
  if (wasLanded(now) || (await store.isAncestor(now, tip))) return now;
  throw new BerthError('conflict', `${branch} has commits that this session does not.`, { fix });
}

export async function moveBranch(store: Quarantine, branch: string, tip: string): Promise<void> {
  await store.keep(tip);
  await git(store.root, ['branch', '--force', '--no-track', '--create-reflog', '--', branch, tip]);
}
