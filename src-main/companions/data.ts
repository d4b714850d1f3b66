import path from 'node:path';
import { declaredVolumes } from '../engine/companions.ts';
import { imageId, pullImage } from '../engine/images.ts';
import { isOwnVolume } from '../engine/volumes.ts';
import type { Work } from '../sandbox/context.ts';
import type { Environment } from '../sandbox/environment.ts';
import { newVolume } from '../sandbox/volumes.ts';
import type { Resource } from '../store/claims.ts';

type Records = Environment['companions'];

/** Podman hands a new volume to the user of the first container that mounts it. */
const ROOT = { uid: 0, gid: 0 };

/** The companions of the settings that had a data volume which is no longer in Podman. */
export async function companionsThatLostData({ podman, session }: Work, records: Records): Promise<string[]> {
  const lost: string[] = [];
  for (const [name, { volumes }] of Object.entries(records)) {
    if (!Object.hasOwn(session().settings.companions, name)) continue;
    const there = await Promise.all(Object.values(volumes).map((volume) => isOwnVolume(podman, volume)));
    if (there.includes(false)) lost.push(name);
  }
  return lost;
}

export const dataLost = (names: string[]): string =>
  `The data of ${names.join(' and ')} was removed from Podman`;

/**
 * Gives each companion of the settings its image and data volumes, adding new ones to `resources`.
 * The data of one that is no longer named stays until the session is deleted.
 */
export async function ensureCompanions(work: Work, before: Records, resources: Resource[]): Promise<Records> {
  const records = { ...before };
  for (const [name, { image: named, data = [] }] of Object.entries(work.session().settings.companions)) {
    const known = Object.hasOwn(before, name) ? before[name] : undefined;
    // A tag can move on to a version that cannot read the data, so the image first used stays.
    let image =
      (known?.named === named && (await imageId(work.podman, known.image))) ||
      (await imageId(work.podman, named));
    if (!image) {
      work.step(`Pulling ${named}`);
      image = await pullImage(work.podman, named, work);
    }
    const volumes: Record<string, string> = {};
    for (const [folder, volume] of Object.entries(known?.volumes ?? {}))
      if (await isOwnVolume(work.podman, volume)) volumes[folder] = volume;
    for (const folder of [...((await declaredVolumes(work.podman, image)) ?? []), ...data])
      volumes[path.posix.resolve('/', folder)] ??= await newVolume(work, resources, ROOT);
    records[name] = { named, image, volumes };
  }
  return records;
}
