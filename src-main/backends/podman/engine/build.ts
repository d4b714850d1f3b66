import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { BerthError, messageOf } from '../../../common/errors.ts';
import { runProgram } from '../../../common/process.ts';
import type { Progress } from '../../../sandbox/backend.ts';
import type { Podman } from './engine.ts';
import { imageId, pullImage } from './images.ts';
import type { Labels } from './labels.ts';
import { shortImageNames } from './shortNames.ts';

export interface Build {
  tag: string;
  /** The Containerfile's text. */
  contents: string;
  context: string;
  /** The text of a .containerignore. */
  ignore: string;
  network: boolean;
  labels: Labels;
}

/** With no terminal to ask in, `podman build` refuses most short names. The API takes them from Docker Hub, as Docker does. */
async function pullShortNames(podman: Podman, containerfile: string, progress: Progress): Promise<void> {
  for (const name of shortImageNames(containerfile)) {
    try {
      if (!(await imageId(podman, name))) await pullImage(podman, name, progress);
    } catch (error) {
      progress.signal.throwIfAborted();
      // The build may not need that stage, or may find the image through the user's registries.conf.
      progress.output(`${messageOf(error)}\n`);
    }
  }
}

/** Builds with the `podman` command, which knows how to pack a context, and gives the image's id. */
export async function buildImage(
  podman: Podman,
  build: Build,
  { output, signal }: Progress,
): Promise<string> {
  await pullShortNames(podman, build.contents, { output, signal });
  // Not in Berth's folder for sockets, which macOS removes when it has been empty for some days.
  const folder = await mkdtemp(path.join(tmpdir(), 'berth-build-'));
  await using cleanUp = new AsyncDisposableStack();
  cleanUp.defer(() => rm(folder, { recursive: true, force: true }));
  const file = path.join(folder, 'Containerfile');
  const ignoreFile = path.join(folder, 'ignore');
  await Promise.all([writeFile(file, build.contents), writeFile(ignoreFile, build.ignore)]);
  const { rlimits, ociRuntime } = podman.facts;
  const { cliOptions } = podman.endpoint;
  const args = [
    ...(ociRuntime && cliOptions.length === 0 ? [`--runtime=${ociRuntime}`] : cliOptions),
    'build',
    `--tag=${build.tag}`,
    `--file=${file}`,
    `--ignorefile=${ignoreFile}`,
    '--force-rm',
    ...(build.network ? [] : ['--network=none']),
    ...Object.entries(rlimits).flatMap(([name, hard]) => (hard ? [`--ulimit=${name}=${hard}:${hard}`] : [])),
    ...Object.entries(build.labels).map(([name, value]) => `--label=${name}=${value}`),
    build.context,
  ];
  const { code, stderr } = await runProgram(podman.program, args, { signal, onOutput: output });
  const id = code === 0 ? await imageId(podman, build.tag) : null;
  if (id) return id;
  throw new BerthError('image', 'The image did not build.', {
    detail: stderr.split('\n').slice(-12).join('\n'),
  });
}
