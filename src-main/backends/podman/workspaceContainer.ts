import { inWorkspace } from '../../protocol/layout.ts';
import { ensureBaseImage } from './engine/baseImage.ts';
import { imageId } from './engine/images.ts';
import type { PodmanEnvironment } from './environment.ts';
import { environmentOf, gitMounts } from './environment.ts';
import { workspaceMounts } from './mounts.ts';
import { mountable } from './privateFolders.ts';
import type { PodmanTask } from './task.ts';
import { startTemporary, type Temporary } from './temporary.ts';

/** A container with no network over the workspace of a sandbox that is down. */
export async function startWorkspaceContainer(task: PodmanTask): Promise<Temporary> {
  const { workspace, settings } = task.session();
  const environment = environmentOf(task.session());
  const own = environment && (await imageId(task.podman, environment.image));
  const mounts = await workspaceMounts(task.podman, workspace, settings.copy, environment?.folders);
  // A frozen sandbox still has its overlays mounted, and they cannot be mounted twice.
  for (const { path } of await mountable(workspace.path, environment?.folders ?? []))
    mounts.push({ kind: 'cover', target: inWorkspace(path) });
  // Freeing a session's storage takes its git too.
  const usable = environment?.shared.some(({ name }) => name === environment.git) || !environment?.git;
  if (own && usable) return startTemporary(task, own, [...mounts, ...gitMounts(environment.git)], null);
  return startTemporary(task, await ensureBaseImage(task.podman, task), mounts, null);
}

/** A container with no network over the whole workspace, for putting a checkpoint's files there. */
export async function startRestoringContainer(
  task: PodmanTask,
  { image, git }: PodmanEnvironment,
): Promise<Temporary> {
  const { workspace, settings } = task.session();
  const mounts = await workspaceMounts(task.podman, workspace, settings.copy);
  return startTemporary(task, image, [...mounts, ...gitMounts(git)], null);
}
