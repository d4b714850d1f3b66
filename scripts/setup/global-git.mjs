import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, renameSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

/**
 * To install from git, npm prepares a temporary clone with a second `npm install`. With `--global` that one is global
 * too: it moves the package's folder aside and links the clone there, and the package is lost with the clone.
 * This puts the folder back. package.json bundles its dependencies so that npm is not unpacking them there meanwhile.
 */
export function undoLinkToClone(root, env) {
  if (!env._PACOTE_NO_PREPARE_ || env.npm_config_global !== 'true') return;
  const modules = join(
    env.npm_config_global_prefix,
    process.platform === 'win32' ? '' : 'lib',
    'node_modules',
  );
  const installed = join(modules, 'berth');
  if (!existsSync(installed) || !lstatSync(installed).isSymbolicLink() || realpathSync(installed) !== root)
    return;
  unlinkSync(installed);
  const aside = readdirSync(modules).find((name) => name.startsWith('.berth-'));
  if (aside) renameSync(join(modules, aside), installed);
  else mkdirSync(installed);
}
