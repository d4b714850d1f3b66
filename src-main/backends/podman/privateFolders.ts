import { lstat } from 'node:fs/promises';
import path from 'node:path';
import { nullIfMissing } from '../../common/errors.ts';
import { parentsOf } from '../../common/paths.ts';
import { inWorkspace } from '../../protocol/layout.ts';
import type { Podman } from './engine/engine.ts';
import type { Mount } from './engine/spec.ts';
import { volumePath } from './engine/volumes.ts';
import type { PrivateFolder } from './environment.ts';
import { environmentLost } from './environment.ts';
import { ensureFolder } from './mounts.ts';

/** Leaves out a folder whose package is gone, or lies behind a link that could lead the host anywhere. */
export async function mountable<Folder extends { path: string }>(
  root: string,
  folders: Folder[],
): Promise<Folder[]> {
  const look = (relativePath: string) => lstat(path.join(root, relativePath)).catch(nullIfMissing);
  const usable: Folder[] = [];
  for (const folder of folders) {
    const parents = await Promise.all(parentsOf(folder.path).map(look));
    if (parents.every((each) => each?.isDirectory()) && !(await look(folder.path))?.isFile())
      usable.push(folder);
  }
  return usable;
}

export async function privateMounts(
  podman: Podman,
  root: string,
  folders: PrivateFolder[],
): Promise<Mount[]> {
  const locate = async (volume: string) => {
    const found = await volumePath(podman, volume);
    if (found === null) throw environmentLost();
    return found;
  };
  return Promise.all(
    (await mountable(root, folders)).map(
      async ({ path: relativePath, upper: volume, sealed }): Promise<Mount> => {
        await ensureFolder(path.join(root, relativePath));
        const [target, upper] = [inWorkspace(relativePath), await locate(volume)];
        if (!sealed) return { kind: 'volume', volume, target };
        await locate(sealed.lower);
        return { kind: 'overlay', volume: sealed.lower, upper, work: await locate(sealed.work), target };
      },
    ),
  );
}
