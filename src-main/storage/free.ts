import type { Foundation } from '../foundation.ts';
import { removeResources, unclaimedResources } from '../sandbox/reconcile.ts';
import { isPutAway } from './measure.ts';

/** Frees the sandboxes of sessions that are put away, and anything left over. No workspace is touched. */
export async function freeStorage({ sessions, sandboxes, claims, changes }: Foundation): Promise<void> {
  for (const { id } of sessions.all().filter(isPutAway)) await sandboxes.of(id).shed();
  const podman = await sandboxes.podman();
  const leftovers = await unclaimedResources(podman, claims);
  // An image is claimed only once it is made, so one that is in the making looks left over.
  const making = sessions.all().some(({ state }) => state.kind === 'preparing');
  await removeResources(
    podman,
    leftovers.filter((each) => !claims.isClaimed(each) && !(making && each.kind === 'image')),
  );
  changes.announce('storage');
}
