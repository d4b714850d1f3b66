import { logged } from '../../../common/log.ts';
import { Queue } from '../../../common/queue.ts';
import { nullIfGone, refused, retryListing } from './client.ts';
import type { Podman } from './engine.ts';
import { createHolder, listHolders, removeHolder } from './holder.ts';
import { type Labels, ownedBy, ROLE_LABEL } from './labels.ts';

export async function createVolume(
  { docker, facts }: Podman,
  name: string,
  labels: Labels,
  { uid, gid } = facts.user,
): Promise<void> {
  const DriverOpts = uid === 0 ? undefined : { o: `uid=${uid},gid=${gid}` };
  await docker.createVolume({ Name: name, Labels: labels, DriverOpts }).catch(refused);
}

/** Where a volume lies on the engine's machine, or `null` if it is gone. */
export async function volumePath({ docker }: Podman, name: string): Promise<string | null> {
  const volume = await docker.getVolume(name).inspect().catch(nullIfGone);
  return volume?.Mountpoint ?? null;
}

export async function listVolumes({ docker, home }: Podman): Promise<{ name: string; labels: Labels }[]> {
  const { Volumes } = await retryListing(() => docker.listVolumes({ filters: ownedBy(home) }));
  return Volumes.map((volume) => ({ name: volume.Name, labels: volume.Labels }));
}

/** Mounting a volume that is gone makes an empty one of that name, which has no labels. */
export async function isOwnVolume({ docker }: Podman, name: string): Promise<boolean> {
  const volume = await docker.getVolume(name).inspect().catch(nullIfGone);
  return Boolean(volume?.Labels?.[ROLE_LABEL]);
}

/** A holder must not be made with a volume that is being removed. */
const holding = new Queue();

async function replaceHolder(podman: Podman, without: string[]): Promise<void> {
  const [volumes, holders] = await Promise.all([listVolumes(podman), listHolders(podman)]);
  const wanted = volumes
    .filter(({ name, labels }) => labels[ROLE_LABEL] !== 'runtime' && !without.includes(name))
    .map(({ name }) => name)
    .sort();
  const current = wanted.length > 0 && holders.find((holder) => holder.volumes.join() === wanted.join());
  try {
    if (wanted.length > 0 && !current) await createHolder(podman, wanted);
  } catch (error) {
    // On a full disk, making room matters more.
    if (without.length === 0) throw error;
  }
  for (const holder of holders) if (holder !== current) await removeHolder(podman, holder);
}

/** Runs a job with the names of this data folder's volumes, none of which is removed meanwhile. */
export const withVolumes = <T>(podman: Podman, job: (names: string[]) => Promise<T>): Promise<T> =>
  holding.run(async () => job((await listVolumes(podman)).map(({ name }) => name)));

/** Keeps a prune from taking any of this data folder's volumes. */
export const holdVolumes = (podman: Podman): Promise<void> => holding.run(() => replaceHolder(podman, []));

/** Removes as many as it can, and logs the others. */
export async function removeVolumes(podman: Podman, names: string[]): Promise<void> {
  if (names.length === 0) return;
  await holding.run(async () => {
    await replaceHolder(podman, names).catch(logged('Letting go of volumes'));
    for (const name of names) await deleteVolume(podman, name).catch(logged(`Removing the volume ${name}`));
  });
}

/** Unlike `removeVolumes`, this leaves the holder to the Berth that runs. */
export async function deleteVolume(podman: Podman, name: string): Promise<void> {
  const remove = () => podman.docker.getVolume(name).remove().catch(nullIfGone);
  await remove().catch(async (error) => {
    // The data folder may have had another holder before it was moved.
    const holders = await listHolders(podman, name);
    if (holders.length === 0) throw error;
    for (const holder of holders) await removeHolder(podman, holder);
    await remove();
  });
}
