import { readFile } from 'node:fs/promises';
import { BerthError } from '../../../common/errors.ts';
import { resourceFile } from '../../../common/installation.ts';
import { runProgram } from '../../../common/process.ts';
import { Queue } from '../../../common/queue.ts';
import type { Progress } from '../../../sandbox/backend.ts';
import { buildImage } from './build.ts';
import type { Podman } from './engine.ts';
import { imageId, pullImage } from './images.ts';

export const BASE_IMAGE = 'localhost/berth-base';

const builds = new Queue();

/** The default image's id. It is built on first use, once, however many sessions ask. */
export async function ensureBaseImage(podman: Podman, progress: Progress): Promise<string> {
  return (
    (await imageId(podman, BASE_IMAGE)) ??
    builds.run(
      async () => (await imageId(podman, BASE_IMAGE)) ?? buildBaseImage(podman, progress),
      '',
      progress.signal,
    )
  );
}

async function buildBaseImage(podman: Podman, progress: Progress): Promise<string> {
  progress.output(`Building ${BASE_IMAGE}. This happens once and takes a few minutes.\n`);
  const contents = await readFile(resourceFile('Containerfile'), 'utf8');
  const parent = /^FROM\s+(\S+)/m.exec(contents)?.[1] ?? '';
  try {
    if (!(await imageId(podman, parent))) await pullImage(podman, parent, progress);
  } catch (error) {
    // The fallback copies the running Node into the image, so it needs a Linux one that is not Electron.
    if (progress.signal.aborted || process.platform !== 'linux' || process.versions.electron) throw error;
    progress.output("No container registry answers, so the image is built from Debian's packages.\n");
    return buildFromDebian(podman, progress);
  }
  const build = {
    tag: BASE_IMAGE,
    contents,
    context: resourceFile(),
    ignore: '*',
    network: true,
    labels: {},
  };
  return buildImage(podman, build, progress);
}

async function buildFromDebian(podman: Podman, { output, signal }: Progress): Promise<string> {
  const args = [resourceFile('image-from-debian.sh'), BASE_IMAGE, process.execPath];
  const env = { ...process.env, PODMAN: podman.program };
  const { code, stderr } = await runProgram('sh', args, { env, signal, onOutput: output });
  const id = code === 0 ? await imageId(podman, BASE_IMAGE) : null;
  if (id) return id;
  throw new BerthError(
    'image',
    `${BASE_IMAGE} could not be built from a registry or from Debian's packages.`,
    {
      fix: 'Connect to the internet once. Without a registry, the mmdebstrap package must be installed.',
      detail: stderr.split('\n').slice(-12).join('\n'),
    },
  );
}
