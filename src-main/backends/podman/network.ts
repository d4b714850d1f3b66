import { logged } from '../../common/log.ts';
import { networkPolicy } from '../../model/networkPolicy.ts';
import type { Session } from '../../model/session.ts';
import { type ContainerDetails, controlContainer } from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import { labelsFor, sandboxName } from './engine/labels.ts';
import { attachNetwork, detachNetwork, ensureNetwork, removeNetwork } from './engine/networks.ts';
import type { PodmanTask } from './task.ts';

export const isConnected = (session: Session): boolean => networkPolicy(session).mode === 'online';

const deadNetwork = (container: string) => `${container}-start`;

/** The session's own bridge, made if need be; `null` in mode `none`. */
export async function sessionNetwork({ podman, home, session }: PodmanTask): Promise<string | null> {
  const { id } = session();
  if (!networkPolicy(session()).setupOnline) return null;
  await ensureNetwork(podman, sandboxName(home, id), 'isolated', labelsFor(home, 'sandbox', id));
  return sandboxName(home, id);
}

/** Leaves a container on this network alone, or on none. */
export async function setNetwork(
  podman: Podman,
  { name, networks }: ContainerDetails,
  wanted: string | null,
): Promise<void> {
  for (const network of networks) if (network !== wanted) await detachNetwork(podman, network, name);
  if (wanted && !networks.includes(wanted)) await attachNetwork(podman, wanted, name);
}

/**
 * Podman brings loopback up only along with a network. So an offline container is set up on a dead one, which needs no
 * firewall rules and is much quicker, and leaves it before anything runs. `place` makes the sandbox's container on the
 * network that it is given, or moves it there.
 */
export async function startInNetworkMode(
  task: PodmanTask,
  networkless: boolean,
  place: (network: string | null) => Promise<void>,
): Promise<void> {
  const { podman, home } = task;
  const name = sandboxName(home, task.session().id);
  const dead = !networkless && !isConnected(task.session()) ? deadNetwork(name) : null;
  if (dead) await ensureNetwork(podman, dead, 'dead', labelsFor(home, 'sandbox', task.session().id));
  await place(networkless ? null : (dead ?? name));
  await controlContainer(podman, name, 'init');
  // Asked again, since a timed connection may have ended meanwhile.
  if (!networkless && (dead || !isConnected(task.session()))) await detachNetwork(podman, dead ?? name, name);
  await Promise.all([
    controlContainer(podman, name, 'start'),
    dead && removeNetwork(podman, dead).catch(logged(`Removing ${dead}`)),
  ]);
}

export async function removeNetworks(podman: Podman, sessionId: string): Promise<void> {
  const name = sandboxName(podman.home, sessionId);
  for (const each of [name, deadNetwork(name)]) await removeNetwork(podman, each);
}
