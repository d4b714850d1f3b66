import { rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, errnoOf, messageOf } from '../common/errors.ts';
import { findUnlandedWork } from '../git/unlanded.ts';
import { mountable } from '../sandbox/environment.ts';
import { planFolders } from '../sandbox/folders.ts';
import { emptyFolderAsSandbox } from '../sandbox/temporary.ts';
import { sessionFolder } from '../store/home.ts';
import type { Workbench } from '../workbench.ts';

/** Sentences about the work that deleting this session would lose. None means that it is safe. */
export async function workAtRisk(bench: Workbench, id: string): Promise<string[]> {
  const unsaved = bench.unsaved.paths(id).map((file) => `${file} has unsaved text in the editor.`);
  const ways = bench.ways.get(id, 'ways') ? ['It has ways that were neither kept nor discarded.'] : [];
  return [...unsaved, ...ways, ...(await filesAtRisk(bench, id))];
}

async function filesAtRisk(bench: Workbench, id: string): Promise<string[]> {
  const { project, workspace, environment, state } = bench.sessions.get(id);
  if (workspace.kind === 'clone' && workspace.copy && environment)
    return [`It is a private copy, and its files are only in ${workspace.path}.`];
  if (workspace.kind !== 'clone' || !workspace.origin) return [];
  // Nobody can have worked in a session that is still in its first setup.
  if (!environment && state.kind === 'preparing') return [];
  const { origin } = workspace;
  try {
    return await bench.sandboxes.of(id).upkeep((handle) => findUnlandedWork(handle, project, origin));
  } catch (error) {
    return [`Berth could not look for unsaved work: ${messageOf(error)}`];
  }
}

export async function removeSession(bench: Workbench, id: string, force: boolean): Promise<void> {
  const risks = force ? [] : await workAtRisk(bench, id);
  if (risks.length > 0) {
    throw new BerthError('conflict', 'This session holds work that exists nowhere else.', {
      detail: risks.join('\n'),
      fix: 'Use --force to delete it anyway.',
    });
  }
  const session = bench.sessions.get(id);
  const { workspace, environment } = session;
  await bench.sandboxes.remove(id);

  const folder = sessionFolder(bench.home, id);
  await rm(folder, { recursive: true, force: true }).catch(async (error) => {
    if (!['EACCES', 'EPERM', 'ENOTEMPTY'].includes(errnoOf(error) ?? '')) throw error;
    // The sandbox made files that are read-only or belong to one of its other users.
    await emptyFolderAsSandbox(await bench.engine.connect(), folder, id);
    await rm(folder, { recursive: true, force: true });
  });
  bench.preferences.removeBelow(`ui/${id}/`);
  bench.sessions.remove(id);

  if (
    workspace.kind === 'in-place' &&
    !bench.sessions.all().some((other) => other.workspace.path === workspace.path)
  ) {
    // The empty folders that mounts needed. One with content is the user's, and stays.
    const plan = environment ? null : await planFolders(bench.home, session).catch(() => null);
    const planned = [...(plan?.dependencies ?? []), ...(plan?.caches ?? [])].map((way) => ({ path: way }));
    for (const { path: name } of [
      { path: '.git' },
      ...(await mountable(workspace.path, environment?.folders ?? planned)),
    ]) {
      await rmdir(path.join(workspace.path, name)).catch(() => {});
    }
  }
}
