import { BerthError, type Problem, problemOf } from '../common/errors.ts';
import { BASE_IMAGE, ensureBaseImage } from '../engine/baseImage.ts';
import type { Podman } from '../engine/engine.ts';
import { imageId, type Progress } from '../engine/images.ts';
import {
  checkFolder,
  checkFreeze,
  checkLimits,
  checkNetwork,
  checkPort,
  checkTerminal,
  startTrial,
} from './trial.ts';

export type Check = { name: string } & ({ found: string } | { problem: Problem });

/** None depends on another's result. */
const CHECKS = {
  Folder: checkFolder,
  Terminal: checkTerminal,
  Port: checkPort,
  Network: checkNetwork,
  Freeze: checkFreeze,
};

/** Checks all that a session needs, as far as it can. With `fix`, builds a missing image. */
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
    await using trial = await startTrial(podman, image).catch((error) => {
      throw cannotStart(problemOf(error));
    });
    yield { name, found: await checkLimits(trial) };

    for (const [name, check] of Object.entries(CHECKS)) {
      yield await check(trial).then(
        (found) => ({ name, found }),
        (error) => ({ name, problem: problemOf(error) }),
      );
    }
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

function cannotStart(problem: Problem): BerthError {
  // A folder that cannot be mounted is explained already.
  if (problem.code === 'project') return new BerthError(problem.code, problem.message, problem);
  const detail = [problem.message, problem.detail].filter(Boolean).join('\n');
  const fix = FIXES.find(([sign]) => sign.test(detail))?.[1];
  return new BerthError('engine', 'Podman cannot start a container.', {
    fix: fix ?? `Run \`podman run --rm --init ${BASE_IMAGE} true\` and mend what it reports.`,
    detail,
  });
}
