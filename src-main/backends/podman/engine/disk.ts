import { BASE_IMAGE } from './baseImage.ts';
import { bareId, nullIfGone, retryListing } from './client.ts';
import type { Podman } from './engine.ts';
import { imageId } from './images.ts';
import { ownedBy } from './labels.ts';
import { outputOf } from './oneShot.ts';
import type { Mount } from './spec.ts';
import { withVolumes } from './volumes.ts';

type Sizes = [name: string, bytes: number][];

export async function imageBytes({ docker }: Podman, id: string): Promise<number> {
  return (await docker.getImage(id).inspect().catch(nullIfGone))?.Size ?? 0;
}

/** What each adds to the image that it was made from. */
async function imageSizes(podman: Podman): Promise<Sizes> {
  const images = await retryListing(() => podman.docker.listImages({ filters: ownedBy(podman.home) }));
  const sizes: Sizes = [];
  for (const { Id, ParentId, Size } of images)
    sizes.push([bareId(Id), Size - (ParentId ? await imageBytes(podman, bareId(ParentId)) : 0)]);
  return sizes;
}

async function containerSizes({ docker, home }: Podman): Promise<Sizes> {
  const found = await retryListing<{ Names: string[]; SizeRw?: number }[]>(() =>
    docker.listContainers({ all: true, size: true, filters: ownedBy(home) }),
  );
  return found.map(({ Names: [name = ''], SizeRw = 0 }) => [name.replace(/^\//, ''), SizeRw]);
}

/** The volumes may lie in a machine, so a container measures them. Without the default image there are none. */
async function volumeSizes(podman: Podman): Promise<Sizes> {
  const image = await imageId(podman, BASE_IMAGE);
  return withVolumes(podman, async (names) => {
    if (!image || names.length === 0) return [];
    const mounts = names.map(
      (volume): Mount => ({ kind: 'volume', volume, target: `/volumes/${volume}`, readOnly: true }),
    );
    // du fails for a file that goes while it counts, and still prints its sums.
    const command = ['sh', '-c', 'cd /volumes && du --summarize --bytes -- * 2>/dev/null; true'];
    // A companion's files belong to its own user.
    const asRoot = { ...podman, facts: { ...podman.facts, user: { uid: 0, gid: 0 } } };
    const output = await outputOf(asRoot, { image, command, mounts });
    return Array.from(output.matchAll(/(\d+)\t(\S+)/g), ([, bytes, name = '']) => [name, Number(bytes)]);
  });
}

/**
 * Bytes by image id, container name and volume name, for this data folder. Podman's own `df` walks everything on the
 * engine, and fails whole when anybody's container is removed meanwhile.
 */
export async function diskUse(podman: Podman): Promise<Map<string, number>> {
  const [images, containers] = await Promise.all([imageSizes(podman), containerSizes(podman)]);
  return new Map([...images, ...containers, ...(await volumeSizes(podman))]);
}
