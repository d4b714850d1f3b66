// npm runs this after installing and before packing, under whichever Node it has.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from './setup/commands.mjs';
import { ensureDependencies } from './setup/dependencies.mjs';
import { undoLinkToClone } from './setup/global-git.mjs';
import { ensureNode } from './setup/node.mjs';

const root = dirname(dirname(fileURLToPath(import.meta.url)));
undoLinkToClone(root, process.env);
const node = await ensureNode();
// For a global install from git, npm prepares the clone without installing its packages there.
if (!existsSync(join(root, 'node_modules', 'esbuild'))) {
  for (const name of ['npm_config_global', 'npm_config_prefix', 'npm_config_location'])
    delete process.env[name];
  await ensureDependencies(root, node);
}
await build(root, node);
