import { BerthError } from '../common/errors.ts';
import { sha256 } from '../common/hash.ts';
import { logged } from '../common/log.ts';
import { companionContainers } from '../companions/containers.ts';
import { controlContainer, inspectContainer, type Mount } from '../engine/containers.ts';
import type { Work } from '../sandbox/context.ts';
import type { Environment } from '../sandbox/environment.ts';
import { startTemporary, type Temporary } from '../sandbox/temporary.ts';

export const DATA = '/.berth/data';
export const ROOT_USER = { uid: 0, gid: 0 };
const MAX_READINGS = 6;

/** A container with all companions' volumes below `DATA`, as root, since their files belong to their own users. */
export async function openData(work: Work, { companions, image }: Environment): Promise<Temporary | null> {
  const mounts = Object.entries(companions).flatMap(([name, { volumes }]) =>
    Object.entries(volumes).map(
      ([folder, volume]): Mount => ({
        kind: 'volume',
        volume,
        target: `${DATA}/${sha256(`${name}:${folder}`)}`,
      }),
    ),
  );
  if (mounts.length === 0) return null;
  const podman = { ...work.podman, facts: { ...work.podman.facts, user: ROOT_USER } };
  return startTemporary({ ...work, podman }, image, mounts, null);
}

/** Reads the companions' data as of one moment: while they are frozen, or else until two readings agree. */
export async function readAtRest({ podman, session }: Work, read: () => Promise<string>): Promise<string> {
  await using frozen = new AsyncDisposableStack();
  let moving = false;
  for (const name of companionContainers(podman, session())) {
    if ((await inspectContainer(podman, name))?.status !== 'running') continue;
    try {
      await controlContainer(podman, name, 'pause');
      frozen.defer(() => controlContainer(podman, name, 'unpause').catch(logged(`Unpausing ${name}`)));
    } catch {
      // Rootless Podman cannot freeze without cgroup v2 and systemd.
      moving = true;
    }
  }
  let last = '';
  for (let readings = 0; readings < MAX_READINGS; readings++) {
    const tree = await read();
    if (!moving || tree === last) return tree;
    last = tree;
  }
  throw new BerthError('conflict', "A companion's data keeps changing, and this Podman cannot pause it.", {
    fix: 'Try again when it is idle.',
  });
}
