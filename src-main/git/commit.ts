import { BerthError } from '../common/errors.ts';
import { nulList } from '../files/names.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Session } from '../sessions/session.ts';
import { git } from './host.ts';
import { gitFailure, gitInside, tryGitInside } from './inside.ts';
import { findRepositoryRoot, readSetting } from './repository.ts';
import { readChanges } from './status.ts';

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

const forPaths = (handle: Handle, args: string[], paths = ['.']) =>
  gitInside(handle, [...args, '--pathspec-from-file=-', '--pathspec-file-nul'], { body: nulList(paths) });

/** Without `paths`, everything. */
export async function stage(handle: Handle, paths?: string[]): Promise<void> {
  await forPaths(handle, ['add', '--all'], paths);
}

export async function unstage(handle: Handle, paths?: string[]): Promise<void> {
  await forPaths(handle, ['reset', '--quiet'], paths);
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
): Promise<void> {
  for (const [name, value] of Object.entries(author ?? {}))
    await gitInside(handle, ['config', '--', `user.${name}`, value]);
  const who = author ?? (await findAuthor(handle, session));
  if (!who)
    throw new BerthError('project', 'git does not know your name and email.', {
      fix: 'Set user.name and user.email with `git config --global`.',
    });
  if ((await readChanges(handle)).unstaged.some(({ kind }) => kind === 'conflict')) {
    throw new BerthError('conflict', 'Some files still have conflicts.', {
      fix: 'Resolve and stage each of them first.',
    });
  }
  if (all) await stage(handle);
  // Hooks expect git's usual surroundings.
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
