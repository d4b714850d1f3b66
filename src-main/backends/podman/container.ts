import { messageOf } from '../../common/errors.ts';
import { sha256 } from '../../common/hash.ts';
import { logged } from '../../common/log.ts';
import type { Session } from '../../model/session.ts';
import { companionContainers, removeCompanions } from './companionContainers.ts';
import {
  createContainer,
  inspectContainer,
  listContainers,
  removeContainer,
  stopContainer,
} from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import { commitContainer, imageId } from './engine/images.ts';
import { labelsFor, sandboxName } from './engine/labels.ts';
import type { Mount } from './engine/spec.ts';
import { environmentLost, gitMounts, type PodmanEnvironment, unpack } from './environment.ts';
import { guestSocketMounts, removeGuestSocket } from './guestSocket.ts';
import { workspaceMounts } from './mounts.ts';
import { removeNetworks, sessionNetwork, setNetwork, startInNetworkMode } from './network.ts';
import { privateMounts } from './privateFolders.ts';
import { IDLE_COMMAND } from './runtime.ts';
import type { PodmanTask } from './task.ts';

const MOUNTS_LABEL = 'dev.berth.mounts';
const IMAGE_LABEL = 'dev.berth.image';

/** Starts the session's container, making it first if need be. Gives its mounts. */
export async function startSandboxContainer(
  task: PodmanTask,
  environment: PodmanEnvironment,
): Promise<Mount[]> {
  const { podman, home } = task;
  const { id, workspace, settings, restoring } = task.session();
  const name = sandboxName(home, id);
  const wantedImage = (restoring && unpack(restoring.to.environment).recordedImage) ?? environment.image;
  const [inWorkspace, runtime, socket, network, found, hasImage] = await allOrFirstError([
    workspaceMounts(podman, workspace, settings.copy, environment.folders).then(async (shown) => [
      ...shown,
      ...(await privateMounts(podman, workspace.path, environment.folders)),
    ]),
    task.runtime.mounts(podman, task),
    guestSocketMounts(podman, id),
    sessionNetwork(task),
    inspectContainer(podman, name),
    imageId(podman, wantedImage),
  ]);
  const mounts = [...inWorkspace, ...runtime, ...socket, ...gitMounts(environment.git)];
  const hosts = Object.keys(settings.companions);
  const labels = {
    ...labelsFor(home, 'sandbox', id),
    [MOUNTS_LABEL]: sha256(JSON.stringify([mounts, hosts, environment.limits])),
    [IMAGE_LABEL]: environment.image,
  };

  if (found?.live) await stopContainer(podman, name);
  if (found) await removeCompanions(podman, companionContainers(podman, task.session()));
  const sameImage = found?.labels[IMAGE_LABEL] === environment.image;

  // Mounts, names, limits and the kind of network are fixed when a container is made. What was installed in it moves along.
  const startAnew = async () => {
    const image = sameImage ? await commitContainer(podman, name) : wantedImage;
    if (sameImage) task.claims.claim(id, [{ kind: 'image', name: image }]);
    else if (!hasImage) throw environmentLost();
    if (found) await removeContainer(podman, name);
    const { limits } = environment;
    await startInNetworkMode(task, network === null, async (first) => {
      await createContainer(podman, {
        name,
        image,
        command: IDLE_COMMAND,
        labels,
        mounts,
        network: first,
        hosts,
        limits,
      });
    });
  };
  if (
    !found ||
    !sameImage ||
    found.labels[MOUNTS_LABEL] !== labels[MOUNTS_LABEL] ||
    (found.networkless && network)
  ) {
    await startAnew();
  } else {
    await startInNetworkMode(task, found.networkless, async (first) => {
      if (first) await setNetwork(podman, found, first);
    }).catch((error) => {
      // A reboot can lower the host's limits to below those that the container was made with.
      if (!/rlimit/i.test(messageOf(error))) throw error;
      return startAnew();
    });
  }
  return mounts;
}

/** Like `Promise.all`, but nothing is still under way when it rejects. */
async function allOrFirstError<T extends readonly unknown[] | []>(tasks: T) {
  await Promise.allSettled(tasks);
  return Promise.all(tasks);
}

/** Stops a session's container, and then its companions, which by then have no clients to wait for. */
export async function stopContainers(podman: Podman, session: Session): Promise<void> {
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
    await stopContainers(podman, session).catch(logged(`Stopping ${name}`));
  await removeContainer(podman, name);
}

/** Removes every container of a session, and its network. */
export async function removeContainers(podman: Podman, session: Session): Promise<void> {
  await removeSandboxContainer(podman, session);
  for (const { name } of await listContainers(podman, session.id)) await removeContainer(podman, name);
  await removeNetworks(podman, session.id);
  await removeGuestSocket(podman.home, session.id);
}
