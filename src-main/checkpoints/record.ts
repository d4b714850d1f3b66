import type { Recording } from '../model/checkpoint.ts';
import type { Session } from '../model/session.ts';
import { COMPANION_DATA, inWorkspace } from '../protocol/layout.ts';
import type { Scope } from '../protocol/snapshotTree.ts';
import { resolveName } from '../repository/repository.ts';
import type { Machine } from '../sandbox/machine.ts';
import type { Inside } from '../sandbox/startSteps.ts';
import { suspendProcesses } from '../sandbox/suspend.ts';
import type { Snapshots } from '../snapshots/snapshots.ts';
import { readAtRest } from './companionData.ts';
import { filesScope, KEPT_AS, layerScope, workScope } from './scopes.ts';

/** A folder that is no repository has none, and must be recorded even where git is not installed. */
async function headInPlace({ workspace }: Session, signal: AbortSignal): Promise<string | null> {
  if (workspace.kind !== 'in-place') return null;
  return resolveName(workspace.path, 'HEAD', { signal }).catch(() => null);
}

/** The scopes of a running machine, and the environment that they lie on. */
export async function layersOf(machine: Machine) {
  const { environment, rootSince, folders } = await machine.layers();
  return {
    environment,
    root: layerScope('/', rootSince),
    folders: folders.map(({ path, since }) => ({ path, scope: layerScope(inWorkspace(path), since) })),
  };
}

/**
 * Records a running sandbox as of one moment. `use` gets the recording while its processes are still suspended.
 * `tally` gains the bytes that the store lacked.
 */
export async function record<T>(
  snapshots: Snapshots,
  { task, handle, machine }: Inside,
  tally: { bytes: number },
  use: (recording: Recording) => Promise<T>,
): Promise<T> {
  const { signal } = task;
  const session = task.session();
  const take = (scope: Scope, through = handle) =>
    snapshots.take(session.id, through, scope, signal, { keptAs: KEPT_AS, tally });
  const { environment, ...layers } = await layersOf(machine);
  await using reader = await task.backend.openCompanionData(task);
  await using _ = await suspendProcesses(handle, signal);

  const [commit, files, root, folders] = await Promise.all([
    headInPlace(session, signal),
    take(filesScope(session)),
    take(layers.root),
    Promise.all(layers.folders.map(async ({ path, scope }) => [path, await take(scope)] as const)),
  ]);
  const data =
    reader && (await readAtRest(machine, () => take(layerScope(COMPANION_DATA, 0), reader.handle)));
  return await use({
    tree: await snapshots.narrow(session.id, files, workScope(session), KEPT_AS),
    files,
    root,
    folders: Object.fromEntries(folders),
    data,
    workspace: session.workspace,
    ...(commit && { commit }),
    environment,
  });
}
