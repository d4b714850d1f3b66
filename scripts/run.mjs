// Behind every npm script: does the set-up that a command needs, then runs it. This file and setup/ must
// work under Node 16 with no node_modules.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { offerAppArmorProfile } from './setup/apparmor.mjs';
import { build, runCommand } from './setup/commands.mjs';
import { ensureDependencies } from './setup/dependencies.mjs';
import { ensureEngine } from './setup/engine.mjs';
import { ensureNode } from './setup/node.mjs';
import { planFor } from './setup/plan.mjs';
import { SetupError, say } from './setup/report.mjs';
import { ensureTestTools } from './setup/test-tools.mjs';

const EXIT_USAGE = 2;

async function main([command = '', ...args]) {
  const root = dirname(dirname(fileURLToPath(import.meta.url)));
  const plan = planFor(command, args, (name) => existsSync(join(root, 'scripts', `${name}.mjs`)));
  if (!plan) {
    say('Usage: node scripts/run.mjs start|test|build|lint|typecheck|SCRIPT [ARGS]');
    return EXIT_USAGE;
  }

  const node = await ensureNode();
  await ensureDependencies(root, node);
  if (plan.build) await build(root, node);
  if (plan.testTools) await ensureTestTools();
  if (plan.engine !== 'unused') {
    try {
      await ensureEngine(root, node);
    } catch (error) {
      if (plan.engine === 'required' || !(error instanceof SetupError)) throw error;
      say(`${error.message}\nStarting anyway: Berth shows what is missing and how to fix it.`);
    }
  }
  const opensWindow = command === 'start' && existsSync(resolve(process.env.INIT_CWD ?? '', args[0] ?? ''));
  if (opensWindow && process.platform === 'linux') await offerAppArmorProfile(root);
  return runCommand(command, args, root, node);
}

try {
  process.exitCode = await main(process.argv.slice(2));
} catch (error) {
  if (!(error instanceof SetupError)) throw error;
  say(error.message);
  process.exitCode = 1;
}
