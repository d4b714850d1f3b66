import { randomId } from '../../common/hash.ts';
import type { Resource } from '../../model/seal.ts';
import { labelsFor } from './engine/labels.ts';
import { createVolume } from './engine/volumes.ts';
import type { PodmanTask } from './task.ts';

/** Makes a volume that the session claims, and adds it to `resources`. `owner` is the sandbox's user unless given. */
export async function newVolume(
  { podman, home, claims, session }: PodmanTask,
  resources: Resource[],
  owner = podman.facts.user,
): Promise<string> {
  const volume: Resource = { kind: 'volume', name: `berth-${home.id}-${randomId(6)}` };
  claims.claim(session().id, [volume]);
  resources.push(volume);
  await createVolume(podman, volume.name, labelsFor(home, 'environment', session().id), owner);
  return volume.name;
}
