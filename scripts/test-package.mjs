// Checks what users install: the npm tarball, a git URL, and the packaged Linux app.
import { spawnSync } from 'node:child_process';
import { ROOT } from './support/tools.mjs';

const args = ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, args, {
  cwd: ROOT,
  env: { ...process.env, BERTH_SUITE: 'package' },
  stdio: 'inherit',
}).status;
