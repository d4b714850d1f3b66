import { lstat } from 'node:fs/promises';
import path from 'node:path';
import { BerthError, nullIfMissing } from '../common/errors.ts';
import { parentsOf } from '../common/paths.ts';
import type { Limits, Mount } from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import type { Facts } from '../engine/facts.ts';
import { volumePath } from '../engine/volumes.ts';
import { SPARE } from '../guest/places.ts';
import type { Settings } from '../sessions/settings.ts';
import type { Resource } from '../store/claims.ts';
import type { Hooks } from './hooks.ts';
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

export interface CompanionData {
  /** The image as the settings name it, and its id. */
  named: string;
  image: string;
  /** All of its state: volumes, by their folder in the companion. */
  volumes: Record<string, string>;
}

/** What setup left: all that is needed to make the session's container, with no network. */
export interface Environment {
  image: string;
  folders: PrivateFolder[];
  /** The volume with a git for images that have none. */
  git?: string;
  companions: Record<string, CompanionData>;
  /** The `migrate` command has succeeded. */
  migrated: boolean;
  /** What is left to do once the sandbox runs, before anything else does. */
  unfinished?: { hooks?: Hooks; copies: boolean; lostData: string[] };
  /** All that the session claims. */
  resources: Resource[];
  /** Those of them that never change, and that other sessions may start from. */
  shared: Resource[];
  builtFrom: Pick<Settings, 'image' | 'containerfile' | 'setup' | 'private'>;
  manifests: Manifests;
  limits: Limits;
}

const MAX_MEMORY_BYTES = 8 * 1024 ** 3;
/** Threads count too, and a test run with a browser has over a thousand. */
const MAX_PROCESSES = 4096;

export function limitsFor(facts: Facts, wantedGb: number | null = null): Limits {
  // One runaway sandbox leaves a quarter of the engine's memory to everything else.
  const usual = Math.min(MAX_MEMORY_BYTES, Math.floor((facts.memoryBytes * 0.75) / 2 ** 28) * 2 ** 28);
  const memoryBytes = wantedGb ? Math.min(facts.memoryBytes, Math.round(wantedGb * 1024) * 2 ** 20) : usual;
  return {
    memoryBytes: facts.canLimitMemory ? memoryBytes : null,
    processes: facts.canLimitProcesses ? MAX_PROCESSES : null,
  };
}

export const companionResources = (environment: Environment | null): Resource[] =>
  Object.values(environment?.companions ?? {}).flatMap(({ volumes }) =>
    Object.values(volumes).map((name): Resource => ({ kind: 'volume', name })),
  );

export const gitMounts = (volume: string | undefined): Mount[] =>
  volume ? [{ kind: 'volume', volume, target: SPARE, readOnly: true }] : [];

/** Leaves out a folder whose package is gone, or lies behind a link that could lead the host anywhere. */
export async function mountable<Folder extends { path: string }>(
  root: string,
  folders: Folder[],
): Promise<Folder[]> {
  const look = (way: string) => lstat(path.join(root, way)).catch(nullIfMissing);
  const usable: Folder[] = [];
  for (const folder of folders) {
    const parents = await Promise.all(parentsOf(folder.path).map(look));
    if (parents.every((each) => each?.isDirectory()) && !(await look(folder.path))?.isFile())
      usable.push(folder);
  }
  return usable;
}

export const environmentLost = () =>
  new BerthError('setup', "The session's image or installed packages were removed from Podman.", {
    fix: 'Rebuild the session, in the window or with `berth rebuild`. Its files are safe.',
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
    (await mountable(root, folders)).map(async ({ path: way, upper: volume, sealed }): Promise<Mount> => {
      await ensureFolder(path.join(root, way));
      const [target, upper] = [inWorkspace(way), await locate(volume)];
      if (!sealed) return { kind: 'volume', volume, target };
      await locate(sealed.lower);
      return { kind: 'overlay', volume: sealed.lower, upper, work: await locate(sealed.work), target };
    }),
  );
}
