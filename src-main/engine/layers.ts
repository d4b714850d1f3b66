import { libpod } from './client.ts';
import type { Podman } from './engine.ts';

/** The image under a container, and when its writable layer began, by the engine's clock. */
export async function containerLayer({ docker }: Podman, name: string) {
  const found = await libpod<{ Image: string; Created: string }>(docker, 'GET', `/containers/${name}/json`);
  return { image: found.Image, since: Date.parse(found.Created) };
}

export async function volumeCreated({ docker }: Podman, name: string): Promise<number> {
  return Date.parse((await libpod<{ CreatedAt: string }>(docker, 'GET', `/volumes/${name}/json`)).CreatedAt);
}
