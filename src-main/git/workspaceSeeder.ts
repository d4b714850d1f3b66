import { readFile, stat } from 'node:fs/promises';
import { sha256 } from '../common/hash.ts';
import { proposedCopies } from '../model/copies.ts';
import { filesToCopy } from '../projects/copies.ts';
import { resolveProject } from '../projects/project.ts';
import type { Task, WorkspaceSeeder } from '../sandbox/backend.ts';
import type { Handle } from '../sandbox/handle.ts';
import { placeEntry, removeEntry, stampsOf } from '../sandbox/workspaceFiles.ts';
import type { Home } from '../store/home.ts';
import { makeClone } from './clone.ts';
import { leaveFilesOutOfGit } from './privateFolders.ts';

/** The proposed files that a clone does not have yet. */
async function pendingCopies(home: Home, { session }: Task) {
  const { project, workspace } = session();
  if (workspace.kind !== 'clone' || !workspace.origin) return [];
  const { copied } = workspace.origin;
  const names = proposedCopies(session()).filter((name) => !Object.hasOwn(copied, name));
  return filesToCopy(home, project, names);
}

/** Copies them in through the guest, since setup has had the clone. They replace any that setup made of that name. */
async function bringCopies(home: Home, task: Task, handle: Handle): Promise<void> {
  const files = await pendingCopies(home, task);
  if (files.length === 0) return;
  const names = files.map(({ name }) => name);
  await leaveFilesOutOfGit(handle, names);
  // The side files of a database that setup made would damage the one that replaces it.
  const sides = names.flatMap((name) => ['-wal', '-shm', '-journal'].map((ending) => name + ending));
  for (const [index, stamp] of (await stampsOf(handle, sides)).entries())
    if (stamp) await removeEntry(handle, sides[index] ?? '');
  const copied: Record<string, string> = {};
  for (const { name, source } of files) {
    const [bytes, { mode }] = await Promise.all([readFile(source), stat(source)]);
    await placeEntry(handle, name, { bytes, link: false, mode: mode & 0o777 });
    copied[name] = sha256(bytes);
  }
  const { workspace } = task.session();
  if (workspace.kind !== 'clone' || !workspace.origin) return;
  const origin = { ...workspace.origin, copied: { ...workspace.origin.copied, ...copied } };
  task.update({ workspace: { ...workspace, origin } });
}

async function ensureWorkspace(home: Home, task: Task): Promise<void> {
  const { project, workspace, settings } = task.session();
  if (workspace.kind !== 'clone' || workspace.origin || workspace.copy) return;
  task.step('Cloning the project');
  const later = settings.setup ? proposedCopies(task.session()) : [];
  const origin = await makeClone(
    home,
    await resolveProject(home, project),
    workspace,
    settings.copy.filter((name) => !later.includes(name)),
    task.signal,
  );
  task.update({ workspace: { ...workspace, origin } });
}

export const workspaceSeeder = (home: Home): WorkspaceSeeder => ({
  create: (task) => ensureWorkspace(home, task),
  pendingCopies: (task) => pendingCopies(home, task),
  bringCopies: (task, handle) => bringCopies(home, task, handle),
});
