import { addAbortListener } from 'node:events';
import { BerthError, type Problem, problemOf } from '../../common/errors.ts';
import type { Progress } from '../../sandbox/backend.ts';
import type { Check } from '../../sandbox/maintenance.ts';
import type { Home } from '../../store/home.ts';
import { BASE_IMAGE, ensureBaseImage } from './engine/baseImage.ts';
import type { Podman } from './engine/engine.ts';
import { Engine } from './engine/engine.ts';
import { imageId } from './engine/images.ts';
import {
  checkFolder,
  checkFreeze,
  checkLimits,
  checkNetwork,
  checkPort,
  checkTerminal,
  startTrial,
} from './trial.ts';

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

/** For `berth doctor`, which needs no running Berth. It has a service of its own, so that ending it disturbs none. */
export async function* diagnoseAlone(home: Home, progress: Progress, fix: boolean): AsyncGenerator<Check> {
  await using engine = new Engine({ ...home, id: `${home.id}-${process.pid}` });
  let connected = false;
  // Once there may be a container, the check in progress ends first, so that all is removed.
  using _ = addAbortListener(progress.signal, () => connected || engine[Symbol.asyncDispose]());
  for await (const check of diagnose(() => engine.connect(), fix ? progress : undefined)) {
    connected = true;
    progress.signal.throwIfAborted();
    yield check;
  }
}
