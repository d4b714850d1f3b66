import { spawnSync } from 'node:child_process';
import { mkdirSync, realpathSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { runStep } from './child.mjs';
import { isExecutable, putFirstOnPath, which } from './programs.mjs';
import { SetupError, say } from './report.mjs';
import { hasStamp, writeStamp } from './stamps.mjs';

const NODE_MAJOR = 24;
// The first with `mkdtempDisposable`.
const NODE_MINOR = 4;
const NODE_SPEC = `nodejs=${NODE_MAJOR}`;
const HOW_TO_INSTALL =
  `Install Node ${NODE_MAJOR}.${NODE_MINOR} or later from https://nodejs.org (with nvm: nvm install ${NODE_MAJOR}), or install ` +
  'micromamba so that Berth can fetch a copy of its own. Then run this command again.';

export const majorOf = (version) => Number.parseInt(version.replace(/^v/, ''), 10);

export const isNewEnough = (version) =>
  majorOf(version) > NODE_MAJOR ||
  (majorOf(version) === NODE_MAJOR && Number(version.split('.')[1]) >= NODE_MINOR);

export function cacheFolder(platform, env, home) {
  if (platform === 'win32') return join(env.LOCALAPPDATA || join(home, 'AppData', 'Local'), 'berth', 'Cache');
  if (platform === 'darwin') return join(home, 'Library', 'Caches', 'berth');
  return join(isAbsolute(env.XDG_CACHE_HOME ?? '') ? env.XDG_CACHE_HOME : join(home, '.cache'), 'berth');
}

function versionOf(executable) {
  return spawnSync(executable, ['--version'], { encoding: 'utf8' }).stdout?.trim() ?? '';
}

function findConda() {
  // These tools are often shell functions, which name their executable in the environment.
  const named = [process.env.MAMBA_EXE, process.env.CONDA_EXE].filter((path) => path && isExecutable(path));
  return which('micromamba') ?? which('mamba') ?? which('conda') ?? named[0];
}

async function fetchNode() {
  const prefix = join(cacheFolder(process.platform, process.env, homedir()), `node-${NODE_MAJOR}`);
  const executable = process.platform === 'win32' ? join(prefix, 'node.exe') : join(prefix, 'bin', 'node');
  const stamp = join(prefix, 'berth.stamp');
  const cached = hasStamp(stamp, NODE_SPEC) ? versionOf(executable) : '';
  if (isNewEnough(cached)) return { executable, version: cached };

  const conda = findConda();
  if (!conda) {
    throw new SetupError(`This is Node ${process.versions.node}, which is too old. ${HOW_TO_INSTALL}`);
  }
  say(`Node ${process.versions.node} is too old. Fetching Node ${NODE_MAJOR} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  mkdirSync(dirname(prefix), { recursive: true });
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const created = await runStep([conda, 'create', '--yes', '--prefix', prefix, ...channel, NODE_SPEC]);
  const version = created ? versionOf(executable) : '';
  if (!isNewEnough(version)) throw new SetupError(`${conda} could not fetch Node. ${HOW_TO_INSTALL}`);
  writeStamp(stamp, NODE_SPEC);
  return { executable, version };
}

/** Finds or fetches a Node that is new enough, and makes it the `node` of every child process. */
export async function ensureNode() {
  const node = isNewEnough(process.version)
    ? { executable: process.execPath, version: process.version }
    : await fetchNode();
  // Moving a folder such as /usr/bin to the front for no reason would shadow the user's other programs.
  const onPath = which('node');
  if (!onPath || realpathSync(onPath) !== realpathSync(node.executable)) {
    putFirstOnPath(dirname(node.executable));
  }
  return node;
}
