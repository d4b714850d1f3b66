import { logged } from '../common/log.ts';
import { type ContainerDetails, controlContainer } from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { labelsFor } from '../engine/labels.ts';
import { attachNetwork, detachNetwork, ensureNetwork, removeNetwork } from '../engine/networks.ts';
import { isConnected } from '../sessions/session.ts';
import { sandboxName, type Work } from './context.ts';

const deadNetwork = (container: string) => `${container}-start`;

/** The session's own bridge, made if need be; `null` in mode `none`. */
export async function sessionNetwork({ podman, home, session }: Work): Promise<string | null> {
  const { id, settings } = session();
  if (settings.network === 'none') return null;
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
  work: Work,
  networkless: boolean,
  place: (network: string | null) => Promise<void>,
): Promise<void> {
  const { podman, home } = work;
  const name = sandboxName(home, work.session().id);
  const dead = !networkless && !isConnected(work.session()) ? deadNetwork(name) : null;
  if (dead) await ensureNetwork(podman, dead, 'dead', labelsFor(home, 'sandbox', work.session().id));
  await place(networkless ? null : (dead ?? name));
  await controlContainer(podman, name, 'init');
  // Asked again, since a timed connection may have ended meanwhile.
  if (!networkless && (dead || !isConnected(work.session()))) await detachNetwork(podman, dead ?? name, name);
  await Promise.all([
    controlContainer(podman, name, 'start'),
    dead && removeNetwork(podman, dead).catch(logged(`Removing ${dead}`)),
  ]);
}

export async function removeNetworks(podman: Podman, sessionId: string): Promise<void> {
  const name = sandboxName(podman.home, sessionId);
  for (const each of [name, deadNetwork(name)]) await removeNetwork(podman, each);
}
