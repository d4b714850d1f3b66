import { nulFields, toText } from '../common/fileNames.ts';
import type { Session } from '../model/session.ts';
import { findRepositoryRoot } from '../repository/repository.ts';
import type { Handle } from '../sandbox/handle.ts';
import { gitFailure, gitInside, NOT_INSTALLED, tryGitInside } from '../sandbox/workspaceGit.ts';
import { parseStatus } from './changes.ts';
import { withoutUnchanged } from './inPlaceFilters.ts';

/** In one list. More than this is nearly always a folder that should be ignored. */
export const MAX_CHANGES = 5000;
const HISTORY_COMMITS = 30;

const STATUS = [
  'status',
  '--porcelain=v2',
  '--branch',
  '-z',
  '--untracked-files=all',
  '--ignore-submodules=none',
  '--renames',
];

/** Why a workspace has no git to show. */
export type NoGit = { kind: 'no-git-program' | 'no-repository' | 'outside' };

export async function whyNoGit(
  session: Session,
  result: Awaited<ReturnType<typeof tryGitInside>>,
): Promise<NoGit> {
  if (result.code === NOT_INSTALLED) return { kind: 'no-git-program' };
  if (!/not a git repository/i.test(result.stderr)) throw gitFailure(result);
  const outside = session.workspace.kind === 'in-place' && (await findRepositoryRoot(session.project));
  return { kind: outside ? 'outside' : 'no-repository' };
}

export const readChanges = async (handle: Handle) => parseStatus(await gitInside(handle, STATUS));

/** The clone's index was written on the host, under another user id. Until git notes that, it reads every file. */
const refreshed = new WeakSet<Handle>();

export async function readStatus(handle: Handle, session: Session) {
  const env = { GIT_OPTIONAL_LOCKS: refreshed.has(handle) ? '0' : '1' };
  const [result, merge] = await Promise.all([
    tryGitInside(handle, STATUS, { env }),
    tryGitInside(handle, ['rev-parse', '--quiet', '--verify', 'MERGE_HEAD']),
  ]);
  if (result.code !== 0) return whyNoGit(session, result);
  refreshed.add(handle);
  const { staged, unstaged: listed, ...rest } = await parseStatus(result.stdout);
  const unstaged = await withoutUnchanged(session, listed);
  return {
    kind: 'repository' as const,
    ...rest,
    merging: merge.code === 0,
    staged: staged.slice(0, MAX_CHANGES),
    unstaged: unstaged.slice(0, MAX_CHANGES),
    unlisted: Math.max(0, staged.length - MAX_CHANGES) + Math.max(0, unstaged.length - MAX_CHANGES),
  };
}

/** Untracked folders that are repositories. One without a commit makes `git add --all` fail. */
export async function nestedRepositories(handle: Handle, folder = ''): Promise<string[]> {
  const listed = await gitInside(handle, ['ls-files', '-z', '--others', '--exclude-standard'], { folder });
  return nulFields(listed)
    .filter((name) => name.endsWith('/'))
    .map((name) => toText(name.slice(0, -1)));
}

/** A pathspec that leaves a path out. git must be given `--no-literal-pathspecs`. */
export const excluding = (name: string): string => `:(exclude,literal)${name}`;

export async function readHistory(handle: Handle) {
  const log = [
    'log',
    '-z',
    `--max-count=${HISTORY_COMMITS}`,
    '--no-show-signature',
    '--format=%H%n%at%n%an%n%<(300,trunc)%s',
    '--ignore-missing',
    'HEAD',
    '--',
  ];
  return (await gitInside(handle, log))
    .toString()
    .split('\0')
    .slice(0, -1)
    .slice(0, HISTORY_COMMITS)
    .map((row) => {
      const [id = '', seconds, author = '', subject = ''] = row.split('\n');
      return { id, time: Number(seconds) * 1000 || 0, author, subject: subject.trim() };
    });
}
