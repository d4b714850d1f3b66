import { on } from 'node:events';
import { constants, watch } from 'node:fs';
import { lstat, open, readdir, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { errnoOf } from '../../common/errors.ts';
import { folderBytes } from '../../common/folderSize.ts';
import { log } from '../../common/log.ts';
import type { Manifests } from '../../model/environment.ts';
import type { Session } from '../../model/session.ts';
import type { Entry } from '../../protocol/snapshotTree.ts';
import { hasEntry } from '../../repository/hostFiles.ts';
import type { FileGroup, Workspaces } from '../../sandbox/backend.ts';
import type { Home } from '../../store/home.ts';
import { cloneFolder, sessionFolder } from '../../store/home.ts';
import type { SessionStore } from '../../store/sessions.ts';
import type { Podman } from './engine/engine.ts';
import { hostEditsAreSilent } from './fileEvents.ts';
import { planFolders } from './folderPlan.ts';
import { hashManifests } from './manifests.ts';
import { inUseOnHost } from './openOnHost.ts';
import { mountable } from './privateFolders.ts';
import { emptyFolderAsSandbox } from './temporary.ts';
import { watchTree } from './watchTree.ts';

/** More than the longest name of a branch. */
const MAX_GIT_FILE_BYTES = 4096;

interface Needs {
  home: Home;
  sessions: SessionStore;
  podman(): Promise<Podman>;
}

/** Here every workspace is a folder of this computer. */
export class LocalWorkspaces implements Workspaces {
  constructor(private readonly needs: Needs) {}

  async manifests(session: Session): Promise<Manifests> {
    return hashManifests(session.workspace.path, (await planFolders(this.needs.home, session)).packages);
  }

  watch({ workspace }: Session, onChange: (change: { names: boolean }) => void, signal: AbortSignal): void {
    if (!hostEditsAreSilent()) return;
    try {
      watchTree(workspace.path, {
        signal,
        skips: (name) => /(^|\/)node_modules\/|^\.git\/(objects|.*\.lock$)/.test(name),
        changed: (_, renamed) => onChange({ names: renamed }),
      });
    } catch (error) {
      log(`Watching ${workspace.path}`, error);
    }
  }

  readGitFile({ workspace }: Session, name: string): Promise<string> {
    return readSmallFile(path.join(workspace.path, '.git'), name);
  }

  async *watchGitFolder({ workspace }: Session, signal?: AbortSignal): AsyncGenerator<string | null> {
    const gitFolder = path.join(workspace.path, '.git');
    const watcher = (await lstat(gitFolder).catch(() => null))?.isDirectory() ? watch(gitFolder) : null;
    try {
      const changes = watcher && on(watcher, 'change', { signal });
      yield null;
      for await (const [, name] of changes ?? []) yield name;
    } finally {
      watcher?.close();
    }
  }

  hasEntry({ workspace }: Session, file: string, entry: Entry): Promise<boolean> {
    return hasEntry(workspace.path, file, entry);
  }

  inUse<Group extends FileGroup>({ workspace }: Session, groups: Group[]): Promise<Group[]> {
    return inUseOnHost(workspace.path, groups);
  }

  bytes(sessionId: string): Promise<number> {
    return folderBytes(cloneFolder(this.needs.home, sessionId));
  }

  async erase({ id }: Session): Promise<void> {
    const folder = cloneFolder(this.needs.home, id);
    await rm(folder, { recursive: true, force: true }).catch(async (error) => {
      if (!['EACCES', 'EPERM', 'ENOTEMPTY', 'ENAMETOOLONG'].includes(errnoOf(error) ?? '')) throw error;
      // The sandbox made files that are read-only, belong to one of its other users, or lie too deep for one path.
      await emptyFolderAsSandbox(await this.needs.podman(), sessionFolder(this.needs.home, id), id);
      await rm(folder, { recursive: true, force: true });
    });
  }

  /** Removes the empty folders that mounts needed. One with content is the user's, and stays. */
  async tidy(session: Session): Promise<void> {
    const { home, sessions } = this.needs;
    const { workspace, environment } = session;
    if (
      workspace.kind !== 'in-place' ||
      sessions.all().some((other) => other.workspace.path === workspace.path)
    )
      return;
    const plan = environment ? null : await planFolders(home, session).catch(() => null);
    const folders = environment?.privateFolders ?? [...(plan?.dependencies ?? []), ...(plan?.caches ?? [])];
    // A real repository has a HEAD, and needs even an empty `refs`.
    const inGit = await readdir(path.join(workspace.path, '.git')).catch(() => []);
    const isPlaceholder = inGit.every((name) => name === 'objects' || name === 'refs');
    const mounted = await mountable(
      workspace.path,
      folders.map((folder) => ({ path: folder })),
    );
    for (const name of [
      ...(isPlaceholder ? ['.git/objects', '.git/refs', '.git'] : []),
      ...mounted.map((each) => each.path),
    ])
      await rmdir(path.join(workspace.path, name)).catch(() => {});
  }
}

/** Read as a plain file, and through no link: the host's git must not run in a clone. */
async function readSmallFile(gitFolder: string, name: string): Promise<string> {
  for (const folder of [gitFolder, path.dirname(path.join(gitFolder, name))])
    if (!(await lstat(folder).catch(() => null))?.isDirectory()) return '';
  // Windows has no O_NOFOLLOW.
  if (!(await lstat(path.join(gitFolder, name)).catch(() => null))?.isFile()) return '';
  const flags = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  await using file = await open(path.join(gitFolder, name), flags).catch(() => null);
  if (!file || !(await file.stat()).isFile()) return '';
  const { buffer, bytesRead } = await file.read(Buffer.alloc(MAX_GIT_FILE_BYTES));
  return buffer.toString('utf8', 0, bytesRead).trim();
}
