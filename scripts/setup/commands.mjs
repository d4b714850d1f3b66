import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runForeground, runStep } from './child.mjs';
import { SetupError } from './report.mjs';

const TYPESCRIPT_PROJECTS = ['src-main', 'src-preload', 'src-renderer'];

/** A package's own script: the shims in node_modules/.bin need a shell on Windows. */
function binOf(root, packageName, name) {
  const folder = join(root, 'node_modules', packageName);
  const { bin } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  return join(folder, typeof bin === 'string' ? bin : bin[name]);
}

export async function build(root, node) {
  if (!(await runStep([node.executable, join(root, 'scripts', 'build.mjs')], { cwd: root }))) {
    throw new SetupError('The build failed. Fix the error above, then try again.');
  }
}

/** Runs a command whose set-up is done, and returns its exit code. */
export async function runCommand(command, args, root, node) {
  const run = (script, scriptArgs, cwd = root) =>
    runForeground([node.executable, script, ...scriptArgs], cwd);
  switch (command) {
    case 'start':
      // npm moves to the checkout, but a relative FOLDER is meant from where the user is.
      return run(join(root, 'dist', 'cli.js'), args, process.env.INIT_CWD || process.cwd());
    case 'test':
      return run(binOf(root, 'vitest', 'vitest'), ['run', ...args]);
    case 'lint':
      return (
        (await run(binOf(root, '@biomejs/biome', 'biome'), ['check', '.', ...args])) ||
        run(binOf(root, 'dependency-cruiser', 'depcruise'), TYPESCRIPT_PROJECTS)
      );
    case 'typecheck':
      for (const project of TYPESCRIPT_PROJECTS) {
        const code = await run(binOf(root, 'typescript', 'tsc'), ['-p', `${project}/tsconfig.json`, ...args]);
        if (code !== 0) return code;
      }
      return 0;
    default:
      return run(join(root, 'scripts', `${command}.mjs`), args);
  }
}
