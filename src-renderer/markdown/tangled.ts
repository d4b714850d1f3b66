/** Lists and quotes inside each other. */
const MAX_DEPTH = 10;
const MAX_INDENT = 80;
/** The parser's time grows with the square of the marks in one run of lines. */
const MAX_WORK = 1500 ** 2;
const WORK_PER_LINE = 500;
const MAX_CHARS = 500_000;

/**
 * Whether parsing this as Markdown could freeze the window. A model that is stuck repeats one token,
 * and 12,000 characters of "- " keep the parser busy for tens of seconds.
 */
export function isTooSlowToParse(text: string): boolean {
  if (text.length > MAX_CHARS) return true;
  let [work, marks, fence] = [0, 0, ''];
  for (const line of text.split(/\r\n?|\n/)) {
    if (fence) {
      if (line.trim().startsWith(fence)) fence = '';
      continue;
    }
    fence = /^(`{3,}(?=[^`]*$)|~{3,})/.exec(line.slice(0, 200))?.[1] ?? '';
    const opening = /^(?:[\s>]|[-+*]\s|\d{1,9}[.)]\s)*/.exec(line.slice(0, 2 * MAX_INDENT))?.[0] ?? '';
    if (opening.length > MAX_INDENT || (opening.match(/[->+*.)]/g)?.length ?? 0) > MAX_DEPTH) return true;
    const before = line.trim() ? marks : 0;
    marks = before + 1 + (line.match(/[*_~[\]`<@|&\\]|www\.|:\/\//g)?.length ?? 0);
    if ((work += WORK_PER_LINE + marks ** 2 - before ** 2) > MAX_WORK) return true;
  }
  return false;
}
