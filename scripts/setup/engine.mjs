import { spawnSync } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { runStep } from './child.mjs';
import { which } from './programs.mjs';
import { SetupError, say } from './report.mjs';
import { canInstall, installSystemPackages } from './system-packages.mjs';

const DEFAULT_IMAGE = 'localhost/berth-base';
// A hung engine is for `berth doctor` to explain.
const IMAGE_CHECK_TIMEOUT_MS = 20_000;

// An installer's change to PATH only reaches shells opened after it.
const INSTALL_FOLDERS =
  process.platform === 'win32'
    ? ['RedHat\\Podman', 'Git\\cmd'].map((path) =>
        join(process.env.ProgramFiles ?? 'C:\\Program Files', path),
      )
    : ['/opt/podman/bin', '/opt/homebrew/bin', '/usr/local/bin'];

/** Whether a program can be run by name, after adding its usual folder to PATH if need be. */
function reach(name) {
  if (which(name)) return true;
  const installed = which(name, INSTALL_FOLDERS.join(delimiter));
  if (installed) process.env.PATH += `${delimiter}${dirname(installed)}`;
  return Boolean(installed);
}

const missingPrograms = () => ['podman', 'git'].filter((name) => !reach(name));

const couldAddMmdebstrap = () => !which('mmdebstrap') && canInstall('mmdebstrap');

function hasImage() {
  const options = { stdio: 'ignore', timeout: IMAGE_CHECK_TIMEOUT_MS };
  return spawnSync('podman', ['image', 'exists', DEFAULT_IMAGE], options).status === 0;
}

async function ensurePrograms() {
  const needs = missingPrograms();
  // It builds the image where no registry answers; taking it now saves asking twice.
  if (needs.includes('podman') && couldAddMmdebstrap()) needs.push('mmdebstrap');
  await installSystemPackages(needs);
  const [absent] = missingPrograms();
  if (absent) throw new SetupError(`${absent} is installed but not on PATH. Try again in a new terminal.`);
}

async function ensureImage(root, node) {
  if (hasImage()) return;
  say(`Building the image ${DEFAULT_IMAGE}. This takes a few minutes, once.`);
  const fix = () =>
    runStep([node.executable, join(root, 'dist', 'cli.js'), 'doctor', '--fix'], { cwd: root });
  if (await fix()) return;
  if (couldAddMmdebstrap()) {
    await installSystemPackages(['mmdebstrap']);
    if (await fix()) return;
  }
  throw new SetupError('Podman or its image is not ready. Fix the error above, then try again.');
}

/** Gets Podman, git and the default image. */
export async function ensureEngine(root, node) {
  await ensurePrograms();
  await ensureImage(root, node);
}
