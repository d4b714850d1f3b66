import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import type { Limits, Mount } from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import type { Facts } from '../engine/facts.ts';
import { volumePath } from '../engine/volumes.ts';
import type { Settings } from '../sessions/settings.ts';
import type { Resource } from '../store/claims.ts';
import type { Manifests } from './manifests.ts';
import { ensureFolder, inWorkspace } from './mounts.ts';

/** A folder of the workspace that is the session's own, such as node_modules. */
export interface PrivateFolder {
  path: string;
  /** The volume that takes the session's writes. */
  upper: string;
  /** The sealed volume below it, and the scratch volume that an overlay needs. */
  sealed?: { lower: string; work: string };
}

/** What setup left: all that is needed to make the session's container, with no network. */
export interface Environment {
  image: string;
  folders: PrivateFolder[];
  resources: Resource[];
  builtFrom: Pick<Settings, 'image' | 'containerfile' | 'setup'>;
  manifests: Manifests;
  limits: Limits;
}

const MAX_MEMORY_BYTES = 8 * 1024 ** 3;
/** Threads count too, and a test run with a browser has over a thousand. */
const MAX_PROCESSES = 4096;

export function limitsFor(facts: Facts): Limits {
  // One runaway sandbox leaves a quarter of the engine's memory to everything else.
  const memoryBytes = Math.min(MAX_MEMORY_BYTES, Math.floor((facts.memoryBytes * 0.75) / 2 ** 28) * 2 ** 28);
  return {
    memoryBytes: facts.canLimitMemory ? memoryBytes : null,
    processes: facts.canLimitProcesses ? MAX_PROCESSES : null,
  };
}

export const environmentLost = () =>
  new BerthError('setup', "The session's image or installed packages were removed from Podman.", {
    fix: 'Rebuild the session. Its files are safe.',
  });

export async function privateMounts(
  podman: Podman,
  root: string,
  folders: PrivateFolder[],
): Promise<Mount[]> {
  const locate = async (volume: string) => {
    const found = await volumePath(podman, volume);
    if (found === null) throw environmentLost();
    return found;
  };
  return Promise.all(
    folders.map(async ({ path: way, upper: volume, sealed }): Promise<Mount> => {
      await ensureFolder(path.join(root, way));
      const [target, upper] = [inWorkspace(way), await locate(volume)];
      if (!sealed) return { kind: 'volume', volume, target };
      await locate(sealed.lower);
      return { kind: 'overlay', volume: sealed.lower, upper, work: await locate(sealed.work), target };
    }),
  );
}
