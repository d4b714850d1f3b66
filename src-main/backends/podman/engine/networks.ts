import { messageOf } from '../../../common/errors.ts';
import { nullIfGone, refused } from './client.ts';
import type { Podman } from './engine.ts';
import { type Labels, ownedBy } from './labels.ts';
import { type BridgeKind, ensureBridge, networksWith } from './libpod.ts';

export const ensureNetwork = ({ endpoint }: Podman, name: string, kind: BridgeKind, labels: Labels) =>
  ensureBridge(endpoint, name, kind, labels);

export async function attachNetwork({ docker }: Podman, name: string, container: string): Promise<void> {
  await docker.getNetwork(name).connect({ Container: container }).catch(refused);
}

export async function detachNetwork({ docker }: Podman, name: string, container: string): Promise<void> {
  try {
    await docker.getNetwork(name).disconnect({ Container: container, Force: true });
  } catch (error) {
    // For a container on no network, Podman 5 still reports the default one.
    if (!messageOf(error).includes('is not connected to network')) refused(error);
  }
}

export const listNetworks = ({ endpoint, home }: Podman) => networksWith(endpoint, ownedBy(home));

export async function removeNetwork({ docker }: Podman, name: string): Promise<void> {
  await docker.getNetwork(name).remove().catch(nullIfGone);
}
