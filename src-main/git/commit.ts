import { BerthError } from '../common/errors.ts';
import { nulList } from '../common/fileNames.ts';
import type { Session } from '../model/session.ts';
import { git } from '../repository/host.ts';
import { findRepositoryRoot, readSetting } from '../repository/repository.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitFailure, gitInside, tryGitInside } from '../sandbox/workspaceGit.ts';
import { refuseConflictMarkers } from './conflictMarkers.ts';
import { excluding, nestedRepositories, readChanges } from './status.ts';

export interface Author {
  name: string;
  email: string;
}

export function refuseInPlace({ workspace }: Session): void {
  if (workspace.kind === 'clone') return;
  throw new BerthError('conflict', 'This session works in place, where .git is read-only.', {
    fix: 'Stage and commit with your own git.',
  });
}

/** The user's name and email: as their own git has them for this project, or else as the clone does. */
export async function findAuthor(handle: Handle, { project }: Session): Promise<Author | null> {
  const root = await findRepositoryRoot(project);
  const read = async (name: string) =>
    (root && (await readSetting(root, name))) ||
    (await tryGitInside(handle, ['config', '--get', name])).stdout.toString().trim();
  const [name, email] = await Promise.all([read('user.name'), read('user.email')]);
  return name && email ? { name, email } : null;
}

export const BERTH_AUTHOR: Author = { name: 'Berth', email: 'berth@localhost' };

export const authorEnvironment = ({ name, email }: Author) => ({
  GIT_AUTHOR_NAME: name,
  GIT_AUTHOR_EMAIL: email,
  GIT_COMMITTER_NAME: name,
  GIT_COMMITTER_EMAIL: email,
});

/** In a sparse checkout, git would refuse a new file outside its paths. */
const ANY_PATH = ['-c', 'core.sparseCheckout=false'];
const FROM_INPUT = ['--pathspec-from-file=-', '--pathspec-file-nul'];

/** Repositories within the workspace are left out. */
export async function stageAll(handle: Handle): Promise<void> {
  const body = nulList(['.', ...(await nestedRepositories(handle)).map(excluding)]);
  await gitInside(handle, ['--no-literal-pathspecs', ...ANY_PATH, 'add', '--all', ...FROM_INPUT], { body });
}

/** Without `paths`, everything. `unsaved` names the files with unsaved text in the editor. */
export async function stage(handle: Handle, unsaved: string[], paths?: string[]): Promise<void> {
  const staging = paths ?? (await readChanges(handle)).unstaged.map(({ path }) => path);
  await refuseConflictMarkers(handle, 'working', staging, unsaved);
  if (paths) await gitInside(handle, [...ANY_PATH, 'add', '--all', ...FROM_INPUT], { body: nulList(paths) });
  else await stageAll(handle);
}

export async function unstage(handle: Handle, paths = ['.']): Promise<void> {
  await gitInside(handle, ['reset', '--quiet', ...FROM_INPUT], { body: nulList(paths) });
}

interface Commit {
  message: string;
  /** Stage everything first. */
  all?: boolean;
  /** For a user whose git has no name yet. The clone keeps it. */
  author?: Author;
}

/** The project's hooks run, in the sandbox. */
export async function commit(
  handle: Handle,
  session: Session,
  { message, all, author }: Commit,
  unsaved: string[],
): Promise<void> {
  for (const [name, value] of Object.entries(author ?? {}))
    await gitInside(handle, ['config', '--', `user.${name}`, value]);
  const who = author ?? (await findAuthor(handle, session));
  if (!who)
    throw new BerthError('project', 'git does not know your name and email.', {
      fix: 'Set user.name and user.email with `git config --global`.',
    });
  const { staged, unstaged } = await readChanges(handle);
  if (unstaged.some(({ kind }) => kind === 'conflict')) {
    throw new BerthError('conflict', 'Some files still have conflicts.', {
      fix: 'Resolve and stage each of them first.',
    });
  }
  if (all) await stage(handle, unsaved);
  await refuseConflictMarkers(
    handle,
    'staged',
    staged.map(({ path }) => path),
    unsaved,
  );
  // Hooks expect git's usual environment.
  const env = { ...authorEnvironment(who), GIT_LITERAL_PATHSPECS: '0', GIT_OPTIONAL_LOCKS: '1', LC_ALL: '' };
  const result = await tryGitInside(handle, ['commit', '--quiet', '--cleanup=whitespace', '--file=-'], {
    env,
    body: Buffer.from(message),
  });
  if (result.code !== 0) throw gitFailure(result, 'Nothing was committed.');
}

/** In place the host does it, in the empty `.git` that the sandbox cannot write to. */
export async function startRepository(handle: Handle, { workspace, project }: Session): Promise<void> {
  if (workspace.kind === 'clone') return void (await gitInside(handle, ['init', '--quiet']));
  if (await findRepositoryRoot(project))
    throw new BerthError('conflict', `${project} is in a git repository already.`);
  await git(project, ['--git-dir=.git', '--work-tree=.', 'init', '--quiet']);
}
