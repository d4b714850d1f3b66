import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { clip, GAP } from '../../../common/clip.ts';
import { OutputTail } from '../../../common/outputTail.ts';
import { withRipgrepOrGrep } from '../../../files/searchCommand.ts';
import { relativeToWorkspace } from './files.ts';
import { loose, type ToolContext, textContent, tool } from './tool.ts';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
const SEARCH_SECONDS = 30;
/** Of a command's output, this much of the start and of the end is kept. */
const HEAD_CHARS = 8000;
const TAIL_CHARS = 24_000;
const PROGRESS_MS = 100;
const MAX_MATCH_CHARS = 240;

/** Nothing here can answer a prompt or quit a pager. */
const UNATTENDED = {
  CI: '1',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  PYTHONUNBUFFERED: '1',
};

/** Gives `code: null` if the time ran out or `enough` characters came. */
async function collect(
  argv: string[],
  context: ToolContext,
  seconds: number,
  enough = Number.POSITIVE_INFINITY,
) {
  let [head, total] = ['', 0];
  const tail = new OutputTail(TAIL_CHARS);
  const output = () => {
    const afterHead = total - head.length;
    return (
      head + (afterHead > TAIL_CHARS ? `\n${GAP}\n` : '') + (afterHead > 0 ? tail.text.slice(-afterHead) : '')
    );
  };
  const stop = new AbortController();
  const limit = setTimeout(() => stop.abort(), seconds * 1000);
  let showing: NodeJS.Timeout | undefined;
  function onText(text: string) {
    head += text.slice(0, HEAD_CHARS - head.length);
    if ((total += text.length) > enough) stop.abort();
    showing ??= setTimeout(() => {
      showing = undefined;
      context.progress(output());
    }, PROGRESS_MS);
  }
  try {
    const signal = AbortSignal.any([context.signal, stop.signal]);
    return {
      code: await context.handle.runKeepingTail({ argv, env: UNATTENDED }, tail, { signal, onText }),
      output: output(),
    };
  } catch (error) {
    if (!stop.signal.aborted) throw error;
    return { code: null, output: output() };
  } finally {
    clearTimeout(limit);
    clearTimeout(showing);
  }
}

/** Without colours, and without what a progress bar drew over. */
export const plain = (text: string): string =>
  stripVTControlCharacters(text)
    .split('\n')
    .map((line) => line.trimEnd().split('\r').at(-1))
    .join('\n')
    .trimEnd();

/** Models write for bash. One pipe keeps output and errors in order. */
const SHELL = 'exec "$(command -v bash || echo sh)" -c "$0" 2>&1';

export const commandTools = {
  run: tool({
    description: `Run a shell command in the project. It is ended after "seconds" (default ${DEFAULT_SECONDS}).`,
    kind: 'execute',
    input: z.object({ command: z.string(), seconds: loose(z.number()).optional() }),
    title: ({ command }) => command,
    async run({ command, seconds: wanted }, context) {
      const seconds = Math.min(MAX_SECONDS, wanted && wanted > 0 ? wanted : DEFAULT_SECONDS);
      const { code, output } = await collect(['sh', '-c', SHELL, command], context, seconds);
      const end = code === null ? `[Ended after ${seconds} s without finishing]` : `[Exit code ${code}]`;
      return {
        text: `${clip(plain(output), context.maxChars - end.length - 1, 0.25)}\n${end}`.trimStart(),
        failed: code !== 0,
        shown: textContent(code === 0 ? output : `${output.trimEnd()}\n${end}`.trimStart()),
      };
    },
  }),

  search: tool({
    description: 'Find lines that match a regular expression.',
    kind: 'search',
    input: z.object({ pattern: z.string(), path: z.string().optional() }),
    title: ({ pattern }) => `Search for ${pattern}`,
    async run({ pattern, path }, context) {
      const where = relativeToWorkspace(path ?? '.');
      if (where.split('/')[0] === '..') return { text: `${path} is outside the project.`, failed: true };
      const command = {
        pattern,
        where,
        regex: true,
        letterCase: 'smart',
        maxColumns: MAX_MATCH_CHARS,
        sorted: true,
      } as const;
      const { code, output } = await withRipgrepOrGrep(command, (argv) =>
        collect(argv, context, SEARCH_SECONDS, HEAD_CHARS + TAIL_CHARS),
      );
      if (code === 1) return { text: 'Nothing matches.' };
      const lines = plain(output)
        .split('\n')
        .map((line) => line.replace(/^\.\//, '').slice(0, 2 * MAX_MATCH_CHARS));
      const text = lines.join('\n');
      const more = '\n[There may be more. Narrow the search.]';
      const whole = code !== null && text.length <= context.maxChars;
      return {
        text: whole ? text : text.slice(0, context.maxChars - more.length) + more,
        failed: Boolean(code),
      };
    },
  }),
};
