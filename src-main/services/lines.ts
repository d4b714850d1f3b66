/** A longer line is broken into several. */
export const MAX_LINE_CHARS = 8000;

/** Every escape sequence and control character but colours, tabs and carriage returns. */
const NOT_TEXT =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to remove
  /\x1b(?!\[[\d;:]*m)(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)?|[ -/]*[0-~])?|[\0-\b\v\f\x0e-\x1a\x1c-\x1f\x7f-\x9f]/g;

/** A line as a terminal would leave it: a carriage return redraws it, as progress bars do. */
export function settle(line: string): string[] {
  const text = line.replace(NOT_TEXT, '').split('\r').findLast(Boolean) ?? '';
  if (text.length <= MAX_LINE_CHARS) return [text];
  return text.match(new RegExp(`.{1,${MAX_LINE_CHARS}}`, 'gsu')) ?? [];
}

/** Cuts output into whole lines and the start of the next. */
export function splitLines(output: string): { lines: string[]; rest: string } {
  const lines = output.split('\n');
  const rest = (lines.at(-1)?.length ?? 0) > MAX_LINE_CHARS ? '' : (lines.pop() ?? '');
  return { lines: lines.flatMap(settle), rest };
}
