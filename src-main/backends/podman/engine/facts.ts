import { existsSync, readFileSync } from 'node:fs';
import { BerthError } from '../../../common/errors.ts';
import type { Endpoint } from './endpoint.ts';
import { engineInfo } from './libpod.ts';

/** What an engine can do, as far as it changes how a sandbox is made. */
export interface Facts {
  version: string;
  rootless: boolean;
  /** It runs on this computer, and so sees all of its folders. */
  local: boolean;
  memoryBytes: number;
  canLimitMemory: boolean;
  canLimitProcesses: boolean;
  /** Mounted folders need an SELinux label before a container can use them. */
  relabel: boolean;
  /** The user whose files, made in a container, belong to the host's user. */
  user: { uid: number; gid: number };
  rlimits: { nofile?: number; nproc?: number };
  ociRuntime?: string;
}

export interface PodmanInfo {
  host: {
    memTotal: number;
    cgroupVersion: string;
    cgroupControllers: string[] | null;
    ociRuntime: { name: string };
    security: { rootless: boolean; selinuxEnabled: boolean };
  };
  version: { Version: string };
}

/** The machine that Berth runs on, where the engine runs on it too. */
export interface LocalHost {
  uid: number;
  gid: number;
  /** The text of /proc/self/limits. */
  limits: string;
  pidMax: number;
  hybridCgroups: boolean;
  hasRunc: boolean;
}

const OLDEST_PODMAN = '4.3';
/** Podman's own default for both limits. */
const RLIMIT_CEILING = 1_048_576;

export function factsFrom({ host, version }: PodmanInfo, local: LocalHost | null): Facts {
  if (version.Version.localeCompare(OLDEST_PODMAN, 'en', { numeric: true }) < 0) {
    throw new BerthError('engine', `Podman ${version.Version} is too old.`, {
      fix: `Install Podman ${OLDEST_PODMAN} or later.`,
    });
  }
  const { rootless, selinuxEnabled } = host.security;
  const controllers = rootless && host.cgroupVersion === 'v1' ? [] : (host.cgroupControllers ?? []);
  const hardLimit = (name: string, ceiling: number) => {
    const hard = new RegExp(`^Max ${name}\\s+\\S+\\s+(\\d+)`, 'm').exec(local?.limits ?? '')?.[1];
    return hard ? Math.min(Number(hard), ceiling, RLIMIT_CEILING) : undefined;
  };
  const processes = hardLimit('processes', local?.pidMax ?? 0);
  return {
    version: version.Version,
    rootless,
    local: local !== null,
    memoryBytes: host.memTotal,
    canLimitMemory: controllers.includes('memory'),
    canLimitProcesses: controllers.includes('pids'),
    // A Podman machine's shared folders have one fixed label, which containers may use.
    relabel: selinuxEnabled && local !== null,
    // Rootless, the container's root is the host's user.
    user: local && !rootless ? { uid: local.uid, gid: local.gid } : { uid: 0, gid: 0 },
    // Podman's defaults can exceed the host's hard limits, and then no container starts.
    // It also lowers its own limit on processes to pid_max, and may not be allowed to raise it again.
    rlimits: {
      nofile: hardLimit('open files', RLIMIT_CEILING),
      // The kernel works this out from free memory at each boot, and a container keeps what it was made with.
      nproc: processes && 2 ** Math.floor(Math.log2(processes)),
    },
    // crun refuses to run on a mix of cgroup versions.
    ociRuntime: local?.hybridCgroups && local.hasRunc && host.ociRuntime.name === 'crun' ? 'runc' : undefined,
  };
}

export async function readFacts(endpoint: Endpoint): Promise<Facts> {
  const info = await engineInfo(endpoint);
  if (process.platform !== 'linux' || !('socketPath' in endpoint.api)) return factsFrom(info, null);
  return factsFrom(info, {
    uid: process.getuid?.() ?? 0,
    gid: process.getgid?.() ?? 0,
    limits: readFileSync('/proc/self/limits', 'utf8'),
    pidMax: Number(readFileSync('/proc/sys/kernel/pid_max', 'utf8')),
    hybridCgroups: existsSync('/sys/fs/cgroup/unified'),
    hasRunc: ['/usr/bin/runc', '/usr/sbin/runc'].some(existsSync),
  });
}
