import { BerthError } from '../common/errors.ts';
import { hasRawBytes, nameToBytes, nulFields, toText } from '../common/fileNames.ts';
import type { CallOptions, Handle } from './handle.ts';

/** The names of half a million files fit. */
const MAX_OUTPUT_BYTES = 128 * 1024 * 1024;
export const NOT_INSTALLED = 127;

export interface InsideOptions extends CallOptions {
  /** A submodule, relative to the workspace. */
  folder?: string;
  env?: Record<string, string>;
  maxBytes?: number;
}

/** Reads take no lock, so they never make a command in a terminal fail. */
const GIT_ENVIRONMENT = {
  GIT_OPTIONAL_LOCKS: '0',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_TERMINAL_PROMPT: '0',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_EDITOR: 'true',
  LC_ALL: 'C',
};

/** Node passes arguments as UTF-8 only, so other bytes go as octal escapes that a shell turns back. */
const UNESCAPE = `for a; do shift; a=$(printf "%bx" "$a"); set -- "$@" "\${a%x}"; done; exec "$@"`;
const toOctal = (text: string) =>
  Array.from(nameToBytes(text), (byte) => `\\0${byte.toString(8).padStart(3, '0')}`).join('');

export function gitCommand(argv: string[], { folder, env }: InsideOptions = {}) {
  const placed = folder ? ['sh', '-c', 'cd "./$0" && exec "$@"', folder, ...argv] : argv;
  return {
    argv: placed.some(hasRawBytes) ? ['sh', '-c', UNESCAPE, 'sh', ...placed.map(toOctal)] : placed,
    env: { ...GIT_ENVIRONMENT, ...env },
  };
}

const capture = (handle: Handle, argv: string[], options: InsideOptions = {}) =>
  handle.capture(gitCommand(argv, options), { maxBytes: MAX_OUTPUT_BYTES, ...options });

/** Runs the sandbox's git. */
export const tryGitInside = (handle: Handle, args: string[], options?: InsideOptions) =>
  capture(handle, ['git', ...args], options);

export function gitFailure(
  { code, stdout, stderr }: Awaited<ReturnType<typeof capture>>,
  message = 'git failed in the sandbox.',
) {
  if (code === NOT_INSTALLED && /git: .*not found/.test(stderr)) {
    return new BerthError('failed', "This session's image has no git.", {
      fix: 'Choose an image with git in Edit settings.',
    });
  }
  return new BerthError('failed', message, { detail: (stderr || stdout.toString()).slice(-4000) });
}

async function outputOf(running: ReturnType<typeof capture>): Promise<Buffer> {
  const result = await running;
  if (result.code !== 0) throw gitFailure(result);
  return result.stdout;
}

export const gitInside = (handle: Handle, args: string[], options?: InsideOptions) =>
  outputOf(tryGitInside(handle, args, options));

/** Runs several git commands as one fixed script. Whatever varies goes in `args`. */
export const scriptInside = (handle: Handle, script: string, args: string[], options?: InsideOptions) =>
  outputOf(capture(handle, ['sh', '-ec', script, 'sh', ...args], options));

/** For scripts: from here on git uses a copy of the index in `$scratch`, and the user's staging stays as it is. */
export const SCRATCH_INDEX = `
  scratch=$(mktemp -d); trap 'rm -rf "$scratch"' EXIT
  index=$(git rev-parse --git-path index)
  if [ -f "$index" ]; then cp -p "$index" "$scratch/index"; fi
  export GIT_INDEX_FILE="$scratch/index"`;

export const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;

/** What the sandbox says is an object id becomes an argument of the host's git, so it must be one. */
export function objectId(text: string | Buffer | undefined): string {
  const id = text?.toString().trim() ?? '';
  if (OBJECT_ID.test(id)) return id;
  throw new BerthError('failed', "The sandbox's git gave an answer that makes no sense.");
}

const MAX_IGNORED = 20_000;

/** Ignored files, and ignored folders as `a/b/`. None where there is no git. */
export async function listIgnoredInside(handle: Handle): Promise<string[]> {
  const { stdout } = await tryGitInside(handle, [
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--directory',
  ]);
  return nulFields(stdout).slice(0, MAX_IGNORED).map(toText);
}
