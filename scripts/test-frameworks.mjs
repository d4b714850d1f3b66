// `node scripts/run.mjs test-frameworks`: real frameworks in Preview. It is apart from `npm test`
// because it downloads them, and waits out a compile of two minutes.
import { join } from 'node:path';
import { runCommand } from './setup/commands.mjs';

const vitest = ['--config', 'test/frameworks/vitest.config.ts', ...process.argv.slice(2)];
const root = join(import.meta.dirname, '..');
process.exitCode = await runCommand('test', vitest, root, { executable: process.execPath });
