import { messageOf } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { logged } from '../common/log.ts';
import { companionContainers, removeCompanions } from '../companions/containers.ts';
import {
  createContainer,
  inspectContainer,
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
import { removeNetworks, sessionNetwork, setNetwork, startInNetworkMode } from './network.ts';
import { IDLE_COMMAND } from './runtime.ts';

const MOUNTS_LABEL = 'dev.berth.mounts';
const IMAGE_LABEL = 'dev.berth.image';

/** Starts the session's container, making it first if need be. Gives its mounts. */
export async function startSandboxContainer(work: Work, environment: Environment): Promise<Mount[]> {
  const { podman, home } = work;
  const { id, workspace, settings, restoring } = work.session();
  const name = sandboxName(home, id);
  const wantedImage = restoring?.to.image ?? environment.image;
  const [inWorkspace, runtime, hatch, network, found, hasImage] = await allOrFirstError([
    workspaceMounts(podman, workspace, settings.copy, environment.folders).then(async (shown) => [
      ...shown,
      ...(await privateMounts(podman, workspace.path, environment.folders)),
    ]),
    work.runtime.mounts(podman, work),
    hatchMounts(podman, id),
    sessionNetwork(work),
    inspectContainer(podman, name),
    imageId(podman, wantedImage),
  ]);
  const mounts = [...inWorkspace, ...runtime, ...hatch, ...gitMounts(environment.git)];
  const hosts = Object.keys(settings.companions);
  const labels = {
    ...labelsFor(home, 'sandbox', id),
    [MOUNTS_LABEL]: sha256(JSON.stringify([mounts, hosts, environment.limits])),
    [IMAGE_LABEL]: environment.image,
  };

  if (found?.live) await stopContainer(podman, name);
  if (found) await removeCompanions(podman, companionContainers(podman, work.session()));
  const sameImage = found?.labels[IMAGE_LABEL] === environment.image;

  // Mounts, names, limits and the kind of network are fixed when a container is made. What was installed in it moves along.
  const startAnew = async () => {
    const image = sameImage ? await commitContainer(podman, name) : wantedImage;
    if (sameImage) work.claims.claim(id, [{ kind: 'image', name: image }]);
    else if (!hasImage) throw environmentLost();
    if (found) await removeContainer(podman, name);
    const { limits } = environment;
    await startInNetworkMode(work, network === null, async (first) => {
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
    await startInNetworkMode(work, found.networkless, async (first) => {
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
