import { existsSync } from 'node:fs';
import { nullIfGone, nullIfUnchanged, refused, retryListing } from './client.ts';
import type { Podman } from './engine.ts';
import { imageDefaults } from './images.ts';
import { type Labels, ownedBy } from './labels.ts';
import { createExactly, initContainer } from './libpod.ts';
import { unlabelledFile, unsharedFolder } from './mountErrors.ts';
import { type ContainerSpec, type Creation, confined, dockerApiObstacle, dockerOptions } from './spec.ts';

export async function createFrom(podman: Podman, creation: Creation): Promise<void> {
  const { docker, endpoint, facts } = podman;
  const image = await imageDefaults(podman, creation.options.Image);
  // Without the image, either API only says that it is missing.
  if (!image || dockerApiObstacle(creation, image, facts, existsSync))
    return createExactly(endpoint, creation, facts);
  // Without `_query`, dockerode repeats the whole body in the URL, a companion's passwords included.
  const options = { ...dockerOptions(creation), _query: { name: creation.options.name } };
  await docker.createContainer(options).catch(refused);
}

export async function createContainer(podman: Podman, spec: ContainerSpec): Promise<void> {
  await createFrom(podman, confined(spec, podman.facts)).catch((error) => {
    throw unsharedFolder(error, spec.mounts) ?? error;
  });
}

export interface Container {
  name: string;
  /** Docker's word: created, running, paused, exited and so on. */
  status: string;
  labels: Labels;
}

export interface ContainerDetails extends Container {
  /** It has a process, if only one that is frozen or not yet let go. */
  live: boolean;
  networks: string[];
  /** Made with no network, so it can never be connected. */
  networkless: boolean;
  outOfMemory: boolean;
  exitCode: number;
}

export async function inspectContainer({ docker }: Podman, name: string): Promise<ContainerDetails | null> {
  const found = await docker.getContainer(name).inspect().catch(nullIfGone);
  if (!found) return null;
  const { Status: status, Pid, OOMKilled, ExitCode } = found.State;
  const networkless = found.HostConfig.NetworkMode === 'none';
  return {
    name,
    status,
    // One that is initialized and not yet started is "created" too.
    live: ['running', 'paused', 'stopping'].includes(status) || (status === 'created' && Pid > 0),
    labels: found.Config.Labels,
    networks: networkless ? [] : Object.keys(found.NetworkSettings.Networks ?? {}),
    networkless,
    outOfMemory: OOMKilled,
    exitCode: ExitCode,
  };
}

export async function listContainers({ docker, home }: Podman, sessionId?: string): Promise<Container[]> {
  const found = await retryListing(() =>
    docker.listContainers({ all: true, filters: ownedBy(home, sessionId) }),
  );
  return found.map(({ Names: [name = ''], State, Labels }) => ({
    name: name.replace(/^\//, ''),
    status: State,
    labels: Labels,
  }));
}

export async function controlContainer(
  { docker, endpoint }: Podman,
  name: string,
  action: 'init' | 'start' | 'pause' | 'unpause' | 'wait',
): Promise<void> {
  const container = docker.getContainer(name);
  const actions = {
    init: () => initContainer(endpoint, name),
    start: () => container.start(),
    pause: () => container.pause(),
    unpause: () => container.unpause(),
    wait: () => container.wait(),
  };
  await actions[action]().catch((error: unknown) => nullIfUnchanged(unlabelledFile(error) ?? error));
}

export async function stopContainer(podman: Podman, name: string, seconds = 0): Promise<void> {
  const found = await inspectContainer(podman, name);
  if (!found) return;
  if (found.status === 'paused') await controlContainer(podman, name, 'unpause');
  await podman.docker.getContainer(name).stop({ t: seconds }).catch(nullIfUnchanged).catch(nullIfGone);
}

/** It takes no time over a running one, since all are made with a `StopTimeout` of 0. */
export async function removeContainer({ docker }: Podman, name: string): Promise<void> {
  await docker.getContainer(name).remove({ force: true }).catch(nullIfGone);
}

/** What a container uses now, or `null` if it does not run. Podman counts processor time since its start. */
export async function containerStats({ docker }: Podman, name: string) {
  const stats = await docker.getContainer(name).stats({ stream: false, 'one-shot': true }).catch(refused);
  if (!stats?.memory_stats?.usage) return null;
  const writes = (stats.blkio_stats?.io_service_bytes_recursive ?? []).filter(({ op }) =>
    /^write$/i.test(op),
  );
  return {
    memoryBytes: stats.memory_stats.usage,
    cpuNanoseconds: stats.cpu_stats.cpu_usage.total_usage,
    writtenBytes: writes.reduce((sum, { value }) => sum + value, 0),
  };
}
