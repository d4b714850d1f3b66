import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import type { Foundation } from '../foundation.ts';
import type { Handle } from '../sandbox/handle.ts';
import { findBases, REFS, standInMessage } from './base.ts';
import { MODE, parseRawDiff } from './changes.ts';
import { authorEnvironment, BERTH_AUTHOR, findAuthor } from './commit.ts';
import { lstatWithin } from './copy.ts';
import { git, gitBytes } from './host.ts';
import { gitFailure, gitInside, objectId, tryGitInside } from './inside.ts';
import { changeOrigin, cloneOf } from './land.ts';
import { listSubmodules, repositoryRoot, resolveName } from './repository.ts';
import { readChanges } from './status.ts';

/** Sends objects over the handle, so the sandbox needs no network and never sees the repository. */
async function send(
  handle: Handle,
  from: string,
  folder: string,
  wanted: string,
  had: string,
): Promise<void> {
  const known = await resolveName(from, `${had}^{object}`);
  const body = await gitBytes(from, ['pack-objects', '--quiet', '--revs', '--stdout'], {
    input: `${wanted}\n${known ? `^${known}\n` : ''}`,
  });
  await gitInside(handle, ['index-pack', '--stdin'], { folder, body });
}

const isAncestor = async (handle: Handle, commit: string) =>
  (await tryGitInside(handle, ['merge-base', '--is-ancestor', commit, 'HEAD'])).code === 0;

/** A submodule that stayed behind would land as a change that takes the update back. Gives those that did stay. */
async function moveSubmodules(
  handle: Handle,
  home: string,
  from: string,
  to: string,
  within = '',
): Promise<string[]> {
  const own = new Set((await listSubmodules(home)).map((each) => each.path));
  const behind: string[] = [];
  const changes = parseRawDiff(
    await gitInside(handle, ['diff-tree', '-r', '-z', '--raw', '--no-abbrev', from, to], { folder: within }),
  );
  for (const { path: name, before, after } of changes) {
    if (before?.mode !== MODE.submodule || after?.mode !== MODE.submodule) continue;
    const [old, fresh, folder, source] = [
      objectId(before.id ?? ''),
      objectId(after.id ?? ''),
      `${within}${name}/`,
      path.join(home, name),
    ];
    const head = await tryGitInside(handle, ['--git-dir=.git', 'rev-parse', 'HEAD'], { folder });
    if (head.code !== 0 || objectId(head.stdout) === fresh) continue;
    const available =
      own.has(name) &&
      (await lstatWithin(home, Buffer.from(`${name}/.git`).toString('latin1'))) &&
      (await resolveName(source, `${fresh}^{commit}`));
    if (available) {
      await send(handle, source, folder, fresh, (await findBases(handle, undefined, folder)).newest);
      await gitInside(handle, ['update-ref', REFS.base, fresh], { folder });
    }
    if (
      available &&
      objectId(head.stdout) === old &&
      (await tryGitInside(handle, ['checkout', '--quiet', '--detach', fresh], { folder })).code === 0
    ) {
      behind.push(...(await moveSubmodules(handle, source, old, fresh, folder)));
    } else behind.push(within + name);
  }
  return behind;
}

/** Brings the base branch's commit into the clone. Gives its id there. */
async function fetchBase(bench: Foundation, id: string, handle: Handle): Promise<string> {
  const session = bench.sessions.get(id);
  const { origin, baseBranch } = cloneOf(session);
  const root = await repositoryRoot(session.project);
  const commit = await resolveName(root, `${baseBranch ? `refs/heads/${baseBranch}` : 'HEAD'}^{commit}`);
  if (!commit) throw new BerthError('project', `The project no longer has the branch "${baseBranch}".`);
  const { newest } = await findBases(handle, origin.cloneCommit);

  let cloneCommit = commit;
  if (origin.prefix) {
    const tree = await git(root, ['rev-parse', '--verify', `${commit}:${origin.prefix}`]);
    const had = objectId(await gitInside(handle, ['rev-parse', `${newest}^{tree}`]));
    if (tree === had) return newest;
    await send(handle, root, '', tree, had);
    const standIn = ['commit-tree', '--no-gpg-sign', '-p', newest, '-m', standInMessage(commit), tree];
    cloneCommit = objectId(await gitInside(handle, standIn, { env: authorEnvironment(BERTH_AUTHOR) }));
  } else if (commit !== newest) await send(handle, root, '', commit, newest);
  await gitInside(handle, ['update-ref', REFS.base, cloneCommit]);
  changeOrigin(bench, id, { commit, cloneCommit }, [cloneCommit]);
  return cloneCommit;
}

/** Merges the project's newer commits into the session. Conflicts are left in the files, to resolve or abort. */
export async function updateFromBase(bench: Foundation, id: string) {
  const session = bench.sessions.get(id);
  const { handle } = bench.sandboxes.of(id);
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

  const base = await fetchBase(bench, id, handle);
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
    await gitInside(handle, ['add', '--all']);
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
    behind: await moveSubmodules(handle, session.project, merged, base),
  };
}
