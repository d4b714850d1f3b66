import { bareId, EngineRefusal, refused } from './client.ts';
import type { Podman } from './engine.ts';
import { volumeWithExactTime } from './libpod.ts';

/** The image under a container, and when its writable layer began, by the engine's clock. */
export async function containerLayer({ docker }: Podman, name: string) {
  const found = await docker.getContainer(name).inspect().catch(refused);
  return { image: bareId(found.Image), since: Date.parse(found.Created) };
}

export async function volumeCreated({ endpoint }: Podman, name: string): Promise<number> {
  const found = await volumeWithExactTime(endpoint, name);
  if (!found) throw new EngineRefusal(404, `no such volume ${name}`);
  return found.time;
}
