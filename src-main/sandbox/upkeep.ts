import { ensureBaseImage } from '../engine/baseImage.ts';
import { imageId } from '../engine/images.ts';
import type { Work } from './context.ts';
import { gitMounts, mountable } from './environment.ts';
import { inWorkspace, workspaceMounts } from './mounts.ts';
import { startTemporary, type Temporary } from './temporary.ts';

/** A container with no network over the workspace of a sandbox that is down. */
export async function startUpkeep(work: Work): Promise<Temporary> {
  const { workspace, environment, settings } = work.session();
  const own = environment && (await imageId(work.podman, environment.image));
  const mounts = await workspaceMounts(work.podman, workspace, settings.copy, environment?.folders);
  // A frozen sandbox still has its overlays mounted, and they cannot be mounted twice.
  for (const { path } of await mountable(workspace.path, environment?.folders ?? []))
    mounts.push({ kind: 'cover', target: inWorkspace(path) });
  // Freeing a session's storage takes its git too.
  const usable = environment?.shared.some(({ name }) => name === environment.git) || !environment?.git;
  if (own && usable) return startTemporary(work, own, [...mounts, ...gitMounts(environment.git)], null);
  return startTemporary(work, await ensureBaseImage(work.podman, work), mounts, null);
}
