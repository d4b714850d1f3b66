import { existsSync } from 'node:fs';
import { BerthError, messageOf } from '../common/errors.ts';
import { WORKSPACE } from '../guest/layout.ts';
import { libpod, nullIfGone } from './client.ts';
import type { Podman } from './engine.ts';
import { type Labels, ownedBy } from './labels.ts';

export type Mount =
  | { kind: 'folder'; source: string; target: string; readOnly?: boolean }
  /** An empty, read-only folder over whatever is there. */
  | { kind: 'cover'; target: string }
  | { kind: 'volume'; volume: string; target: string; readOnly?: boolean }
  /** `upper` and `work` are paths on the engine's machine. */
  | { kind: 'overlay'; volume: string; upper: string; work: string; target: string };

export interface Limits {
  memoryBytes: number | null;
  processes: number | null;
}

export interface ContainerSpec {
  name: string;
  image: string;
  command: string[];
  labels: Labels;
  mounts: Mount[];
  /** A network's name, or `null` for none, ever. */
  network: string | null;
  limits?: Limits;
  /** Further names for its loopback. */
  hosts?: string[];
}

/** What package managers need to unpack and to drop privileges, and no more. */
export const CAPABILITIES = [
  'CHOWN',
  'DAC_OVERRIDE',
  'FOWNER',
  'SETUID',
  'SETGID',
  'KILL',
  'NET_BIND_SERVICE',
];
/** Podman's 64 MB is too little for a test browser. It counts against the memory limit. */
const SHARED_MEMORY_BYTES = 1024 ** 3;

/** The body of Podman's create call. */
export function specGenerator(spec: ContainerSpec, facts: Podman['facts']) {
  const { memoryBytes, processes } = spec.limits ?? {};
  const access = (readOnly?: boolean) => (readOnly ? 'ro' : 'rw');
  return {
    name: spec.name,
    image: spec.image,
    entrypoint: spec.command,
    command: [],
    labels: spec.labels,
    hostname: 'berth',
    hostadd: spec.hosts?.map((host) => `${host}:127.0.0.1`),
    user: `${facts.user.uid}:${facts.user.gid}`,
    work_dir: '/',
    init: true,
    no_new_privileges: true,
    cap_drop: ['ALL'],
    cap_add: facts.user.uid === 0 ? CAPABILITIES : [],
    env_host: false,
    httpproxy: false,
    image_volume_mode: 'ignore',
    healthconfig: { Test: ['NONE'] },
    systemd: 'false',
    stop_timeout: 0,
    shm_size: SHARED_MEMORY_BYTES,
    oci_runtime: facts.ociRuntime,
    netns: { nsmode: spec.network ? 'bridge' : 'none' },
    networks: spec.network ? { [spec.network]: {} } : undefined,
    r_limits: Object.entries(facts.rlimits).flatMap(([type, hard]) =>
      hard ? [{ type, hard, soft: hard }] : [],
    ),
    resource_limits: {
      memory: memoryBytes ? { limit: memoryBytes } : undefined,
      pids: processes ? { limit: processes } : undefined,
    },
    mounts: spec.mounts.flatMap((mount) => {
      const destination = mount.target;
      if (mount.kind === 'cover') {
        return [{ type: 'tmpfs', source: 'tmpfs', destination, options: ['ro', 'notmpcopyup'] }];
      }
      if (mount.kind !== 'folder') return [];
      // Lower-case z, because sessions share folders.
      const options = ['rbind', 'nosuid', 'nodev', access(mount.readOnly), ...(facts.relabel ? ['z'] : [])];
      return [{ type: 'bind', source: mount.source, destination, options }];
    }),
    volumes: spec.mounts.flatMap((mount) => {
      if (mount.kind === 'folder' || mount.kind === 'cover') return [];
      const Options =
        mount.kind === 'volume'
          ? [access(mount.readOnly)]
          : ['O', `upperdir=${mount.upper}`, `workdir=${mount.work}`];
      return [{ Name: mount.volume, Dest: mount.target, Options }];
    }),
  };
}

/** A mount's source that this computer has and the engine does not: a Podman machine sees only some folders. */
export function unsharedFolder(error: unknown, mounts: Mount[]): BerthError | null {
  const missing = /statfs (.+): no such file or directory/.exec(messageOf(error))?.[1];
  const mount = mounts.find((each) => each.kind === 'folder' && each.source === missing);
  if (!missing || !mount || !existsSync(missing)) return null;
  return new BerthError('project', `The folder ${missing} is not shared with the Podman machine.`, {
    fix: mount.target.startsWith(WORKSPACE)
      ? 'Use a private clone, move the folder into your home folder, or make a machine that shares it with `podman machine init --volume`.'
      : 'Set BERTH_HOME to a folder inside your home folder.',
  });
}

export async function createContainer({ docker, facts }: Podman, spec: ContainerSpec): Promise<void> {
  await libpod(docker, 'POST', '/containers/create', { body: specGenerator(spec, facts) }).catch((error) => {
    throw unsharedFolder(error, spec.mounts) ?? error;
  });
}

export interface Container {
  name: string;
  /** Podman's word: created, running, paused, exited and so on. */
  status: string;
  labels: Labels;
}

/** It has a process, if only one that is frozen or not yet let go. */
export const isLive = ({ status }: Container): boolean =>
  ['initialized', 'running', 'paused', 'stopping'].includes(status);

export interface ContainerDetails extends Container {
  networks: string[];
  /** Made with no network, so it can never be connected. */
  networkless: boolean;
  outOfMemory: boolean;
  exitCode: number;
}

export async function inspectContainer({ docker }: Podman, name: string): Promise<ContainerDetails | null> {
  const found = await libpod<{
    State: { Status: string; OOMKilled: boolean; ExitCode: number };
    Config: { Labels: Labels };
    HostConfig: { NetworkMode: string };
    NetworkSettings: { Networks?: Record<string, unknown> | null };
  }>(docker, 'GET', `/containers/${name}/json`).catch(nullIfGone);
  if (!found) return null;
  const networkless = found.HostConfig.NetworkMode === 'none';
  return {
    name,
    status: found.State.Status,
    labels: found.Config.Labels,
    networks: networkless ? [] : Object.keys(found.NetworkSettings.Networks ?? {}),
    networkless,
    outOfMemory: found.State.OOMKilled,
    exitCode: found.State.ExitCode,
  };
}

export async function listContainers({ docker, home }: Podman, sessionId?: string): Promise<Container[]> {
  const query = { all: true, ...ownedBy(home, sessionId) };
  const found = await libpod<{ Names: string[]; State: string; Labels: Labels }[]>(
    docker,
    'GET',
    '/containers/json',
    {
      query,
    },
  );
  return found.map((each) => ({ name: each.Names[0] ?? '', status: each.State, labels: each.Labels }));
}

export async function controlContainer(
  { docker }: Podman,
  name: string,
  action: 'init' | 'start' | 'pause' | 'unpause' | 'wait',
): Promise<void> {
  await libpod(docker, 'POST', `/containers/${name}/${action}`);
}

export async function stopContainer(podman: Podman, name: string, timeout = 0): Promise<void> {
  const found = await inspectContainer(podman, name);
  if (!found) return;
  if (found.status === 'paused') await controlContainer(podman, name, 'unpause');
  await libpod(podman.docker, 'POST', `/containers/${name}/stop`, { query: { timeout } }).catch(nullIfGone);
}

export async function removeContainer({ docker }: Podman, name: string): Promise<void> {
  await libpod(docker, 'DELETE', `/containers/${name}`, { query: { force: true, timeout: 0 } }).catch(
    nullIfGone,
  );
}

/** What a container uses now. Podman counts processor time since its start. */
export async function containerStats({ docker }: Podman, name: string) {
  const query = { containers: name, stream: false };
  const { Stats } = await libpod<{
    Stats: { MemUsage: number; CPUNano: number; BlockOutput: number }[] | null;
  }>(docker, 'GET', '/containers/stats', { query });
  const [now] = Stats ?? [];
  return now
    ? { memoryBytes: now.MemUsage, cpuNanoseconds: now.CPUNano, writtenBytes: now.BlockOutput }
    : null;
}
