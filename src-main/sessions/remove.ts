import { readdir, rm, rmdir } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, errnoOf } from '../common/errors.ts';
import { logged } from '../common/log.ts';
import { Queue } from '../common/queue.ts';
import { recordedRisks, workAtRisk } from '../deletion/risks.ts';
import { removeContainers } from '../sandbox/container.ts';
import { mountable } from '../sandbox/environment.ts';
import { planFolders } from '../sandbox/folders.ts';
import { removeResources } from '../sandbox/reconcile.ts';
import { isUp } from '../sandbox/state.ts';
import { emptyFolderAsSandbox } from '../sandbox/temporary.ts';
import { sessionFolder } from '../store/home.ts';
import type { Workbench } from '../workbench.ts';
import type { Session } from './session.ts';

const erasing = new Queue();

/** With `force` the session is gone at once. Otherwise it must hold no work, and goes to Recently deleted. */
export async function removeSession(
  bench: Workbench,
  id: string,
  force: boolean,
  signal?: AbortSignal,
): Promise<void> {
  if (!force) return moveToDeleted(bench, id, signal);
  const session = bench.sessions.get(id);
  await bench.sandboxes.remove(id);
  await removeFiles(bench, session);
}

function refuseFor(risks: string[]): void {
  if (risks.length === 0) return;
  throw new BerthError('conflict', 'This session holds work that exists nowhere else.', {
    detail: risks.join('\n'),
    fix: 'Use --force to delete it anyway.',
  });
}

async function moveToDeleted(bench: Workbench, id: string, signal?: AbortSignal): Promise<void> {
  const sandbox = bench.sandboxes.of(id);
  const { state, environment } = bench.sessions.get(id);
  // A first look while it runs, so that a refusal disturbs nothing.
  if (isUp(state) || sandbox.jobs.any || recordedRisks(bench, id).length > 0)
    refuseFor(await workAtRisk(bench, id, signal));
  try {
    using closed = await sandbox.close();
    const inFirstSetup = state.kind === 'preparing' && !environment && !bench.sessions.get(id).environment;
    if (!inFirstSetup) refuseFor(await workAtRisk(bench, id, signal, closed));
    bench.sandboxes.putAside(id);
  } catch (error) {
    if (state.kind === 'ready') await sandbox.wake().catch(logged(`Starting ${id} again`));
    throw error;
  }
  const session = bench.sessions.deleted().find((each) => each.id === id);
  if (session) await removeMountPoints(bench, session);
  bench.changes.announce('storage');
}

/** Removes a recently deleted session for good. */
export function eraseSession(bench: Workbench, id: string): Promise<void> {
  bench.sessions.setDeleted(id, { deleting: true });
  return erasing.run(async () => {
    const podman = await bench.sandboxes.podman();
    const session = bench.sessions.deleted().find((each) => each.id === id);
    if (!session) return;
    await removeContainers(podman, session);
    await removeResources(podman, bench.claims.release(id, []));
    await removeFiles(bench, session);
    bench.changes.announce('storage');
  }, id);
}

async function removeFiles(bench: Workbench, session: Session): Promise<void> {
  const { id } = session;
  const folder = sessionFolder(bench.home, id);
  await rm(folder, { recursive: true, force: true }).catch(async (error) => {
    if (!['EACCES', 'EPERM', 'ENOTEMPTY', 'ENAMETOOLONG'].includes(errnoOf(error) ?? '')) throw error;
    // The sandbox made files that are read-only, belong to one of its other users, or lie too deep for one path.
    await emptyFolderAsSandbox(await bench.engine.connect(), folder, id);
    await rm(folder, { recursive: true, force: true });
  });
  bench.preferences.removeBelow(`ui/${id}/`);
  bench.sessions.remove(id);
  if (!session.deletedAt) await removeMountPoints(bench, session);
}

async function removeMountPoints(bench: Workbench, session: Session): Promise<void> {
  const { workspace, environment } = session;
  if (
    workspace.kind === 'in-place' &&
    !bench.sessions.all().some((other) => other.workspace.path === workspace.path)
  ) {
    // The empty folders that mounts needed. One with content is the user's, and stays.
    const plan = environment ? null : await planFolders(bench.home, session).catch(() => null);
    const planned = [...(plan?.dependencies ?? []), ...(plan?.caches ?? [])].map((way) => ({ path: way }));
    // A real repository has a HEAD, and needs even an empty `refs`.
    const inGit = await readdir(path.join(workspace.path, '.git')).catch(() => []);
    const isPlaceholder = inGit.every((name) => name === 'objects' || name === 'refs');
    for (const { path: name } of [
      ...(isPlaceholder ? ['.git/objects', '.git/refs', '.git'] : []).map((name) => ({ path: name })),
      ...(await mountable(workspace.path, environment?.folders ?? planned)),
    ]) {
      await rmdir(path.join(workspace.path, name)).catch(() => {});
    }
  }
}
