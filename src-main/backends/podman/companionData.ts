import path from 'node:path';
import { companionDataName } from '../../model/environment.ts';
import type { Resource } from '../../model/seal.ts';
import { COMPANION_DATA } from '../../protocol/layout.ts';
import { ensureBaseImage } from './engine/baseImage.ts';
import { declaredVolumes } from './engine/companions.ts';
import { imageId, pullImage } from './engine/images.ts';
import type { Mount } from './engine/spec.ts';
import { isOwnVolume } from './engine/volumes.ts';
import type { PodmanEnvironment } from './environment.ts';
import { environmentOf } from './environment.ts';
import type { PodmanTask } from './task.ts';
import type { Temporary } from './temporary.ts';
import { startTemporary } from './temporary.ts';
import { newVolume } from './volumes.ts';

type CompanionRecords = PodmanEnvironment['companions'];

/** Podman hands a new volume to the user of the first container that mounts it. */
export const ROOT_USER = { uid: 0, gid: 0 };

/** The companions of the settings that had a data volume which is no longer in Podman. */
export async function companionsThatLostData(
  { podman, session }: PodmanTask,
  records: CompanionRecords,
): Promise<string[]> {
  const lost: string[] = [];
  for (const [name, { volumes }] of Object.entries(records)) {
    if (!Object.hasOwn(session().settings.companions, name)) continue;
    const there = await Promise.all(Object.values(volumes).map((volume) => isOwnVolume(podman, volume)));
    if (there.includes(false)) lost.push(name);
  }
  return lost;
}

/**
 * Gives each companion of the settings its image and data volumes, adding new ones to `resources`.
 * The data of one that is no longer named stays until the session is deleted.
 */
export async function ensureCompanions(
  task: PodmanTask,
  before: CompanionRecords,
  resources: Resource[],
): Promise<CompanionRecords> {
  const records = { ...before };
  for (const [name, { image: named, data = [] }] of Object.entries(task.session().settings.companions)) {
    const known = Object.hasOwn(before, name) ? before[name] : undefined;
    // A tag can move on to a version that cannot read the data, so the image first used stays.
    let image =
      (known?.named === named && (await imageId(task.podman, known.image))) ||
      (await imageId(task.podman, named));
    if (!image) {
      task.step(`Pulling ${named}`);
      image = await pullImage(task.podman, named, task);
    }
    const volumes: Record<string, string> = {};
    for (const [folder, volume] of Object.entries(known?.volumes ?? {}))
      if (await isOwnVolume(task.podman, volume)) volumes[folder] = volume;
    for (const folder of [...((await declaredVolumes(task.podman, image)) ?? []), ...data])
      volumes[path.posix.resolve('/', folder)] ??= await newVolume(task, resources, ROOT_USER);
    records[name] = { named, image, volumes };
  }
  return records;
}

/** A container with all companions' volumes below `COMPANION_DATA`, as root, since their files belong to their own users. */
export async function openData(
  task: PodmanTask,
  { companions, image }: Pick<PodmanEnvironment, 'companions' | 'image'>,
): Promise<Temporary | null> {
  const mounts = Object.entries(companions).flatMap(([name, { volumes }]) =>
    Object.entries(volumes).map(
      ([folder, volume]): Mount => ({
        kind: 'volume',
        volume,
        target: `${COMPANION_DATA}/${companionDataName(name, folder)}`,
      }),
    ),
  );
  if (mounts.length === 0) return null;
  const podman = { ...task.podman, facts: { ...task.podman.facts, user: ROOT_USER } };
  return startTemporary({ ...task, podman }, image, mounts, null);
}

/** The same for those volumes of these companions that are still there. */
export async function openRemainingData(task: PodmanTask, names: string[]) {
  const companions: CompanionRecords = {};
  const folders: Record<string, string[]> = {};
  for (const [name, companion] of Object.entries(environmentOf(task.session())?.companions ?? {})) {
    if (!names.includes(name)) continue;
    const volumes: Record<string, string> = {};
    // Mounting a volume that is lost would make an empty one in its place.
    for (const [folder, volume] of Object.entries(companion.volumes))
      if (await isOwnVolume(task.podman, volume)) volumes[folder] = volume;
    if (Object.keys(volumes).length === 0) continue;
    companions[name] = { ...companion, volumes };
    folders[name] = Object.keys(volumes);
  }
  if (Object.keys(companions).length === 0) return null;
  // The session's own image may have been freed.
  const reader = await openData(task, { companions, image: await ensureBaseImage(task.podman, task) });
  return reader && { ...reader, folders };
}
