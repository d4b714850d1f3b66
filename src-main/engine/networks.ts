import { messageOf } from '../common/errors.ts';
import { libpod, nullIfGone } from './client.ts';
import type { Podman } from './engine.ts';
import { type Labels, ownedBy } from './labels.ts';

/** A bridge whose containers cannot reach those of any other such bridge. */
export async function ensureNetwork({ docker }: Podman, name: string, labels: Labels): Promise<void> {
  if ((await libpod(docker, 'GET', `/networks/${name}/exists`).catch(nullIfGone)) !== null) return;
  const body = { name, labels, driver: 'bridge', dns_enabled: false, options: { isolate: 'true' } };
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
