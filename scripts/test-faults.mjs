// The fault tests with 200 kills, where `npm test` makes a few.
import { spawnSync } from 'node:child_process';
import { ROOT } from './support/tools.mjs';

const args = ['node_modules/vitest/vitest.mjs', 'run', '.faults.', ...process.argv.slice(2)];
const env = { BERTH_KILLS: '200', ...process.env };
process.exitCode = spawnSync(process.execPath, args, { cwd: ROOT, env, stdio: 'inherit' }).status;
