import { BerthError } from '../common/errors.ts';
import { toText } from '../common/fileNames.ts';
import type { Handle } from '../sandbox/handle.ts';
import { withRipgrepOrGrep } from './searchCommand.ts';

export const MAX_MATCHES = 1000;
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const SHOWN_CHARS = 240;
const CHARS_BEFORE_MATCH = 16;

export interface Search {
  query: string;
  matchCase?: boolean;
  regex?: boolean;
}

export interface Match {
  path: string;
  line: number;
  /** The line, or the part of it around the match. */
  text: string;
}

function excerpt(line: string, { query, regex }: Search): string {
  const text = line.trim();
  const from = regex ? 0 : text.toLowerCase().indexOf(query.toLowerCase()) - CHARS_BEFORE_MATCH;
  return from > 1 ? `…${text.slice(from, from + SHOWN_CHARS)}` : text.slice(0, SHOWN_CHARS);
}

/** Searches the text of every file that is not ignored, with ripgrep or else grep. */
export async function searchFiles(handle: Handle, search: Search, signal?: AbortSignal) {
  const { query: pattern, regex = false, matchCase } = search;
  const letterCase = matchCase ? 'match' : 'ignore';
  const command = {
    pattern,
    where: '.',
    regex,
    letterCase,
    maxColumns: 4000,
    nul: true,
    quiet: true,
  } as const;
  const { code, output, cutShort } = await withRipgrepOrGrep(command, async (argv) => {
    const enough = new AbortController();
    const output = { stdout: '', stderr: '' };
    let lines = 0;
    const onOutput = (chunk: Buffer, stream: 'stdout' | 'stderr') => {
      const text = chunk.toString('latin1');
      output[stream] += text;
      lines += text.split('\0').length - 1;
      if (lines > MAX_MATCHES + 1 || output[stream].length > MAX_OUTPUT_BYTES) enough.abort();
    };
    const code = await handle
      .run({ argv }, { onOutput, signal: AbortSignal.any([enough.signal, ...(signal ? [signal] : [])]) })
      .catch((error) => {
        if (!enough.signal.aborted) throw error;
        return 0;
      });
    return { code, output, cutShort: enough.signal.aborted };
  });
  if (code > 1 && output.stderr && !output.stdout) {
    throw new BerthError(
      'invalid',
      search.regex ? 'That is not a valid regular expression.' : 'The search failed.',
      { detail: output.stderr.slice(0, 2000) },
    );
  }
  const matches: Match[] = [];
  // ripgrep adds a note, with no NUL, where a file turns out to be binary after a match.
  const rows = output.stdout.replace(/^[^\0\n]*: WARNING: stopped searching binary file[^\0\n]*\n/gm, '');
  for (const [, name = '', line, text = ''] of rows.matchAll(/\.\/([^\0]*)\0(\d+):([^\n]*)\n/gy)) {
    const whole = Buffer.from(text, 'latin1').toString();
    matches.push({ path: toText(name), line: Number(line), text: excerpt(whole, search) });
  }
  return {
    matches: matches.slice(0, MAX_MATCHES).sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line),
    more: cutShort || matches.length > MAX_MATCHES,
  };
}
