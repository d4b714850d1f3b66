import { BASE_IMAGE } from '../engine/baseImage.ts';
import { controlContainer, createContainer, type Mount, removeContainer } from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { labelsFor } from '../engine/labels.ts';
import { runToEnd, temporaryName } from '../engine/oneShot.ts';
import type { Settings } from '../sessions/settings.ts';
import type { Work } from './context.ts';
import { limitsFor } from './environment.ts';
import { Handle } from './handle.ts';
import { Link } from './link.ts';
import { BASE_ENVIRONMENT, IDLE_COMMAND } from './runtime.ts';

export function sessionEnvironment({ env }: Settings, podman: Podman | undefined): Record<string, string> {
  // An image has no home folder for a user that it does not know.
  return { ...BASE_ENVIRONMENT, ...(podman?.facts.user.uid ? { HOME: '/var/tmp' } : {}), ...env };
}

export interface Temporary extends AsyncDisposable {
  name: string;
  handle: Handle;
}

/** A container for one job on a session, confined like its sandbox, and removed when disposed. */
export async function startTemporary(
  work: Work,
  image: string,
  mounts: Mount[],
  network: string | null,
): Promise<Temporary> {
  const { podman } = work;
  const name = temporaryName(podman);
  await using stack = new AsyncDisposableStack();
  await createContainer(podman, {
    name,
    image,
    network,
    command: IDLE_COMMAND,
    labels: labelsFor(work.home, 'temporary', work.session().id),
    mounts: [...(await work.runtime.mounts(podman, work)), ...mounts],
    limits: limitsFor(podman.facts),
  });
  stack.defer(() => removeContainer(podman, name));
  await controlContainer(podman, name, 'start');
  const link = stack.adopt(await Link.open(podman, name), (each) => each.close());
  const handle = new Handle({
    link: async () => link,
    hold: () => new DisposableStack(),
    env: () => sessionEnvironment(work.session().settings, podman),
  });
  const owned = stack.move();
  return { name, handle, [Symbol.asyncDispose]: () => owned.disposeAsync() };
}

/** Deletes what the host's user may not: files that are read-only, or belong to a sandbox's other users. */
export async function emptyFolderAsSandbox(podman: Podman, folder: string, sessionId: string): Promise<void> {
  const command = ['sh', '-c', 'chmod -R u+rwX /folder; find /folder -mindepth 1 -delete'];
  await runToEnd(
    podman,
    { image: BASE_IMAGE, command, mounts: [{ kind: 'folder', source: folder, target: '/folder' }] },
    sessionId,
  );
}
