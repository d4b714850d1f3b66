import { logged } from '../common/log.ts';
import { removeCompanions } from '../companions/containers.ts';
import {
  type Container,
  isLive,
  listContainers,
  removeContainer,
  stopContainer,
} from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { listImages, removeImage } from '../engine/images.ts';
import { ROLE_LABEL, SESSION_LABEL } from '../engine/labels.ts';
import { listNetworks, removeNetwork } from '../engine/networks.ts';
import { listVolumes, removeVolume } from '../engine/volumes.ts';
import type { ClaimStore, Resource } from '../store/claims.ts';
import type { Shared } from './context.ts';

/** What cannot be removed now is no longer claimed, so the next start tries again. */
export async function removeResources(podman: Podman, resources: Resource[]): Promise<void> {
  for (const { kind, name } of resources) {
    await (kind === 'image' ? removeImage : removeVolume)(podman, name).catch(
      logged(`Removing the ${kind} ${name}`),
    );
  }
}

/** The images and volumes with this data folder's label that no session claims. */
export async function unclaimedResources(podman: Podman, claims: ClaimStore): Promise<Resource[]> {
  const [images, volumes] = await Promise.all([listImages(podman), listVolumes(podman)]);
  return [
    ...images.map(({ id }): Resource => ({ kind: 'image', name: id })),
    ...volumes
      .filter(({ labels }) => labels[ROLE_LABEL] !== 'runtime')
      .map(({ name }): Resource => ({ kind: 'volume', name })),
  ].filter((resource) => !claims.isClaimed(resource));
}

/**
 * Makes Podman agree with the database, before any sandbox is started. It looks only at what
 * carries this data folder's label.
 */
export async function reconcile(podman: Podman, { sessions, claims, runtime }: Shared): Promise<void> {
  const [containers, volumes, networks, unclaimed] = await Promise.all([
    listContainers(podman),
    listVolumes(podman),
    listNetworks(podman),
    unclaimedResources(podman, claims),
  ]);
  // A container cannot be removed before the companions in its network.
  const isCompanion = ({ labels }: Container) => labels[ROLE_LABEL] === 'companion';
  const companions = containers.filter(isCompanion).map(({ name }) => name);
  await removeCompanions(podman, companions).catch(logged('Removing companions'));
  await Promise.all(
    containers
      .filter((each) => !isCompanion(each))
      .map(async (container) => {
        const { name, labels } = container;
        const wanted = labels[ROLE_LABEL] === 'sandbox' && sessions.isStored(labels[SESSION_LABEL] ?? '');
        if (!wanted) await removeContainer(podman, name).catch(logged(`Removing ${name}`));
        else if (isLive(container)) await stopContainer(podman, name);
      }),
  );
  const halfCopied = volumes.filter(
    ({ name, labels }) => labels[ROLE_LABEL] === 'runtime' && name !== runtime.volume,
  );
  await removeResources(podman, [
    ...unclaimed,
    ...halfCopied.map(({ name }): Resource => ({ kind: 'volume', name })),
  ]);
  for (const { name, labels } of networks) {
    if (!sessions.isStored(labels[SESSION_LABEL] ?? ''))
      await removeNetwork(podman, name).catch(logged(`Removing ${name}`));
  }
}
