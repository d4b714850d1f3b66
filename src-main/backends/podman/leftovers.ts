import type { ClaimStore } from '../../store/claims.ts';
import type { SessionStore } from '../../store/sessions.ts';
import { listContainers, removeContainer } from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import { ROLE_LABEL, SESSION_LABEL } from './engine/labels.ts';
import { removeNetworks } from './network.ts';
import { removeResources, unclaimedResources } from './reconcile.ts';

/** Removes what no session claims. No workspace is touched. */
export async function removeLeftovers(
  podman: Podman,
  sessions: SessionStore,
  claims: ClaimStore,
): Promise<void> {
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
}
