import { ensureBaseImage } from '../engine/baseImage.ts';
import { imageId } from '../engine/images.ts';
import type { Work } from './context.ts';
import { inWorkspace, workspaceMounts } from './mounts.ts';
import { startTemporary, type Temporary } from './temporary.ts';

/** A container with no network over the workspace of a sandbox that is down. */
export async function startUpkeep(work: Work): Promise<Temporary> {
  const { workspace, environment } = work.session();
  const own = environment && (await imageId(work.podman, environment.image));
  const mounts = await workspaceMounts(work.podman, workspace);
  // A frozen sandbox still has its overlays mounted, and they cannot be mounted twice.
  for (const { path } of environment?.folders ?? [])
    mounts.push({ kind: 'cover', target: inWorkspace(path) });
  return startTemporary(work, own ?? (await ensureBaseImage(work.podman, work)), mounts, null);
}
