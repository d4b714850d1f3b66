import { logged } from '../../common/log.ts';
import type { Resource } from '../../model/seal.ts';
import type { ClaimStore } from '../../store/claims.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { removeCompanions } from './companionContainers.ts';
import { type Container, listContainers, removeContainer, stopContainer } from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import { listImages, removeImage } from './engine/images.ts';
import { ROLE_LABEL, SESSION_LABEL } from './engine/labels.ts';
import { listNetworks, removeNetwork } from './engine/networks.ts';
import { listVolumes, removeVolumes } from './engine/volumes.ts';
import type { Runtime } from './runtime.ts';

/** What cannot be removed now is no longer claimed, so the next start tries again. */
export async function removeResources(podman: Podman, resources: Resource[]): Promise<void> {
  const names = (kind: Resource['kind']) =>
    resources.filter((each) => each.kind === kind).map(({ name }) => name);
  for (const name of names('image'))
    await removeImage(podman, name).catch(logged(`Removing the image ${name}`));
  await removeVolumes(podman, names('volume'));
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

interface Wanted {
  /** Whether a session's sandbox container and network stay. */
  session(id: string): boolean;
  resource(resource: Resource): boolean;
  /** What stays whatever it is, by name. */
  spared: Set<string>;
}

/**
 * Makes Podman agree with the database, before any sandbox is started. It looks only at what
 * carries this data folder's label.
 */
export function reconcile(
  podman: Podman,
  { sessions, claims, runtime }: { sessions: SessionStore; claims: ClaimStore; runtime: Runtime },
  spared: Set<string>,
): Promise<void> {
  return removeUnwanted(podman, {
    session: (id) => sessions.isStored(id),
    resource: (resource) => claims.isClaimed(resource) || resource.name === runtime.volume,
    spared,
  });
}

/** Removes all that carries the label of `podman.home`. */
export const removeEverything = (podman: Podman): Promise<void> =>
  removeUnwanted(podman, { session: () => false, resource: () => false, spared: new Set() });

async function removeUnwanted(podman: Podman, wanted: Wanted): Promise<void> {
  const own = <Each extends { name: string }>(all: Each[]) =>
    all.filter(({ name }) => !wanted.spared.has(name));
  const [containers, volumes, networks, images] = await Promise.all([
    listContainers(podman).then(own),
    listVolumes(podman),
    listNetworks(podman).then(own),
    listImages(podman),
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
        const stays = labels[ROLE_LABEL] === 'sandbox' && wanted.session(labels[SESSION_LABEL] ?? '');
        if (!stays) await removeContainer(podman, name).catch(logged(`Removing ${name}`));
        else if (container.status !== 'exited') await stopContainer(podman, name);
      }),
  );
  const resources = [
    ...images.map(({ id }): Resource => ({ kind: 'image', name: id })),
    ...volumes.map(({ name }): Resource => ({ kind: 'volume', name })),
  ];
  await removeResources(
    podman,
    own(resources).filter((each) => !wanted.resource(each)),
  );
  for (const { name, labels } of networks) {
    if (!wanted.session(labels[SESSION_LABEL] ?? ''))
      await removeNetwork(podman, name).catch(logged(`Removing ${name}`));
  }
}
