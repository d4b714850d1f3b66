import type { Readable } from 'node:stream';
import { readFrames } from '../guest/frames.ts';
import { libpod, nullIfGone } from './client.ts';
import { CAPABILITIES, type ContainerSpec, specGenerator } from './containers.ts';
import type { Podman } from './engine.ts';

export interface CompanionSpec
  extends Pick<ContainerSpec, 'name' | 'image' | 'labels' | 'mounts' | 'limits'> {
  /** The container whose network, loopback included, it shares. */
  beside: string;
  /** Each of these replaces the image's own. */
  entrypoint?: string[];
  command?: string[];
  env: Record<string, string>;
}

/** Confined like a sandbox, but it runs the image's own program as the image's own user. */
export function companionGenerator(
  { beside, entrypoint, command, env, ...spec }: CompanionSpec,
  facts: Podman['facts'],
) {
  const {
    user: _,
    work_dir: __,
    ...confined
  } = specGenerator({ ...spec, command: [], network: null }, facts);
  return {
    ...confined,
    entrypoint,
    command,
    env,
    cap_add: CAPABILITIES,
    netns: { nsmode: 'container', value: beside },
    // The journal, Podman's default on many hosts, is not always readable by its user.
    log_configuration: { driver: 'k8s-file', size: MAX_LOG_BYTES },
  };
}

const MAX_LOG_BYTES = 64 * 1024 ** 2;

export async function createCompanion({ docker, facts }: Podman, spec: CompanionSpec): Promise<void> {
  await libpod(docker, 'POST', '/containers/create', { body: companionGenerator(spec, facts) });
}

/** A container's output from its start, until it ends. */
export async function* followOutput(
  { docker }: Podman,
  name: string,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const query = { follow: true, stdout: true, stderr: true };
  const stream = await libpod<Readable>(docker, 'GET', `/containers/${name}/logs`, {
    query,
    stream: true,
    signal,
  });
  const decoder = new TextDecoder();
  for await (const { payload } of readFrames(stream)) yield decoder.decode(payload, { stream: true });
}

/** The folders that an image declares as volumes, or `null` if the image is not there. */
export async function declaredVolumes({ docker }: Podman, image: string): Promise<string[] | null> {
  const found = await libpod<{ Config: { Volumes?: Record<string, unknown> } }>(
    docker,
    'GET',
    `/images/${image}/json`,
  ).catch(nullIfGone);
  return found && Object.keys(found.Config.Volumes ?? {});
}
