import type { JobMachine } from '../../sandbox/backend.ts';
import { accessThrough, Handle } from '../../sandbox/handle.ts';
import { Link } from '../../sandbox/link.ts';
import { sessionVariables } from '../../sandbox/variables.ts';
import { dialContainer } from './dial.ts';
import { BASE_IMAGE } from './engine/baseImage.ts';
import { controlContainer, createContainer, removeContainer } from './engine/containers.ts';
import type { Podman } from './engine/engine.ts';
import { labelsFor } from './engine/labels.ts';
import { runToEnd, temporaryName } from './engine/oneShot.ts';
import type { ContainerSpec, Mount } from './engine/spec.ts';
import { limitsFor } from './limits.ts';
import { IDLE_COMMAND } from './runtime.ts';
import type { PodmanTask } from './task.ts';

/** An image has no home folder for a user that it does not know. */
export const variablesFor = ({ facts }: Podman): Record<string, string> =>
  facts.user.uid ? { HOME: '/var/tmp' } : {};

export interface Temporary extends JobMachine {
  name: string;
}

/** A container for one job on a session, confined like its sandbox, and removed when disposed. */
export async function startTemporary(
  task: PodmanTask,
  image: string,
  mounts: Mount[],
  network: string | null,
): Promise<Temporary> {
  const { podman } = task;
  const spec = {
    image,
    network,
    labels: labelsFor(task.home, 'temporary', task.session().id),
    mounts: [...(await task.runtime.mounts(podman, task)), ...mounts],
    limits: limitsFor(podman.facts, task.session().settings.memory),
  };
  return startWithGuest(podman, spec, () => sessionVariables(task.session().settings, variablesFor(podman)));
}

/** The mounts have to include the guest's runtime. */
export async function startWithGuest(
  podman: Podman,
  spec: Omit<ContainerSpec, 'name' | 'command'>,
  env: () => Record<string, string>,
): Promise<Temporary> {
  const name = temporaryName(podman);
  await using stack = new AsyncDisposableStack();
  await createContainer(podman, { ...spec, name, command: IDLE_COMMAND });
  stack.defer(() => removeContainer(podman, name));
  await controlContainer(podman, name, 'start');
  const link = stack.adopt(await Link.open(dialContainer(podman, name)), (each) => each.close());
  const handle = new Handle(accessThrough(link, env));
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
