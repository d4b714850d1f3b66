// The `berth` command. It runs under any Node from 16 on, and hands over to one that Berth runs on.
import module from 'node:module';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runForeground } from './setup/child.mjs';
import { cacheFolder, ensureNode, isNewEnough } from './setup/node.mjs';
import { SetupError, say } from './setup/report.mjs';

if (isNewEnough(process.version)) {
  // Compiled code is kept between runs, which shortens every command.
  module.enableCompileCache(join(cacheFolder(process.platform, process.env, homedir()), 'compiled'));
  await import(new URL('main.js', import.meta.url).href);
} else {
  try {
    const { executable } = await ensureNode();
    process.exitCode = await runForeground([
      executable,
      fileURLToPath(import.meta.url),
      ...process.argv.slice(2),
    ]);
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(error.message);
    process.exitCode = 1;
  }
}
