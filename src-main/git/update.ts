import { BerthError } from '../common/errors.ts';
import { notReady } from '../model/sandboxState.ts';
import { repositoryRoot, resolveName } from '../repository/repository.ts';
import type { Handle } from '../sandbox/handle.ts';
import type { Sandboxes } from '../sandbox/sandboxes.ts';
import { gitFailure, gitInside, objectId, tryGitInside } from '../sandbox/workspaceGit.ts';
import type { Home } from '../store/home.ts';
import { sessionFolder } from '../store/home.ts';
import type { SessionStore } from '../store/sessions.ts';
import { findBases } from './base.ts';
import { MODE, parseRawDiff } from './changes.ts';
import { authorEnvironment, BERTH_AUTHOR, findAuthor, stageAll } from './commit.ts';
import { fetchBase } from './fetchBase.ts';
import { changeOrigin, cloneOf } from './sessionClone.ts';
import { readChanges } from './status.ts';

interface Needs {
  home: Home;
  sessions: SessionStore;
  sandboxes: Sandboxes;
}

const isAncestor = async (handle: Handle, commit: string) =>
  (await tryGitInside(handle, ['merge-base', '--is-ancestor', commit, 'HEAD'])).code === 0;

/** A submodule that stayed behind would land as a change that takes the update back. Gives those that did stay. */
async function moveSubmodules(handle: Handle, from: string, to: string, within = ''): Promise<string[]> {
  const behind: string[] = [];
  const changes = await parseRawDiff(
    await gitInside(handle, ['diff-tree', '-r', '-z', '--raw', '--no-abbrev', from, to], { folder: within }),
  );
  for (const { path: name, before, after } of changes) {
    if (before?.mode !== MODE.submodule || after?.mode !== MODE.submodule) continue;
    const [old, fresh, folder] = [objectId(before.id ?? ''), objectId(after.id ?? ''), `${within}${name}/`];
    const head = await tryGitInside(handle, ['--git-dir=.git', 'rev-parse', 'HEAD'], { folder });
    if (head.code !== 0 || objectId(head.stdout) === fresh) continue;
    if (
      objectId(head.stdout) === old &&
      (await tryGitInside(handle, ['checkout', '--quiet', '--detach', fresh], { folder })).code === 0
    ) {
      behind.push(...(await moveSubmodules(handle, old, fresh, folder)));
    } else behind.push(within + name);
  }
  return behind;
}

/** Brings the base branch's commit into the clone. Gives its id there. */
async function fetchBaseBranch(
  needs: Needs,
  id: string,
  handle: Handle,
  signal: AbortSignal,
): Promise<string> {
  const session = needs.sessions.get(id);
  const { origin, baseBranch, decrypt } = cloneOf(session);
  const root = await repositoryRoot(session.project);
  const commit = await resolveName(root, `${baseBranch ? `refs/heads/${baseBranch}` : 'HEAD'}^{commit}`);
  if (!commit) throw new BerthError('project', `The project no longer has the branch "${baseBranch}".`);
  const { newest } = await findBases(handle, origin.cloneCommit);

  const job = { handle, decrypt, signal, scratch: sessionFolder(needs.home, id), brought: [] };
  const cloneCommit = await fetchBase(job, {
    source: session.project,
    folder: '',
    prefix: origin.prefix,
    commit,
    newest,
  });
  if (cloneCommit !== newest)
    changeOrigin(needs.sessions, id, ({ safe }) => ({
      commit,
      cloneCommit,
      safe: [...safe, ...job.brought],
    }));
  return cloneCommit;
}

/** Merges the project's newer commits into the session. Conflicts are left in the files, to resolve or abort. */
export async function updateFromBase(needs: Needs, id: string, caller?: AbortSignal) {
  const sandbox = needs.sandboxes.of(id);
  await sandbox.wake();
  // The project's merge drivers need the whole sandbox.
  if (sandbox.state.kind !== 'ready') throw notReady(sandbox.state);
  return sandbox.runJob((handle, signal) => mergeBase(needs, id, handle, signal), caller);
}

async function mergeBase(needs: Needs, id: string, handle: Handle, signal: AbortSignal) {
  const session = needs.sessions.get(id);
  const name = cloneOf(session).baseBranch ?? 'the base';
  const merging = async () =>
    (await tryGitInside(handle, ['rev-parse', '--quiet', '--verify', 'MERGE_HEAD'])).code === 0;
  const conflicts = async () =>
    (await readChanges(handle)).unstaged.filter(({ kind }) => kind === 'conflict').map((each) => each.path);
  if ((await merging()) || (await conflicts()).length > 0) {
    throw new BerthError('conflict', 'A merge is under way in this session.', {
      fix: 'Commit or abort it first.',
    });
  }

  const base = await fetchBaseBranch(needs, id, handle, signal);
  if (await isAncestor(handle, base)) return { upToDate: true, committed: false, conflicts: [], behind: [] };
  const { merged } = await findBases(handle, base);
  const env = authorEnvironment((await findAuthor(handle, session)) ?? BERTH_AUTHOR);
  const quietly = ['-c', 'core.hooksPath=/dev/null', '-c', 'commit.gpgSign=false'];
  const merge = () =>
    tryGitInside(
      handle,
      [
        ...quietly,
        'merge',
        '--ff',
        '--no-edit',
        '--no-autostash',
        '--no-overwrite-ignore',
        '-m',
        `Update from ${name}`,
        base,
      ],
      { env },
    );

  let result = await merge();
  // git will not merge into files with uncommitted changes. As a commit they are safe, whatever the merge does.
  const committed = result.code !== 0 && /would be overwritten by merge/.test(result.stderr);
  if (committed) {
    await stageAll(handle);
    await tryGitInside(
      handle,
      [...quietly, 'commit', '--quiet', '-m', `Save work before updating from ${name}`],
      { env },
    );
    result = await merge();
  }
  if (result.code !== 0 && !(await merging())) throw gitFailure(result, `${name} could not be merged.`);
  return {
    upToDate: false,
    committed,
    conflicts: await conflicts(),
    behind: await moveSubmodules(handle, merged, base),
  };
}
