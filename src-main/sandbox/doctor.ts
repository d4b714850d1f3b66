import { BerthError, type Problem, problemOf } from '../common/errors.ts';
import { BASE_IMAGE, ensureBaseImage } from '../engine/baseImage.ts';
import type { Podman } from '../engine/engine.ts';
import { imageId, type Progress } from '../engine/images.ts';
import { runToEnd } from '../engine/oneShot.ts';
import { limitsFor } from './environment.ts';

export type Check = { name: string } & ({ found: string } | { problem: Problem });

/** Checks Podman, the image and a real container start, as far as they go. With `fix`, builds a missing image. */
export async function* diagnose(connect: () => Promise<Podman>, fix?: Progress): AsyncGenerator<Check> {
  let name = 'Podman';
  try {
    const podman = await connect();
    const { version, rootless } = podman.facts;
    yield { name, found: `${version}, ${rootless ? 'rootless' : 'rootful'}` };

    name = 'Image';
    const image = fix ? await ensureBaseImage(podman, fix) : await imageId(podman, BASE_IMAGE);
    if (!image) {
      throw new BerthError('image', `${BASE_IMAGE} is not built yet.`, {
        fix: 'Run `berth doctor --fix`, or open a project and Berth builds it.',
      });
    }
    yield { name, found: BASE_IMAGE };

    name = 'Container';
    await runToEnd(podman, { image, command: ['node', '--version'], mounts: [] }).catch((error) => {
      throw cannotStart(problemOf(error).message);
    });
    const { memoryBytes, processes } = limitsFor(podman.facts);
    yield {
      name,
      found: memoryBytes && processes ? 'starts' : 'starts; this host cannot limit its memory or processes',
    };
  } catch (error) {
    yield { name, problem: problemOf(error) };
  }
}

const FIXES: [RegExp, string][] = [
  [/catatonit|container-init/, 'Install the catatonit package.'],
  [/hybrid mode|cgroup/, 'Install the runc package, or boot with cgroup v2.'],
  [
    /newuidmap|subuid|subgid/,
    'Install the uidmap package and give your user a range in /etc/subuid and /etc/subgid.',
  ],
  [/no space left/, 'Free some disk space.'],
];

function cannotStart(detail: string): BerthError {
  const fix = FIXES.find(([sign]) => sign.test(detail))?.[1];
  return new BerthError('engine', 'Podman cannot start a container.', {
    fix: fix ?? `Run \`podman run --rm --init ${BASE_IMAGE} true\` and mend what it reports.`,
    detail,
  });
}
