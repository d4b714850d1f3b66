import { randomId } from '../common/hash.ts';
import { libpod, nullIfGone } from './client.ts';
import type { Podman } from './engine.ts';
import type { Labels } from './labels.ts';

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
export async function listHolders({ docker, home }: Podman, volume?: string): Promise<Holder[]> {
  const filters = JSON.stringify({ label: [volume ? HOLDER_LABEL : `${HOLDER_LABEL}=${home.id}`] });
  const pods = await libpod<{ Name: string; Labels: Labels; Containers: unknown[] | null }[] | null>(
    docker,
    'GET',
    '/pods/json',
    { query: { filters } },
  );
  return (pods ?? [])
    .map(({ Name, Labels, Containers }) => ({
      pod: Name,
      volumes: Containers?.length ? (Labels[VOLUMES_LABEL] ?? '').split(' ') : [],
    }))
    .filter(({ volumes }) => !volume || volumes.includes(volume));
}

/** The volumes have to exist, or Podman makes empty ones. */
export async function createHolder(podman: Podman, volumes: string[]): Promise<void> {
  const { docker, home } = podman;
  const pod = `berth-${home.id}-volumes-${randomId()}`;
  const labels = { [HOLDER_LABEL]: home.id };
  await libpod(docker, 'POST', '/pods/create', {
    body: {
      name: pod,
      no_infra: true,
      share_parent: false,
      labels: { ...labels, [VOLUMES_LABEL]: volumes.join(' ') },
    },
  });
  await libpod(docker, 'POST', '/containers/create', {
    body: {
      name: `${pod}-holder`,
      pod,
      labels,
      // It has no image to keep from being removed, and nothing that could run.
      rootfs: '/dev/null',
      command: ['none'],
      netns: { nsmode: 'none' },
      volumes: volumes.map((Name) => ({ Name, Dest: `/${Name}`, Options: ['ro'] })),
    },
  }).catch(async (error) => {
    await removeHolder(podman, { pod, volumes });
    throw error;
  });
}

export async function removeHolder({ docker }: Podman, { pod }: Holder): Promise<void> {
  await libpod(docker, 'DELETE', `/pods/${pod}`, { query: { force: true } }).catch(nullIfGone);
}
