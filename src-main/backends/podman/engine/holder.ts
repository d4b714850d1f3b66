import { randomId } from '../../../common/hash.ts';
import { retryListing } from './client.ts';
import type { Podman } from './engine.ts';
import { createInertContainer, createPod, listPods, removePod } from './libpod.ts';

/**
 * A prune takes every volume that no container names, which includes an overlay's upper folder and the data of a
 * stopped companion. So a holder names them all: a container that is never started. It is in a pod, because
 * `container prune` skips those in pods, and `system prune` takes only pods that have run.
 */
const HOLDER_LABEL = 'dev.berth.holder';
/** Their names, so that an unchanged set costs one request. */
const VOLUMES_LABEL = 'dev.berth.holder.volumes';

interface Holder {
  pod: string;
  volumes: string[];
}

/** This data folder's holders or, given a volume, those of any data folder that name it. */
export async function listHolders({ endpoint, home }: Podman, volume?: string): Promise<Holder[]> {
  const pods = await retryListing(() =>
    listPods(endpoint, { label: [volume ? HOLDER_LABEL : `${HOLDER_LABEL}=${home.id}`] }),
  );
  return pods
    .map(({ Name, Labels, Containers }) => ({
      pod: Name,
      volumes: Containers?.length ? (Labels[VOLUMES_LABEL] ?? '').split(' ') : [],
    }))
    .filter(({ volumes }) => !volume || volumes.includes(volume));
}

/** The volumes have to exist, or Podman makes empty ones. */
export async function createHolder(podman: Podman, volumes: string[]): Promise<void> {
  const { endpoint, home } = podman;
  const pod = `berth-${home.id}-volumes-${randomId()}`;
  const labels = { [HOLDER_LABEL]: home.id };
  await createPod(endpoint, pod, { ...labels, [VOLUMES_LABEL]: volumes.join(' ') });
  await createInertContainer(endpoint, pod, labels, volumes).catch(async (error) => {
    await removeHolder(podman, { pod, volumes });
    throw error;
  });
}

export const removeHolder = ({ endpoint }: Podman, { pod }: Holder): Promise<void> =>
  removePod(endpoint, pod);
