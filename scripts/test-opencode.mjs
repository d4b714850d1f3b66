// `npm run test:opencode`: a real OpenCode turn in an offline sandbox. It is apart from `npm test`
// because it downloads OpenCode.
import { join } from 'node:path';
import { runCommand } from './setup/commands.mjs';

const args = ['--config', 'test/opencode/vitest.config.ts', ...process.argv.slice(2)];
process.exitCode = await runCommand('test', args, join(import.meta.dirname, '..'), {
  executable: process.execPath,
});
