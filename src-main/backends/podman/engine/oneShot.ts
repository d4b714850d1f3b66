import { BerthError } from '../../../common/errors.ts';
import { randomId } from '../../../common/hash.ts';
import { readFrames } from '../../../protocol/frames.ts';
import { refused } from './client.ts';
import { controlContainer, createContainer, inspectContainer, removeContainer } from './containers.ts';
import type { Podman } from './engine.ts';
import { labelsFor } from './labels.ts';
import type { ContainerSpec } from './spec.ts';

export const temporaryName = ({ home }: Podman): string => `berth-${home.id}-job-${randomId()}`;

type Job = Pick<ContainerSpec, 'image' | 'command' | 'mounts'> & { network?: string };

/** Runs one command of Berth's own in a container with no network unless given one, and removes the container. */
export const runToEnd = (podman: Podman, job: Job, sessionId?: string): Promise<void> =>
  run(podman, job, sessionId, async (name) => {
    await controlContainer(podman, name, 'start');
  });

/** The same, giving what it printed. */
export function outputOf(podman: Podman, job: Job): Promise<string> {
  return run(podman, job, undefined, async (name) => {
    // Attached before the start, since the engine may keep no logs.
    const container = podman.docker.getContainer(name);
    const stream = await container.attach({ stream: true, stdout: true }).catch(refused);
    const [frames] = await Promise.all([
      Array.fromAsync(readFrames(stream as AsyncIterable<Buffer>)),
      controlContainer(podman, name, 'start'),
    ]);
    return Buffer.concat(frames.map(({ payload }) => payload)).toString();
  });
}

async function run<T>(
  podman: Podman,
  spec: Job,
  sessionId: string | undefined,
  start: (name: string) => Promise<T>,
) {
  const name = temporaryName(podman);
  await createContainer(podman, {
    network: null,
    ...spec,
    name,
    labels: labelsFor(podman.home, 'temporary', sessionId),
  });
  try {
    const result = await start(name);
    await controlContainer(podman, name, 'wait');
    const code = (await inspectContainer(podman, name))?.exitCode;
    if (code !== 0)
      throw new BerthError('engine', `A helper container ended with code ${code}.`, {
        fix: 'Check that the disk is not full.',
      });
    return result;
  } finally {
    await removeContainer(podman, name);
  }
}
