import { BerthError } from '../../../common/errors.ts';
import {
  controlContainer,
  createContainer,
  createFrom,
  inspectContainer,
  removeContainer,
} from './containers.ts';
import type { Podman } from './engine.ts';
import { commitContainer } from './images.ts';
import { HOME_LABEL, type Labels, labelsFor } from './labels.ts';
import { volumeWithExactTime } from './libpod.ts';
import { temporaryName } from './oneShot.ts';
import { CAPABILITIES, confined, type Mount } from './spec.ts';
import { createVolume } from './volumes.ts';

const ROOT = { uid: 0, gid: 0 };
const KEEPS_CHANGING = 3;

/**
 * Each argument names a pair of folders. A source may be in use, so it is copied until it has stood still for a whole
 * pass, which for `exact` ones is a must. An overlay's notes on the inodes of its lower layer hold only for the source.
 */
const COPY_VOLUMES = `
  set -eo pipefail
  state() { find "/from/$1" -printf '%p %s %C@\\n' | sha256sum || true; }
  marks=(--xattrs '--xattrs-include=*' --xattrs-exclude=security.selinux)
  for mark in origin impure uuid nlink; do marks+=("--xattrs-exclude=*.overlay.$mark"); done
  for name; do
    for try in 1 2 3 4 5 6 7 8; do
      before=$(state $name)
      find "/to/$name" -mindepth 1 -delete
      { tar -cC "/from/$name" --format=posix --sparse --numeric-owner "\${marks[@]}" . || [ $? = 1 ]; } |
        tar -xpC "/to/$name" --numeric-owner "\${marks[@]}"
      if [ "$before" = "$(state $name)" ]; then continue 2; fi
    done
    case $name in exact*) exit ${KEEPS_CHANGING};; esac
  done`;

/** An overlay records deletions as device files and replaced folders in attributes that only these can read and write. */
const COPY_CAPABILITIES = [...CAPABILITIES, 'MKNOD', 'SYS_ADMIN', 'FSETID', 'SETFCAP'];

export interface VolumeCopy {
  from: string;
  to: string;
  labels: Labels;
  /** It is a database's, and worthless unless it is of one moment. */
  exact: boolean;
}

/** Makes volumes with the contents of others, which are only read. `image` has to have bash and GNU tar. */
export async function copyVolumes(podman: Podman, image: string, copies: VolumeCopy[]): Promise<void> {
  if (copies.length === 0) return;
  const mounts: Mount[] = [];
  const folders: string[] = [];
  for (const [index, { from, to, labels, exact }] of copies.entries()) {
    const folder = `${exact ? 'exact' : 'other'}${index}`;
    folders.push(folder);
    await createVolume(podman, to, labels, ROOT);
    mounts.push(
      { kind: 'volume', volume: from, target: `/from/${folder}`, readOnly: true },
      { kind: 'volume', volume: to, target: `/to/${folder}` },
    );
  }
  const name = temporaryName(podman);
  const command = ['bash', '-c', COPY_VOLUMES, 'bash', ...folders];
  const spec = { name, image, command, mounts, network: null, labels: labelsFor(podman.home, 'temporary') };
  const creation = confined(spec, { ...podman.facts, user: ROOT });
  creation.options.HostConfig.CapAdd = COPY_CAPABILITIES;
  await createFrom(podman, creation);
  await using container = new AsyncDisposableStack();
  container.defer(() => removeContainer(podman, name));
  for (const action of ['start', 'wait'] as const) await controlContainer(podman, name, action);
  const code = (await inspectContainer(podman, name))?.exitCode;
  if (code === 0) return;
  throw new BerthError(
    'engine',
    "This data folder was moved or copied, and its sessions' volumes could not be copied for it.",
    {
      fix:
        code === KEEPS_CHANGING
          ? "A companion's data keeps changing. Quit the Berth that uses the original folder, and try again."
          : 'Check that the disk is not full, and try again.',
    },
  );
}

/** An image with the same files and other labels. It shares its layers, which stay for as long as either does. */
export async function relabelImage(podman: Podman, image: string, labels: Labels): Promise<string> {
  const name = temporaryName(podman);
  await createContainer(podman, { name, image, labels, command: ['true'], mounts: [], network: null });
  try {
    return await commitContainer(podman, name);
  } finally {
    await removeContainer(podman, name);
  }
}

/** The data folder that made a volume, and when. `null` if the volume is gone. */
export async function volumeOrigin({ endpoint }: Podman, name: string) {
  const found = await volumeWithExactTime(endpoint, name);
  return found && { ...found, folder: found.labels?.[HOME_LABEL] };
}
