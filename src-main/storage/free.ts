import { listContainers, removeContainer } from '../engine/containers.ts';
import { ROLE_LABEL, SESSION_LABEL } from '../engine/labels.ts';
import type { Foundation } from '../foundation.ts';
import { removeNetworks } from '../sandbox/network.ts';
import { removeResources, unclaimedResources } from '../sandbox/reconcile.ts';
import { isPutAway } from './measure.ts';

/** Frees the sandboxes of sessions that are put away, and anything left over. No workspace is touched. */
export async function freeStorage({ sessions, sandboxes, claims, changes }: Foundation): Promise<void> {
  for (const { id } of sessions.all().filter(isPutAway)) await sandboxes.of(id).shed();
  const podman = await sandboxes.podman();
  // Those of an earlier data folder at this path, which reconciling spares.
  for (const { name, labels } of await listContainers(podman)) {
    const id = labels[SESSION_LABEL] ?? '';
    if (labels[ROLE_LABEL] !== 'sandbox' || sessions.isStored(id)) continue;
    await removeContainer(podman, name);
    await removeNetworks(podman, id);
  }
  const leftovers = await unclaimedResources(podman, claims);
  // An image is claimed only once it is made, so one that is in the making looks left over.
  const making = sessions.all().some(({ state }) => state.kind === 'preparing');
  await removeResources(
    podman,
    leftovers.filter((each) => !claims.isClaimed(each) && !(making && each.kind === 'image')),
  );
  changes.announce('storage');
}
