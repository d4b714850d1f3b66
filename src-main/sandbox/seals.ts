import { Queue } from '../common/queue.ts';
import { imageId } from '../engine/images.ts';
import { volumePath } from '../engine/volumes.ts';
import type { Seal } from '../store/claims.ts';
import type { Work } from './context.ts';

/** Sessions that need the same seal at the same time make it once. */
const sealing = new Queue();

/** Claims a seal for the session. Gives whether all its parts are still in Podman. */
export async function claimSeal({ podman, claims, session }: Work, { resources }: Seal): Promise<boolean> {
  claims.claim(session().id, resources);
  const found = await Promise.all(
    resources.map(({ kind, name }) => (kind === 'image' ? imageId : volumePath)(podman, name)),
  );
  return found.every(Boolean);
}

/** The seal with this key, claimed by the session. It is made if there is none. */
export function sharedSeal(work: Work, key: string, make: () => Promise<Seal>) {
  if (sealing.pending(key)) work.step("Waiting for another session's setup");
  const find = async () => {
    const found = work.claims.sealOf(key);
    if (found && (await claimSeal(work, found))) return { seal: found, reused: true };
    const seal = await make();
    work.claims.seal(key, seal);
    return { seal, reused: false };
  };
  return sealing.run(find, key, work.signal);
}
