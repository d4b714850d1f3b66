import { lstatSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, realpath } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../../common/errors.ts';
import { log } from '../../common/log.ts';
import { parentsOf, pathBelow } from '../../common/paths.ts';
import type { Workspace } from '../../model/workspace.ts';
import { findSensitive } from '../../projects/detect/sensitive.ts';
import { resolveProject } from '../../projects/project.ts';
import { inWorkspace, WORKSPACE } from '../../protocol/layout.ts';
import { listSubmodules } from '../../repository/repository.ts';
import type { Podman } from './engine/engine.ts';
import { enginePath } from './engine/paths.ts';
import type { Mount } from './engine/spec.ts';
import { mirrorAt, StandIns, secretsToHide } from './standIns.ts';

/**
 * The mounts that show a folder with some of its parts hidden or read-only. Each folder on the way
 * to such a part is a mount point too, since a mount point cannot be renamed from inside.
 */
export function planMounts(root: string, hidden: string[], readOnly: string[]): Mount[] {
  const covered = (relativePath: string) => parentsOf(relativePath).some((parent) => hidden.includes(parent));
  const covers = [...new Set(hidden)].filter((relativePath) => !covered(relativePath));
  const locked = readOnly.filter((relativePath) => !covered(relativePath) && !hidden.includes(relativePath));
  const pins = [...new Set([...covers, ...locked].flatMap(parentsOf))].filter(
    (relativePath) => !locked.includes(relativePath),
  );
  const folder = (relativePath: string): Mount => ({
    kind: 'folder',
    source: path.join(root, relativePath),
    target: inWorkspace(relativePath),
    readOnly: [relativePath, ...parentsOf(relativePath)].some((each) => locked.includes(each)),
  });
  return [
    ...['', ...pins, ...locked].map(folder),
    ...covers.map((relativePath): Mount => ({ kind: 'cover', target: inWorkspace(relativePath) })),
  ];
}

/**
 * The mounts of a workspace as it is now. `ticked` are the secret files that a sandbox in place may see, and
 * `replaced` the folders that the caller mounts something else over.
 */
export async function workspaceMounts(
  podman: Podman,
  { kind, path: root }: Workspace,
  ticked: string[] = [],
  replaced: { path: string }[] = [],
  standIns = new StandIns(podman.home, root),
): Promise<Mount[]> {
  if (kind === 'clone') {
    if (await lstat(root).catch(nullIfMissing)) return planMounts(root, [], []);
    throw new BerthError('project', `The session's workspace, ${root}, is gone.`, {
      fix: 'Restore it, or delete the session.',
    });
  }
  if ((await resolveProject(podman.home, root)) !== root) {
    throw new BerthError('project', `${root} has become a link to another folder.`, {
      fix: 'Open that folder in a new session.',
    });
  }
  // Without this, a sandbox could make the repository that the user's git later obeys.
  const gitFolder = path.join(root, '.git');
  await ensureFolder(gitFolder);
  // These are mounted, so a later `git init` would need a restart if they were not there yet.
  if ((await lstat(gitFolder)).isDirectory() && (await readdir(gitFolder)).length === 0)
    for (const name of ['objects', 'refs']) await ensureFolder(path.join(gitFolder, name));
  const { home } = podman;
  const found = await findSensitive(root, [home.data, home.runtime]);
  const [hidden, ownGits, nestedGits, secrets, worktree] = await Promise.all([
    foldersToHide(podman, root),
    gitFolders(root, ''),
    Promise.all(found.repositories.map((folder) => dotGitOf(root, folder))),
    secretsToHide(home, root, ticked, found),
    linkedWorktree(root),
  ]);
  const gits = [...new Set([...ownGits, ...nestedGits.flat()])];
  const isShown = (name: string) => !replaced.some((each) => name.startsWith(`${each.path}/`));
  const readOnly = !standIns.writable;
  const gitLink = worktree && gitLinkInSandbox(process.platform, worktree.gitFolder);
  const mounts: Mount[] = [];
  for (const mount of planMounts(root, hidden, [...gits, ...secrets].filter(isShown))) {
    const name = path.posix.relative(WORKSPACE, mount.target);
    if (mount.kind !== 'folder') mounts.push(mount);
    else if (secrets.includes(name)) mounts.push({ ...mount, source: await standIns.emptyFile() });
    else if (name === '.git' && gitLink) mounts.push({ ...mount, source: await standIns.gitLink(gitLink) });
    else if (gits.includes(name) && (await lstat(mount.source)).isDirectory())
      mounts.push(...standIns.mirror(mount.source).mounts(mount.target, readOnly));
    else mounts.push(mount);
  }
  if (!worktree) return mounts;
  const { mainFolder } = worktree;
  return [
    ...mounts,
    ...standIns.mirror(mainFolder).mounts(enginePath(process.platform, mainFolder), readOnly),
  ];
}

/** The text for a linked worktree's `.git` file, where its own names a path that Linux cannot have. */
export function gitLinkInSandbox(platform: NodeJS.Platform, gitFolder: string): string | null {
  const inside = enginePath(platform, gitFolder);
  return inside === gitFolder ? null : `gitdir: ${inside}\n`;
}

/** A linked worktree keeps its history in the main repository, which git inside needs to read. */
async function linkedWorktree(root: string): Promise<{ gitFolder: string; mainFolder: string } | null> {
  const follow = async (folder: string, name: string) => {
    const text = await readFile(path.join(folder, name), 'utf8');
    return realpath(path.resolve(folder, text.replace(/^gitdir: /, '').trim()));
  };
  try {
    const gitFolder = await follow(root, '.git');
    // The repository must name this worktree in turn, or a project's `.git` file could ask for any folder.
    const vouched = (await follow(gitFolder, 'gitdir')) === path.join(root, '.git');
    const source = path.dirname(path.dirname(gitFolder));
    const usable =
      vouched && pathBelow(root, gitFolder) === null && source === (await follow(gitFolder, 'commondir'));
    return usable ? { gitFolder, mainFolder: source } : null;
  } catch {
    // It is no linked worktree.
    return null;
  }
}

export async function ensureFolder(folder: string): Promise<void> {
  if (!(await lstat(folder).catch(nullIfMissing))) await mkdir(folder, { recursive: true });
}

/** Berth's own folders and the engine's socket, each of which would give a sandbox the whole computer. */
async function foldersToHide({ home, endpoint }: Podman, root: string): Promise<string[]> {
  const refuse = (why: string) =>
    new BerthError('project', why, { fix: 'Use a private clone, or open a smaller folder.' });
  for (
    let relativePath = home.named;
    relativePath !== path.dirname(relativePath);
    relativePath = path.dirname(relativePath)
  ) {
    const linked = (await lstat(relativePath)).isSymbolicLink();
    if (linked && pathBelow(root, await realpath(path.dirname(relativePath))) !== null) {
      throw refuse(
        `Berth's data folder is reached through the link ${relativePath}, which the sandbox could redirect.`,
      );
    }
  }
  const socket =
    'socketPath' in endpoint.api ? await realpath(endpoint.api.socketPath).catch(() => null) : null;
  const paths = [home.data, home.runtime, ...(socket ? [path.dirname(socket)] : [])].map((each) =>
    pathBelow(root, each),
  );
  if (paths.includes('')) throw refuse(`Podman's socket lies in ${root}.`);
  return paths.filter((relativePath) => relativePath !== null);
}

/** A folder's `.git`, if it has one. The host's git looks there for commands to run. */
async function dotGitOf(root: string, relativePath: string): Promise<string[]> {
  const gitPath = path.posix.join(relativePath, '.git');
  const file = path.join(root, gitPath);
  if (!(await lstat(file).catch(nullIfMissing))) return [];
  if ((await realpath(file).catch(nullIfMissing)) !== file) {
    throw new BerthError('project', `${file} is reached through a link, so it cannot be made read-only.`, {
      fix: 'Use a private clone.',
    });
  }
  return [gitPath];
}

/** That of a repository and those of its submodules, which may lie where `findSensitive` does not look. */
async function gitFolders(root: string, relativePath: string): Promise<string[]> {
  const own = await dotGitOf(root, relativePath);
  if (own.length === 0) return [];
  const hasSubmodules = await lstat(path.join(root, relativePath, '.gitmodules')).catch(nullIfMissing);
  const submodules = hasSubmodules ? await listSubmodules(path.join(root, relativePath)) : [];
  const nested = await Promise.all(
    submodules.map((each) => gitFolders(root, path.posix.join(relativePath, each.path))),
  );
  return [...own, ...nested.flat()];
}

/**
 * Removing or replacing a mount point on the host detaches its mount, and the sandbox then sees the
 * host's own files there. Gives a quick check that every mount point is still the one that was mounted.
 * The check also brings the mirrors of git folders up to date.
 */
export function guardMounts(root: string, mounts: Mount[]): { folders: string[]; intact(): boolean } {
  const points = mounts.flatMap(({ target }) => {
    const relativePath = path.posix.relative(WORKSPACE, target);
    return relativePath.startsWith('../') ? [] : [path.join(root, relativePath)];
  });
  const mirrors = mounts.flatMap((mount) => (mount.kind === 'folder' && mirrorAt(mount.source)) || []);
  const identify = () =>
    mirrors.map(({ layout }) => layout).join() +
    points
      .map((point) => {
        try {
          // A new folder often gets the inode number of the one just removed, but not its birth time.
          const { dev, ino, birthtimeNs } = lstatSync(point, { bigint: true });
          return `${dev}:${ino}:${birthtimeNs}`;
        } catch {
          return '';
        }
      })
      .join();
  const mounted = identify();
  return {
    folders: [
      ...new Set([
        ...points.map((point) => path.dirname(point)),
        ...mirrors.flatMap(({ watched }) => watched),
      ]),
    ],
    intact() {
      try {
        for (const mirror of mirrors) mirror.sync();
      } catch (error) {
        // On a full disk, git in the sandbox lags behind until there is room.
        log(`Mirroring the git folder of ${root}`, error);
      }
      return identify() === mounted;
    },
  };
}
