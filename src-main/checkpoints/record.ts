import { z } from 'zod';
import { containerLayer, volumeCreated } from '../engine/layers.ts';
import { resolveName } from '../git/repository.ts';
import { type Inside, sandboxName, type Work } from '../sandbox/context.ts';
import { environmentLost } from '../sandbox/environment.ts';
import type { Handle } from '../sandbox/handle.ts';
import { inWorkspace } from '../sandbox/mounts.ts';
import type { Session } from '../sessions/session.ts';
import type { Recording } from './checkpoint.ts';
import { DATA, openData, readAtRest } from './companions.ts';
import { filesScope, KEPT_AS, layerScope, workScope } from './scopes.ts';
import type { Snapshots } from './snapshots.ts';
import type { Scope } from './tree.ts';

/** Holds the sandbox's other processes still until it is disposed. */
export async function holdStill(handle: Handle, signal: AbortSignal): Promise<AsyncDisposable> {
  const held = handle.messages('still.hold', null, z.literal('held'), { signal });
  await held.next();
  return { [Symbol.asyncDispose]: async () => void (await held.return(undefined)) };
}

/** A folder that is no repository has none, and must be recorded even where git is not installed. */
async function headInPlace({ workspace }: Session, signal: AbortSignal): Promise<string | null> {
  if (workspace.kind !== 'in-place') return null;
  return resolveName(workspace.path, 'HEAD', { signal }).catch(() => null);
}

async function askLayers({ podman, home, session }: Work, mounted: string[]) {
  const { id, environment } = session();
  const [{ image, since }, folders] = await Promise.all([
    containerLayer(podman, sandboxName(home, id)),
    Promise.all(
      (environment?.folders ?? [])
        .filter(({ path }) => mounted.includes(inWorkspace(path)))
        .map(async ({ path, upper, sealed }) => ({
          path,
          scope: layerScope(inWorkspace(path), sealed ? await volumeCreated(podman, upper) : 0),
        })),
    ),
  ]);
  return { image, root: layerScope('/', since), folders };
}

/** By the mounts of one run of a container. Asking Podman takes longer than a small checkpoint. */
const known = new WeakMap<string[], Awaited<ReturnType<typeof askLayers>>>();

/** The scopes of a running container. A private folder whose package is gone is not mounted, and has none. */
export async function layersOf(work: Work, mounted: string[]) {
  const layers = known.get(mounted) ?? (await askLayers(work, mounted));
  known.set(mounted, layers);
  return layers;
}

/**
 * Records a running sandbox as of one moment. `use` gets the recording while everything is still held.
 * `tally` gains the bytes that the store lacked.
 */
export async function record<T>(
  snapshots: Snapshots,
  { work, handle, mounted }: Inside,
  tally: { bytes: number },
  use: (recording: Recording) => Promise<T>,
): Promise<T> {
  const { signal } = work;
  const session = work.session();
  const take = (scope: Scope, through = handle) =>
    snapshots.take(session.id, through, scope, signal, { keptAs: KEPT_AS, tally });
  const { environment } = session;
  if (!environment) throw environmentLost();
  const { image, ...layers } = await layersOf(work, mounted);
  await using reader = await openData(work, environment);
  await using _ = await holdStill(handle, signal);

  const [commit, files, root, folders] = await Promise.all([
    headInPlace(session, signal),
    take(filesScope(session)),
    take(layers.root),
    Promise.all(layers.folders.map(async ({ path, scope }) => [path, await take(scope)] as const)),
  ]);
  const data = reader && (await readAtRest(work, () => take(layerScope(DATA, 0), reader.handle)));
  return await use({
    tree: await snapshots.narrow(session.id, files, workScope(session), KEPT_AS),
    files,
    root,
    image,
    folders: Object.fromEntries(folders),
    data,
    workspace: session.workspace,
    ...(commit && { commit }),
    environment,
  });
}
