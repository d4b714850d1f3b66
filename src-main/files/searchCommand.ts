import { BerthError } from '../common/errors.ts';
import { SKIPPED_FOLDERS } from '../common/skippedFolders.ts';
import { NOT_INSTALLED } from '../sandbox/workspaceGit.ts';

export interface SearchCommand {
  pattern: string;
  /** A folder or a file. */
  where: string;
  regex: boolean;
  /** `smart` ignores letter case where the pattern has no capital. Only ripgrep can; grep then matches case. */
  letterCase: 'match' | 'ignore' | 'smart';
  /** ripgrep cuts longer lines. */
  maxColumns: number;
  /** A NUL follows each path, in place of a colon. */
  nul?: boolean;
  /** In the order of their paths, which is slower. */
  sorted?: boolean;
  /** Says nothing of files that cannot be read. */
  quiet?: boolean;
}

/** Searches with ripgrep, or with grep in an image that lacks it. Both print `path:line:text`. */
export async function withRipgrepOrGrep<Result extends { code: number | null }>(
  { pattern, where, regex, letterCase, maxColumns, nul, sorted, quiet }: SearchCommand,
  run: (argv: string[]) => Promise<Result>,
): Promise<Result> {
  const when = (condition: boolean | undefined, option: string) => (condition ? [option] : []);
  const common = [
    '--line-number',
    '--with-filename',
    ...when(nul, '--null'),
    ...when(quiet, '--no-messages'),
    ...when(letterCase === 'ignore', '--ignore-case'),
    ...when(!regex, '--fixed-strings'),
    ...['-e', pattern, '--', where],
  ];
  const ripgrep = [
    ...'rg --no-config --hidden --no-require-git --no-heading --crlf'.split(' '),
    ...[`--max-columns=${maxColumns}`, '--max-columns-preview'],
    ...when(letterCase === 'smart', '--smart-case'),
    ...when(sorted, '--sort=path'),
    ...SKIPPED_FOLDERS.searching.map((name) => `--glob=!${name}`),
  ];
  const grep = [
    'grep',
    '-rI',
    ...when(regex, '-E'),
    ...SKIPPED_FOLDERS.searching.map((name) => `--exclude-dir=${name}`),
  ];
  for (const program of [ripgrep, grep]) {
    const result = await run([...program, ...common]);
    if (result.code !== NOT_INSTALLED) return result;
  }
  throw new BerthError('failed', "This session's image has neither ripgrep nor grep.", {
    fix: 'Choose an image with one of them in Edit settings.',
  });
}
