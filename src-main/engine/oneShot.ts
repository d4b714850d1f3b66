import { BerthError } from '../common/errors.ts';
import { randomId } from '../common/hash.ts';
import {
  type ContainerSpec,
  controlContainer,
  createContainer,
  inspectContainer,
  removeContainer,
} from './containers.ts';
import type { Podman } from './engine.ts';
import { labelsFor } from './labels.ts';

export const temporaryName = ({ home }: Podman): string => `berth-${home.id}-job-${randomId()}`;

/** Runs one command of Berth's own in a container with no network unless given one, and removes the container. */
export async function runToEnd(
  podman: Podman,
  spec: Pick<ContainerSpec, 'image' | 'command' | 'mounts'> & { network?: string },
  sessionId?: string,
) {
  const name = temporaryName(podman);
  await createContainer(podman, {
    network: null,
    ...spec,
    name,
    labels: labelsFor(podman.home, 'temporary', sessionId),
  });
  try {
    await controlContainer(podman, name, 'start');
    await controlContainer(podman, name, 'wait');
    const code = (await inspectContainer(podman, name))?.exitCode;
    if (code !== 0)
      throw new BerthError('engine', `A helper container ended with code ${code}.`, {
        fix: 'Check that the disk is not full.',
      });
  } finally {
    await removeContainer(podman, name);
  }
}
