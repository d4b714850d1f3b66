import { libpod, nullIfGone } from './client.ts';
import type { Podman } from './engine.ts';
import { type Labels, ownedBy } from './labels.ts';

interface Volume {
  Name: string;
  Mountpoint: string;
  Labels: Labels;
}

export async function createVolume(
  { docker, facts }: Podman,
  name: string,
  labels: Labels,
  { uid, gid } = facts.user,
): Promise<void> {
  const Options = uid === 0 ? {} : { o: `uid=${uid},gid=${gid}` };
  await libpod(docker, 'POST', '/volumes/create', { body: { Name: name, Label: labels, Options } });
}

/** Where a volume lies on the engine's machine, or `null` if it is gone. */
export async function volumePath({ docker }: Podman, name: string): Promise<string | null> {
  const volume = await libpod<Volume>(docker, 'GET', `/volumes/${name}/json`).catch(nullIfGone);
  return volume?.Mountpoint ?? null;
}

export async function listVolumes({ docker, home }: Podman): Promise<{ name: string; labels: Labels }[]> {
  const volumes = await libpod<Volume[]>(docker, 'GET', '/volumes/json', { query: ownedBy(home) });
  return volumes.map((volume) => ({ name: volume.Name, labels: volume.Labels }));
}

export async function removeVolume({ docker }: Podman, name: string): Promise<void> {
  await libpod(docker, 'DELETE', `/volumes/${name}`).catch(nullIfGone);
}
