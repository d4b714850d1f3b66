import { spawnSync } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { runStep } from './child.mjs';
import { confirm, consentFor } from './consent.mjs';
import { installFolders, which } from './programs.mjs';
import { SetupError, say } from './report.mjs';
import { currentUser } from './system-change.mjs';
import { canInstall, installSystemPackages } from './system-packages.mjs';

const DEFAULT_IMAGE = 'localhost/berth-base';
// A hung engine is for `berth doctor` to explain.
const ANSWER_TIMEOUT_MS = 20_000;

/** Whether a program can be run by name, after adding its usual folder to PATH if need be. */
function reach(name) {
  if (which(name)) return true;
  // An installer's change to PATH only reaches shells opened after it.
  const installed = which(name, installFolders(process.platform, process.env).join(delimiter));
  if (installed) process.env.PATH += `${delimiter}${dirname(installed)}`;
  return Boolean(installed);
}

const missingPrograms = () => ['podman', 'git'].filter((name) => !reach(name));

const couldAddMmdebstrap = () => !which('mmdebstrap') && canInstall('mmdebstrap');

const askPodman = (...args) => spawnSync('podman', args, { encoding: 'utf8', timeout: ANSWER_TIMEOUT_MS });

const hasImage = () => askPodman('image', 'exists', DEFAULT_IMAGE).status === 0;

/** `missing`, `stopped`, or `ready` where there is nothing to do. `list` gives `podman machine list` as JSON. */
export function machineState(platform, env, list) {
  if (platform === 'linux' || env.CONTAINER_HOST) return 'ready';
  try {
    const machines = JSON.parse(list());
    if (machines.length === 0) return 'missing';
    return machines.some(({ Running }) => Running) ? 'ready' : 'stopped';
  } catch {
    // A broken Podman is for `berth doctor` to explain.
    return 'ready';
  }
}

/** On macOS and Windows, Podman can tell of its images only once it has a running machine. */
async function ensureMachine(berth) {
  const list = () => askPodman('machine', 'list', '--format', 'json').stdout;
  const state = machineState(process.platform, process.env, list);
  if (state === 'ready') return;
  if (state === 'missing') {
    const consent = consentFor(currentUser());
    say('Podman needs a virtual machine on this system, which is a download of about 1 GB.');
    if (consent === 'unavailable' || (consent === 'ask' && !(await confirm('Create it?'))))
      throw new SetupError('No Podman machine was created. `npm start -- machine` creates one.');
    if (!(await berth(['machine', '--yes'])))
      throw new SetupError('Podman has no machine. Fix the error above, then try again.');
  }
  say('Starting the Podman machine');
  // Berth starts it on connecting. Whatever else the check finds, the next step reports.
  await berth(['doctor'], { stdio: 'ignore' });
}

async function ensurePrograms() {
  const needs = missingPrograms();
  // It builds the image where no registry answers; taking it now saves asking twice.
  if (needs.includes('podman') && couldAddMmdebstrap()) needs.push('mmdebstrap');
  await installSystemPackages(needs);
  const [absent] = missingPrograms();
  if (absent) throw new SetupError(`${absent} is installed but not on PATH. Try again in a new terminal.`);
}

async function ensureImage(berth) {
  if (hasImage()) return;
  say(`Building the image ${DEFAULT_IMAGE}. This takes a few minutes, once.`);
  const fix = () => berth(['doctor', '--fix']);
  if (await fix()) return;
  if (couldAddMmdebstrap()) {
    await installSystemPackages(['mmdebstrap']);
    if (await fix()) return;
  }
  throw new SetupError('Podman or its image is not ready. Fix the error above, then try again.');
}

/** Gets Podman and its machine, git and the default image. */
export async function ensureEngine(root, node) {
  await ensurePrograms();
  const berth = (args, options) =>
    runStep([node.executable, join(root, 'dist', 'cli.js'), ...args], { cwd: root, ...options });
  await ensureMachine(berth);
  await ensureImage(berth);
}
