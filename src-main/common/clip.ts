export const GAP = '[… left out …]';

/** Text of at most `max` characters: its start and its end, with a word on what is left out between. */
export function clip(text: string, max: number, headShare = 0.5): string {
  if (text.length <= max) return text;
  const gap = `\n${GAP}\n`;
  const room = Math.max(0, max - gap.length);
  const head = Math.floor(room * headShare);
  return (text.slice(0, head) + gap + text.slice(text.length - (room - head))).slice(0, max).toWellFormed();
}

/** The first line, shortened to fit. */
export function headline(text: string, max: number): string {
  const line = text.trim().split('\n', 1)[0]?.trim() ?? '';
  return line.length <= max
    ? line
    : `${line.slice(0, max - 1).replace(/\s+\S{0,15}$|[\ud800-\udbff]$/, '')}…`;
}

/** A message's first line as the name of a session or a checkpoint, without characters that could disguise it. */
export const titleFrom = (message: string, max: number): string =>
  headline(message.replace(/[^\P{Cc}\n]|\p{Bidi_Control}/gu, ' '), max);
