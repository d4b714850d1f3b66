import { BerthError } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { logged } from '../common/log.ts';
import { companionContainers, removeCompanions } from '../companions/containers.ts';
import {
  createContainer,
  inspectContainer,
  isLive,
  listContainers,
  type Mount,
  removeContainer,
  stopContainer,
} from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { commitContainer, imageId } from '../engine/images.ts';
import { labelsFor } from '../engine/labels.ts';
import type { Session } from '../sessions/session.ts';
import { sandboxName, type Work } from './context.ts';
import { type Environment, environmentLost, gitMounts, privateMounts } from './environment.ts';
import { hatchMounts, removeHatch } from './hatch.ts';
import { workspaceMounts } from './mounts.ts';
import { removeNetworks, sessionNetwork, startInNetworkMode } from './network.ts';
import { IDLE_COMMAND } from './runtime.ts';

const MOUNTS_LABEL = 'dev.berth.mounts';
const IMAGE_LABEL = 'dev.berth.image';

/** Starts the session's container, making it first if need be. Gives its mounts. */
export async function startSandboxContainer(work: Work, environment: Environment): Promise<Mount[]> {
  const { podman, home } = work;
  const { id, workspace, settings, restoring } = work.session();
  const name = sandboxName(home, id);
  const mounts = [
    ...(await workspaceMounts(podman, workspace, settings.copy)),
    ...(await privateMounts(podman, workspace.path, environment.folders)),
    ...(await work.runtime.mounts(podman, work)),
    ...(await hatchMounts(podman, id)),
    ...gitMounts(environment.git),
  ];
  const hosts = Object.keys(settings.companions);
  const labels = {
    ...labelsFor(home, 'sandbox', id),
    [MOUNTS_LABEL]: sha256(JSON.stringify([mounts, hosts, environment.limits])),
    [IMAGE_LABEL]: environment.image,
  };
  const network = await sessionNetwork(work);

  let found = await inspectContainer(podman, name);
  if (found && isLive(found)) await stopContainer(podman, name);
  if (found) await removeCompanions(podman, companionContainers(podman, work.session()));
  const sameImage = found?.labels[IMAGE_LABEL] === environment.image;
  if (
    !found ||
    !sameImage ||
    found.labels[MOUNTS_LABEL] !== labels[MOUNTS_LABEL] ||
    (found.networkless && network)
  ) {
    // Mounts, names, limits and the kind of network are fixed when a container is made. What was installed in it moves along.
    const image = sameImage
      ? await commitContainer(podman, name)
      : (restoring?.to.image ?? environment.image);
    if (sameImage) work.claims.claim(id, [{ kind: 'image', name: image }]);
    else if (!(await imageId(podman, image))) throw environmentLost();
    if (found) await removeContainer(podman, name);
    await createContainer(podman, {
      name,
      image,
      command: IDLE_COMMAND,
      labels,
      mounts,
      network,
      hosts,
      limits: environment.limits,
    });
    found = await inspectContainer(podman, name);
  }
  if (!found) throw new BerthError('conflict', 'The container was removed as it was being started.');
  await startInNetworkMode(work, found);
  return mounts;
}

/** Stops a session's container, and then its companions, which by then have no clients to wait for. */
export async function stopRun(podman: Podman, session: Session): Promise<void> {
  try {
    await stopContainer(podman, sandboxName(podman.home, session.id));
  } finally {
    await removeCompanions(podman, companionContainers(podman, session));
  }
}

/** Companions live in the container's network, so they have to go first. */
export async function removeSandboxContainer(podman: Podman, session: Session): Promise<void> {
  const name = sandboxName(podman.home, session.id);
  if (companionContainers(podman, session).length > 0)
    await stopRun(podman, session).catch(logged(`Stopping ${name}`));
  await removeContainer(podman, name);
}

/** Removes every container of a session, and its network. */
export async function removeContainers(podman: Podman, session: Session): Promise<void> {
  await removeSandboxContainer(podman, session);
  for (const { name } of await listContainers(podman, session.id)) await removeContainer(podman, name);
  await removeNetworks(podman, session.id);
  await removeHatch(podman.home, session.id);
}
