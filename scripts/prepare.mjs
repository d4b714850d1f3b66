// npm runs this after installing and before packing, under whichever Node it has.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from './setup/commands.mjs';
import { ensureDependencies } from './setup/dependencies.mjs';
import { ensureNode } from './setup/node.mjs';

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const node = await ensureNode();

// For a global install from git, npm links its temporary clone into the global folder, and then
// unpacks the package through that link into the clone, which it is deleting.
const { npm_config_global_prefix: prefix = '' } = process.env;
const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'berth');
if (/_cacache[\\/]tmp/.test(root) && existsSync(installed) && realpathSync(installed) === root) {
  unlinkSync(installed);
  mkdirSync(installed);
}

// Nor does it install that clone's packages.
if (!existsSync(join(root, 'node_modules', 'esbuild'))) {
  for (const name of ['npm_config_global', 'npm_config_prefix', 'npm_config_location'])
    delete process.env[name];
  await ensureDependencies(root, node);
}
await build(root, node);
