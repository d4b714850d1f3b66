import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { runStep } from './child.mjs';
import { majorOf } from './node.mjs';
import { which } from './programs.mjs';
import { SetupError, say } from './report.mjs';
import { fingerprint, hasStamp, writeStamp } from './stamps.mjs';
import { installSystemPackages } from './system-packages.mjs';

// Inside node_modules, so that it goes when they do.
const stampFile = (root) => join(root, 'node_modules', '.cache', 'berth', 'install.stamp');

function installKey(root, node) {
  const lockfile = join(root, 'package-lock.json');
  if (!existsSync(lockfile)) throw new SetupError(`${lockfile} is missing. Restore it from git.`);
  return fingerprint(readFileSync(lockfile, 'utf8'), majorOf(node.version), process.platform, process.arch);
}

export function needsInstall(root, node) {
  // Linked packages belong to another checkout, and `npm ci` would empty them.
  if (lstatSync(join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  return !hasStamp(stampFile(root), installKey(root, node));
}

export function recordInstall(root, node) {
  writeStamp(stampFile(root), installKey(root, node));
}

/** The environment for npm, without what the calling npm or the user's npmrc says about another Node. */
export function installEnvironment(inherited, node) {
  const { npm_config_node_gyp: _callersNodeGyp, ...env } = inherited;
  const prefix = dirname(dirname(node.executable));
  if (!existsSync(join(prefix, 'include', 'node', 'node.h'))) return env;
  // node-gyp reads the first name, and the second takes precedence in newer versions.
  return { ...env, npm_config_nodedir: prefix, npm_package_config_node_gyp_nodedir: prefix };
}

function npmCommand(node) {
  const folder = dirname(node.executable);
  const bundled = [join(folder, '..', 'lib'), folder]
    .map((base) => join(base, 'node_modules', 'npm', 'bin', 'npm-cli.js'))
    .find(existsSync);
  return bundled ? [node.executable, bundled] : ['npm'];
}

function lacksCompiler() {
  // node-pty ships binaries for macOS and Windows.
  if (process.platform !== 'linux') return false;
  return !((process.env.CXX || which('g++')) && which('make') && which('python3'));
}

/**
 * No package's install script runs by itself: npm would compile better-sqlite3, which comes with binaries, and so ask
 * for Python and Visual Studio; and npm 12 would skip node-pty's, which Linux needs. So that one is run by name.
 */
export const installSteps = (platform) => [
  { args: ['ci', '--ignore-scripts', '--include=dev', '--no-audit', '--no-fund'], folder: '' },
  ...(platform === 'linux' ? [{ args: ['run', 'install'], folder: 'node_modules/node-pty' }] : []),
];

const LOAD_NATIVE_MODULES = "require('node-pty'); require('better-sqlite3')(':memory:').close()";

export async function ensureDependencies(root, node) {
  if (!needsInstall(root, node)) return;
  if (lacksCompiler()) await installSystemPackages(['compiler']);
  say('Installing packages');
  const env = installEnvironment(process.env, node);
  for (const { args, folder } of installSteps(process.platform)) {
    if (!(await runStep([...npmCommand(node), ...args], { cwd: join(root, folder), env })))
      throw new SetupError(`npm ${args.join(' ')} failed. Fix the error above, then try again.`);
  }
  if (!(await runStep([node.executable, '-e', LOAD_NATIVE_MODULES], { cwd: root })))
    throw new SetupError(
      'A native module was installed but does not load. Fix the error above, then try again.',
    );
  recordInstall(root, node);
}
