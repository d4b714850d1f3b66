import { problemOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { readWorkspaceFile } from '../files/files.ts';
import type { Handle } from '../sandbox/handle.ts';
import { BERTH_AUTHOR } from './commit.ts';
import { tryGit } from './host.ts';
import { gitInside, OBJECT_ID } from './inside.ts';
import type { Origin } from './origin.ts';
import { resolveName } from './repository.ts';
import { type Snapshot, takeSnapshots } from './snapshot.ts';

/** On any branch, tag or stash. */
async function hasOwnCommits(handle: Handle, { within, home }: Snapshot, safe: string[]): Promise<boolean> {
  const listed = await gitInside(
    handle,
    ['rev-list', '--no-walk', '--exclude=refs/berth/*', '--all', 'HEAD', '--'],
    { folder: within },
  );
  const tips = listed
    .toString()
    .split('\n')
    .filter((tip) => OBJECT_ID.test(tip));
  const theirs = await tryGit(home, ['cat-file', '--batch-check=%(objectname)'], {
    input: `${tips.join('\n')}\n`,
  });
  const known = theirs.stdout
    .toString()
    .split('\n')
    .filter((line) => OBJECT_ID.test(line));
  const body = Buffer.from(`${[...tips, ...[...known, ...safe].map((id) => `^${id}`)].join('\n')}\n`);
  return (
    (
      await gitInside(handle, ['rev-list', '--max-count=1', '--ignore-missing', '--stdin'], {
        folder: within,
        body,
      })
    ).length > 0
  );
}

/** Sentences about what a private clone holds that the user's repository does not. */
export async function findUnlandedWork(handle: Handle, project: string, origin: Origin): Promise<string[]> {
  if (!(await resolveName(project, `${origin.commit}^{commit}`)))
    return [`${project} is gone, or no longer has this session's base.`];

  const risks: string[] = [];
  for (const snapshot of await takeSnapshots(handle, project, BERTH_AUTHOR, null)) {
    const { within, tree, headTree, strangers } = snapshot;
    const it = within ? `Its submodule ${within.slice(0, -1)}` : 'It';
    if (tree !== headTree && !origin.safe.includes(tree)) risks.push(`${it} has uncommitted changes.`);
    if (await hasOwnCommits(handle, snapshot, origin.safe))
      risks.push(`${it} has commits that your repository does not.`);
    for (const name of strangers) risks.push(`It has a git repository of its own in ${name}.`);
  }
  for (const [name, hash] of Object.entries(origin.copied)) {
    const now = await readWorkspaceFile(handle, name).then(sha256, (error) => problemOf(error).code);
    if (now !== hash && now !== 'not-found') risks.push(`Its copy of ${name} was changed.`);
  }
  return risks;
}
