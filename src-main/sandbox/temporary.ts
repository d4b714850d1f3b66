import { BASE_IMAGE } from '../engine/baseImage.ts';
import {
  type ContainerSpec,
  controlContainer,
  createContainer,
  type Mount,
  removeContainer,
} from '../engine/containers.ts';
import type { Podman } from '../engine/engine.ts';
import { labelsFor } from '../engine/labels.ts';
import { runToEnd, temporaryName } from '../engine/oneShot.ts';
import { TOOLS, WAITS_VARIABLE } from '../guest/places.ts';
import type { Settings } from '../sessions/settings.ts';
import type { Work } from './context.ts';
import { limitsFor } from './environment.ts';
import { Handle } from './handle.ts';
import { Link } from './link.ts';
import { BASE_ENVIRONMENT, IDLE_COMMAND } from './runtime.ts';

/** Keeps package managers out of the workspace, and from wanting the network for their own sake. */
const TOOL_ENVIRONMENT = {
  BERTH_TOOLS: TOOLS,
  pnpm_config_store_dir: `${TOOLS}/pnpm/store`,
  pnpm_config_verify_deps_before_run: 'false',
  COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
  UV_LINK_MODE: 'copy',
  POETRY_VIRTUALENVS_IN_PROJECT: 'true',
  PIPENV_VENV_IN_PROJECT: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
};

export function sessionEnvironment(
  { env, services }: Settings,
  podman: Podman | undefined,
): Record<string, string> {
  const waits = Object.entries(services).flatMap(([name, { waitFor }]) => (waitFor ? [[name, waitFor]] : []));
  return {
    ...BASE_ENVIRONMENT,
    ...TOOL_ENVIRONMENT,
    // An image has no home folder for a user that it does not know.
    ...(podman?.facts.user.uid ? { HOME: '/var/tmp' } : {}),
    ...env,
    ...(waits.length > 0 && { [WAITS_VARIABLE]: JSON.stringify(Object.fromEntries(waits)) }),
  };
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
  const spec = {
    image,
    network,
    labels: labelsFor(work.home, 'temporary', work.session().id),
    mounts: [...(await work.runtime.mounts(podman, work)), ...mounts],
    limits: limitsFor(podman.facts, work.session().settings.memory),
  };
  return startWithGuest(podman, spec, () => sessionEnvironment(work.session().settings, podman));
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
  const link = stack.adopt(await Link.open(podman, name), (each) => each.close());
  const handle = new Handle({
    link: async () => link,
    hold: () => new DisposableStack(),
    env,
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
