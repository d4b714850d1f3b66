import { Readable } from 'node:stream';
import { readFrames } from '../../../protocol/frames.ts';
import { refused } from './client.ts';
import { createFrom } from './containers.ts';
import type { Podman } from './engine.ts';
import { inspectImage } from './images.ts';
import { CAPABILITIES, type ContainerSpec, type Creation, confined } from './spec.ts';

const MAX_LOG_BYTES = 64 * 1024 ** 2;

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
export function companionCreation(
  { beside, entrypoint, command, env, ...spec }: CompanionSpec,
  facts: Podman['facts'],
): Creation {
  const { options, mounts } = confined({ ...spec, command: [], network: `container:${beside}` }, facts);
  return {
    mounts,
    options: {
      ...options,
      User: undefined,
      WorkingDir: undefined,
      Entrypoint: entrypoint,
      Cmd: command,
      Env: Object.entries(env).map(([name, value]) => `${name}=${value}`),
      HostConfig: {
        ...options.HostConfig,
        CapAdd: CAPABILITIES,
        // The journal, Podman's default on many hosts, is not always readable by its user.
        LogConfig: { Type: 'k8s-file', Config: { 'max-size': String(MAX_LOG_BYTES) } },
      },
    },
  };
}

export const createCompanion = (podman: Podman, spec: CompanionSpec): Promise<void> =>
  createFrom(podman, companionCreation(spec, podman.facts));

/** A container's output from its start, until it ends. */
export async function* followOutput(
  { docker }: Podman,
  name: string,
  signal: AbortSignal,
): AsyncGenerator<string> {
  const stream = await docker
    .getContainer(name)
    .logs({ follow: true, stdout: true, stderr: true, abortSignal: signal })
    .catch(refused);
  const decoder = new TextDecoder();
  for await (const { payload } of readFrames(Readable.from(stream)))
    yield decoder.decode(payload, { stream: true });
}

/** The folders that an image declares as volumes, or `null` if the image is not there. */
export async function declaredVolumes(podman: Podman, image: string): Promise<string[] | null> {
  return (await inspectImage(podman, image))?.volumes ?? null;
}
