import { mkdtempDisposable, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { BerthError } from '../common/errors.ts';
import { runProgram } from '../common/process.ts';
import type { Podman } from './engine.ts';
import { imageId, type Progress } from './images.ts';
import type { Labels } from './labels.ts';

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

/** Builds with the `podman` command, which knows how to pack a context, and gives the image's id. */
export async function buildImage(
  podman: Podman,
  build: Build,
  { output, signal }: Progress,
): Promise<string> {
  await using folder = await mkdtempDisposable(path.join(podman.home.runtime, 'build-'));
  const file = path.join(folder.path, 'Containerfile');
  const ignoreFile = path.join(folder.path, 'ignore');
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
