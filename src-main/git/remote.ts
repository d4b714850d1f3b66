import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { pathBelow } from '../common/paths.ts';
import { runProgram } from '../common/process.ts';
import type { Session } from '../model/session.ts';
import { LFS, readFilters } from '../repository/filters.ts';
import { git, tryGit } from '../repository/host.ts';
import { findRepositoryRoot, readSetting, resolveName } from '../repository/repository.ts';
import type { Home } from '../store/home.ts';
import type { LandingStore } from '../store/landings.ts';
import { branchUrl, githubUrl } from './github.ts';

const PUSH_TIMEOUT_MS = 10 * 60_000;
/** Within the five seconds after a click in which a browser lets a page open a tab. */
const GH_TIMEOUT_MS = 3500;

/** Where the session's branch would be pushed, by git's own order of settings. */
export async function findRemote({ project, workspace }: Session) {
  const root = await findRepositoryRoot(project);
  const listed = root && (await tryGit(root, ['remote']).catch(() => null));
  const names = listed ? listed.stdout.toString().split('\n').filter(Boolean) : [];
  if (!root || names.length === 0) return null;
  const branch =
    workspace.kind === 'clone' ? workspace.branch : await git(root, ['branch', '--show-current']);
  const base = workspace.kind === 'clone' ? workspace.baseBranch : branch;
  const settings = [`branch.${base}.pushRemote`, 'remote.pushDefault', `branch.${base}.remote`];
  const wanted = [
    ...(await Promise.all(settings.map((each) => readSetting(root, each)))),
    'origin',
    ...names,
  ];
  const name = wanted.find((each) => names.includes(each)) ?? '';
  const urls = [
    await readSetting(root, `remote.${name}.url`),
    await git(root, ['remote', 'get-url', '--push', '--', name]),
  ];
  return { root, name, branch, github: urls.map(githubUrl).find(Boolean) ?? null };
}

/** In place, a settings file that lies among the project's files is the sandbox's to write, and can name programs. */
async function refuseWritableSettings(root: string, project: string): Promise<void> {
  const fields = (await git(root, ['config', '--list', '--null', '--show-origin'])).split('\0');
  for (const origin of fields.filter((field, index) => index % 2 === 0 && field.startsWith('file:'))) {
    const relativePath = pathBelow(project, path.resolve(root, origin.slice('file:'.length)));
    if (relativePath === null || relativePath.startsWith('.git/')) continue;
    throw new BerthError(
      'project',
      `Your git settings include ${relativePath}, which the sandbox can change, so Berth does not push.`,
      {
        fix: 'Check that file, then push with your own git.',
      },
    );
  }
}

async function usesLfs(root: string, ref: string, inPlace: boolean): Promise<boolean> {
  if (!(await readFilters(root)).has(LFS)) return false;
  const search = [
    '--no-literal-pathspecs',
    'grep',
    '--quiet',
    `filter=${LFS}`,
    ref,
    '--',
    ':(glob)**/.gitattributes',
  ];
  if ((await tryGit(root, search)).code !== 0) return false;
  // git-lfs reads from the working tree where to upload, and in place the sandbox can write there.
  const onDisk = await tryGit(root, ['hash-object', '--no-filters', '--', '.lfsconfig']);
  if (
    inPlace &&
    onDisk.code === 0 &&
    onDisk.stdout.toString().trim() !== (await resolveName(root, 'HEAD:.lfsconfig'))
  ) {
    throw new BerthError('project', '.lfsconfig has uncommitted changes, so Berth does not push.', {
      fix: 'Check that file, then commit it or push with your own git.',
    });
  }
  return true;
}

/** Pushes a branch of the user's repository with the host's git, and so with their own credentials. */
export async function push(landings: LandingStore, session: Session, named?: string, caller?: AbortSignal) {
  const remote = await findRemote(session);
  if (!remote)
    throw new BerthError('project', 'The project has no remote to push to.', {
      fix: 'Add one with `git remote add`.',
    });
  const { root, name } = remote;
  const { workspace, project } = session;
  const branch = named ?? remote.branch;
  if (!branch) throw new BerthError('project', 'No branch is checked out.');
  if (workspace.kind === 'in-place') await refuseWritableSettings(root, project);
  const ref = `refs/heads/${branch}`;
  // Only what this session pushed earlier may be replaced, and only if nobody has pushed on top of it.
  const pushed = await resolveName(root, `refs/remotes/${name}/${branch}`);
  const lease =
    pushed && landings.has(session.id, branch, pushed) ? [`--force-with-lease=${ref}:${pushed}`] : [];
  const args = [
    'push',
    '--set-upstream',
    '--no-follow-tags',
    '--recurse-submodules=check',
    ...lease,
    '--',
    name,
    `${ref}:${ref}`,
  ];
  const signal = AbortSignal.any([AbortSignal.timeout(PUSH_TIMEOUT_MS), ...(caller ? [caller] : [])]);
  // A hook would upload these, and Berth runs none. They go first, so that the remote never has a pointer to nothing.
  const uploaded =
    (await usesLfs(root, ref, workspace.kind === 'in-place')) &&
    (await tryGit(root, ['lfs', 'push', name, ref], { signal }));
  const { code, stderr } = uploaded && uploaded.code !== 0 ? uploaded : await tryGit(root, args, { signal });
  if (code === 0) return { remote: name, branch };
  throw new BerthError('failed', `${branch} could not be pushed to ${name}.`, {
    detail: stderr,
    fix: `It is in your repository. \`git push ${name} ${branch}\` in a terminal can ask for a password.`,
  });
}

/** The pull request if there is one, else the branch if it was pushed, else the repository. */
export async function githubPage(home: Home, session: Session, landed?: string): Promise<string> {
  const remote = await findRemote(session);
  if (!remote?.github) throw new BerthError('project', 'The project has no remote on GitHub.');
  const { root, name, github } = remote;
  const branch = landed ?? remote.branch;
  if (!branch) return github;
  // Outside the project, so that gh runs no git there.
  const options = { cwd: home.data, signal: AbortSignal.timeout(GH_TIMEOUT_MS) };
  const asked = await runProgram(
    'gh',
    ['pr', 'view', '--repo', github, '--json', 'url', '--jq', '.url', '--', branch],
    options,
  ).catch(() => null);
  const found = asked?.code === 0 ? URL.parse(asked.stdout.toString().trim()) : null;
  if (found?.origin === new URL(github).origin) return found.href;
  return (await resolveName(root, `refs/remotes/${name}/${branch}`)) ? branchUrl(github, branch) : github;
}
