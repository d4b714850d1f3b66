import { messageOf } from '../common/errors.ts';
import { libpod, nullIfGone } from './client.ts';
import type { Podman } from './engine.ts';
import { type Labels, ownedBy } from './labels.ts';

const KINDS = {
  /** Its containers cannot reach those of any other such bridge. */
  isolated: { options: { isolate: 'true' } },
  /** It gives no address and no route. */
  dead: { internal: true, ipam_options: { driver: 'none' } },
};

export async function ensureNetwork(
  { docker }: Podman,
  name: string,
  kind: keyof typeof KINDS,
  labels: Labels,
): Promise<void> {
  if ((await libpod(docker, 'GET', `/networks/${name}/exists`).catch(nullIfGone)) !== null) return;
  const body = { name, labels, driver: 'bridge', dns_enabled: false, ...KINDS[kind] };
  await libpod(docker, 'POST', '/networks/create', { body });
}

export async function attachNetwork({ docker }: Podman, name: string, container: string): Promise<void> {
  await libpod(docker, 'POST', `/networks/${name}/connect`, { body: { container } });
}

export async function detachNetwork({ docker }: Podman, name: string, container: string): Promise<void> {
  await libpod(docker, 'POST', `/networks/${name}/disconnect`, {
    body: { Container: container, Force: true },
  }).catch((error) => {
    // For a container on no network, Podman 5 still reports the default one.
    if (!messageOf(error).includes('is not connected to network')) throw error;
  });
}

export function listNetworks({ docker, home }: Podman): Promise<{ name: string; labels: Labels }[]> {
  return libpod(docker, 'GET', '/networks/json', { query: ownedBy(home) });
}

export async function removeNetwork({ docker }: Podman, name: string): Promise<void> {
  await libpod(docker, 'DELETE', `/networks/${name}`).catch(nullIfGone);
}
