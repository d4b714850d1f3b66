// Checks what users install: the npm tarball, a git URL, and the packaged Linux app.
import { spawnSync } from 'node:child_process';
import { ROOT } from './support/tools.mjs';

const args = [
  'node_modules/vitest/vitest.mjs',
  'run',
  '--config=test/package/vitest.config.ts',
  ...process.argv.slice(2),
];
process.exitCode = spawnSync(process.execPath, args, {
  cwd: ROOT,

  stdio: 'inherit',
}).status;
