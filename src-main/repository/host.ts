import { BerthError, errnoOf } from '../common/errors.ts';
import { type ProgramOptions, type ProgramResult, runProgram } from '../common/process.ts';

/** Nothing that a project's files name may run on the host, and no read may write to the repository. */
const SAFE_OPTIONS = [
  '--no-optional-locks',
  '--literal-pathspecs',
  ...[
    'core.fsmonitor=false',
    'core.hooksPath=/dev/null',
    'safe.bareRepository=explicit',
    // Git for Windows otherwise stops at 260 characters, and a clone lies deeper than its project.
    'core.longpaths=true',
    'gc.auto=0',
    'maintenance.auto=false',
  ].flatMap((setting) => ['-c', setting]),
];

/** Set when Berth is started from a git hook, these would point git at some other repository. */
const REPOSITORY_VARIABLES = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)$/;

/** Runs the host's git. Never in a clone that a sandbox has had: its configuration can name programs. */
export async function tryGit(
  folder: string,
  args: string[],
  options: ProgramOptions = {},
): Promise<ProgramResult> {
  const inherited = Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLES.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C', ...options.env };
  return runProgram('git', ['-C', folder, ...SAFE_OPTIONS, ...args], {
    ...options,
    env,
    endChildren: true,
  }).catch((error) => {
    if (errnoOf(error) !== 'ENOENT') throw error;
    throw new BerthError('project', 'git is not installed on this computer.', { fix: 'Install git.' });
  });
}

export async function gitBytes(folder: string, args: string[], options?: ProgramOptions): Promise<Buffer> {
  const { code, stdout, stderr } = await tryGit(folder, args, options);
  if (code === 0) return stdout;
  throw new BerthError('project', `git failed in ${folder}.`, { detail: stderr });
}

/** git's output, without its last newline. */
export async function git(folder: string, args: string[], options?: ProgramOptions): Promise<string> {
  return (await gitBytes(folder, args, options)).toString().replace(/\n$/, '');
}
