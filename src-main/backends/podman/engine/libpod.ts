// Every call to Podman's own API. Each says why the Docker-compatible API cannot do its job.
import { messageOf } from '../../../common/errors.ts';
import { dockerFor, nullIfGone, refused } from './client.ts';
import type { Endpoint } from './endpoint.ts';
import type { Facts, PodmanInfo } from './facts.ts';
import type { Filters, Labels } from './labels.ts';
import type { Creation } from './spec.ts';

function request<T = unknown>(
  endpoint: Endpoint,
  method: 'GET' | 'POST' | 'DELETE',
  path: string,
  { query, body = {} }: { query?: object; body?: object } = {},
): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    dockerFor(endpoint, 'v4.0.0').modem.dial(
      {
        method,
        path: `/libpod${path}${query ? '?' : ''}`,
        options: { _query: query, _body: body },
        statusCodes: { 200: true, 201: true, 204: true, 304: true },
      },
      (error, result) => (error ? reject(error) : resolve(result as T)),
    );
  }).catch(refused);
}

/** The compatible `info` does not say which cgroup controllers a rootless user was given. */
export const engineInfo = (endpoint: Endpoint): Promise<PodmanInfo> => request(endpoint, 'GET', '/info');

/** Docker has no step between creating and running, in which a container could leave its network. */
export async function initContainer(endpoint: Endpoint, name: string): Promise<void> {
  await request(endpoint, 'POST', `/containers/${name}/init`);
}

/** The same container as `dockerOptions` describes, for the cases that `dockerApiObstacle` lists. */
export async function createExactly(endpoint: Endpoint, creation: Creation, facts: Facts): Promise<void> {
  await request(endpoint, 'POST', '/containers/create', { body: specGenerator(creation, facts) });
}

function specGenerator({ options, mounts }: Creation, facts: Facts) {
  const host = options.HostConfig;
  const { NetworkMode: network = 'none', LogConfig: logs } = host;
  const beside = /^container:(.+)/.exec(network)?.[1];
  const bridged = !beside && network !== 'none';
  return {
    name: options.name,
    image: options.Image,
    entrypoint: options.Entrypoint,
    command: options.Cmd,
    env: Object.fromEntries((options.Env ?? []).map((pair) => pair.split(/=(.*)/s, 2))),
    labels: options.Labels,
    hostname: options.Hostname,
    user: options.User,
    work_dir: options.WorkingDir,
    healthconfig: options.Healthcheck,
    stop_timeout: options.StopTimeout,
    init: host.Init,
    no_new_privileges: host.SecurityOpt.includes('no-new-privileges'),
    cap_drop: host.CapDrop,
    cap_add: host.CapAdd,
    netns: beside ? { nsmode: 'container', value: beside } : { nsmode: bridged ? 'bridge' : 'none' },
    networks: bridged ? { [network]: {} } : undefined,
    hostadd: host.ExtraHosts,
    shm_size: host.ShmSize,
    oom_score_adj: host.OomScoreAdj,
    r_limits: host.Ulimits?.map(({ Name, Hard, Soft }) => ({ type: Name, hard: Hard, soft: Soft })),
    resource_limits: {
      memory: host.Memory ? { limit: host.Memory } : undefined,
      pids: host.PidsLimit ? { limit: host.PidsLimit } : undefined,
    },
    log_configuration: logs && { driver: logs.Type, size: Number(logs.Config['max-size']) },
    mounts: mounts
      .filter(({ type }) => type !== 'volume')
      .map(({ target, ...mount }) => ({ ...mount, destination: target })),
    volumes: mounts
      .filter(({ type }) => type === 'volume')
      .map(({ source, target, options }) => ({ Name: source, Dest: target, Options: options })),
    oci_runtime: facts.ociRuntime,
    image_volume_mode: 'ignore',
    systemd: 'false',
    // The compatible API never passes these on. Here, containers.conf would decide.
    env_host: false,
    httpproxy: false,
  };
}

const BRIDGES = {
  /** Its containers cannot reach those of any other such bridge. */
  isolated: { options: { isolate: 'true' } },
  /** It gives no address and no route. */
  dead: { internal: true, ipam_options: { driver: 'none' } },
};
export type BridgeKind = keyof typeof BRIDGES;

/** The compatible API gives every bridge a DNS server on the host, and cannot make one without addresses. */
export async function ensureBridge(endpoint: Endpoint, name: string, kind: BridgeKind, labels: Labels) {
  const body = { name, labels, driver: 'bridge', dns_enabled: false, ...BRIDGES[kind] };
  await request(endpoint, 'POST', '/networks/create', { body }).catch((error) => {
    if (!messageOf(error).includes('network already exists')) throw error;
  });
}

/** The compatible list inspects every container on the engine, whoever owns it, and waits for each one's lock. */
export const networksWith = (endpoint: Endpoint, filters: Filters) =>
  request<{ name: string; labels: Labels }[]>(endpoint, 'GET', '/networks/json', { query: { filters } });

/** The compatible API cuts the time of a volume's creation down to whole seconds. `null` if the volume is gone. */
export async function volumeWithExactTime(endpoint: Endpoint, name: string) {
  type Found = { Labels: Labels | null; CreatedAt: string };
  const found = await request<Found>(endpoint, 'GET', `/volumes/${name}/json`).catch(nullIfGone);
  return found && { labels: found.Labels, time: Date.parse(found.CreatedAt) };
}

// Docker has no pods, and no container without an image.

export async function listPods(endpoint: Endpoint, filters: Filters) {
  type Pod = { Name: string; Labels: Labels; Containers: unknown[] | null };
  return (await request<Pod[] | null>(endpoint, 'GET', '/pods/json', { query: { filters } })) ?? [];
}

export async function createPod(endpoint: Endpoint, name: string, labels: Labels): Promise<void> {
  await request(endpoint, 'POST', '/pods/create', {
    body: { name, labels, no_infra: true, share_parent: false },
  });
}

/** It only names the volumes: it has no image to keep from being removed, and nothing that could run. */
export async function createInertContainer(
  endpoint: Endpoint,
  pod: string,
  labels: Labels,
  volumes: string[],
) {
  await request(endpoint, 'POST', '/containers/create', {
    body: {
      name: `${pod}-holder`,
      pod,
      labels,
      rootfs: '/dev/null',
      command: ['none'],
      netns: { nsmode: 'none' },
      volumes: volumes.map((Name) => ({ Name, Dest: `/${Name}`, Options: ['ro'] })),
    },
  });
}

export async function removePod(endpoint: Endpoint, name: string): Promise<void> {
  await request(endpoint, 'DELETE', `/pods/${name}`, { query: { force: true } }).catch(nullIfGone);
}
