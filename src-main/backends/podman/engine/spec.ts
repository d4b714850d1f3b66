import type Docker from 'dockerode';
import type { Facts } from './facts.ts';
import type { Labels } from './labels.ts';
import { enginePath, isSharedByDefault } from './paths.ts';

export type Mount =
  /** `source` is a path on this computer. */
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

export interface EngineMount {
  type: 'bind' | 'volume' | 'tmpfs';
  source: string;
  target: string;
  options: string[];
}

/** All that a container is made with. Mounts are apart, since the Docker API joins their parts into strings. */
export interface Creation {
  options: Docker.ContainerCreateOptions & {
    Image: string;
    Entrypoint?: string[];
    HostConfig: Docker.HostConfig;
  };
  mounts: EngineMount[];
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
/**
 * The Docker API always sets one, and its 0 is refused to a rootless Podman that a desktop started with 100 or 200.
 * With this one, a computer that runs out of memory loses a sandbox before it loses the user's own programs.
 */
const OOM_SCORE_ADJUSTMENT = 500;

function engineMount(mount: Mount, facts: Facts, platform: NodeJS.Platform): EngineMount {
  const { target } = mount;
  if (mount.kind === 'cover')
    return { type: 'tmpfs', source: 'tmpfs', target, options: ['ro', 'notmpcopyup'] };
  if (mount.kind === 'overlay') {
    const options = ['O', `upperdir=${mount.upper}`, `workdir=${mount.work}`];
    return { type: 'volume', source: mount.volume, target, options };
  }
  const access = mount.readOnly ? 'ro' : 'rw';
  if (mount.kind === 'volume') return { type: 'volume', source: mount.volume, target, options: [access] };
  // Lower-case z, because sessions share folders.
  const options = ['rbind', 'nosuid', 'nodev', access, ...(facts.relabel ? ['z'] : [])];
  return { type: 'bind', source: enginePath(platform, mount.source), target, options };
}

/** The one place that says how Berth's containers are confined. */
export function confined(spec: ContainerSpec, facts: Facts, platform = process.platform): Creation {
  return {
    mounts: spec.mounts.map((mount) => engineMount(mount, facts, platform)),
    options: {
      name: spec.name,
      Image: spec.image,
      Entrypoint: spec.command,
      Labels: spec.labels,
      Hostname: 'berth',
      User: `${facts.user.uid}:${facts.user.gid}`,
      WorkingDir: '/',
      Healthcheck: { Test: ['NONE'] },
      StopTimeout: 0,
      HostConfig: {
        Init: true,
        SecurityOpt: ['no-new-privileges'],
        CapDrop: ['ALL'],
        CapAdd: facts.user.uid === 0 ? CAPABILITIES : [],
        NetworkMode: spec.network ?? 'none',
        ExtraHosts: spec.hosts?.map((host) => `${host}:127.0.0.1`),
        ShmSize: SHARED_MEMORY_BYTES,
        Memory: spec.limits?.memoryBytes ?? undefined,
        PidsLimit: spec.limits?.processes ?? undefined,
        OomScoreAdj: OOM_SCORE_ADJUSTMENT,
        Ulimits: Object.entries(facts.rlimits).flatMap(([Name, Hard]) =>
          Hard ? [{ Name, Hard, Soft: Hard }] : [],
        ),
      },
    },
  };
}

export function dockerOptions({ options, mounts }: Creation): Docker.ContainerCreateOptions {
  const Binds = mounts
    .filter(({ type }) => type !== 'tmpfs')
    .map(({ source, target, options }) => `${source}:${target}:${options.join(',')}`);
  const Tmpfs = Object.fromEntries(
    mounts.filter(({ type }) => type === 'tmpfs').map(({ target, options }) => [target, options.join(',')]),
  );
  // Even one that is turned off gets an interval here, and so a timer on the host.
  return { ...options, Healthcheck: undefined, HostConfig: { ...options.HostConfig, Binds, Tmpfs } };
}

/** What an image brings to a container that is made from it. */
export interface ImageDefaults {
  volumes: string[];
  entrypoint: string[];
  command: string[];
  checksHealth: boolean;
}

/** Why the Docker-compatible API would make another container than the one asked for, or `null` if it would not. */
export function dockerApiObstacle(
  { options, mounts }: Creation,
  image: ImageDefaults,
  facts: Pick<Facts, 'local' | 'ociRuntime'>,
  exists: (path: string) => boolean,
): string | null {
  if (facts.ociRuntime) return 'It cannot choose the OCI runtime.';
  if (mounts.some(({ source, target, options }) => [source, target, ...options].join().includes(':')))
    return 'It splits a mount at every colon.';
  const isThere = facts.local ? exists : isSharedByDefault;
  if (mounts.some(({ type, source }) => type === 'bind' && !isThere(source)))
    return 'It makes an empty folder in place of one that the engine does not see.';
  if (image.volumes.some((folder) => !mounts.some(({ target }) => target === folder)))
    return "It puts an image's VOLUME in a nameless volume, which no checkpoint would hold.";
  if (image.checksHealth)
    return "It keeps a timer for an image's health check, also when that is turned off.";
  if (options.Entrypoint?.length === 0) return 'In Podman 4, it ignores an empty entrypoint.';
  const words = [...(options.Entrypoint ?? image.entrypoint), ...(options.Cmd ?? image.command)];
  if (words.some((word) => /(^|\/)(init|systemd)$/.test(word)))
    return 'It gives a program with the name of an init system writable cgroups.';
  return null;
}
