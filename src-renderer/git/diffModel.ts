import { diffArrays } from 'diff';

/** An exact diff costs the square of this. Past it, all between the first and last change is one change. */
const MAX_EDITS = 3000;
const MAX_WORD_EDITS = 60;
export const CONTEXT_LINES = 3;

/** `start` counts from 0. */
export interface Span {
  start: number;
  count: number;
}

/** Lines that are the same on both sides, or lines of one side that the other replaces. */
export interface Block {
  changed: boolean;
  old: Span;
  new: Span;
}

/** Each line keeps its LF, so a missing last one is a change. */
export const splitLines = (text: string | null): string[] => text?.match(/[^\n]*\n|[^\n]+/g) ?? [];

export function diffBlocks(before: string[], after: string[]): Block[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [removed, added] = [before, after].map((lines) => lines.slice(head, lines.length - tail)) as [
    string[],
    string[],
  ];

  const blocks: Block[] = [];
  const at = { old: 0, new: 0 };
  const add = (changed: boolean, oldCount: number, newCount: number) => {
    if (oldCount + newCount === 0) return;
    if (blocks.at(-1)?.changed !== changed)
      blocks.push({ changed, old: { start: at.old, count: 0 }, new: { start: at.new, count: 0 } });
    const last = blocks.at(-1) as Block;
    last.old.count += oldCount;
    last.new.count += newCount;
    at.old += oldCount;
    at.new += newCount;
  };
  add(false, head, head);
  const parts =
    removed.length && added.length ? diffArrays(removed, added, { maxEditLength: MAX_EDITS }) : undefined;
  if (!parts) add(true, removed.length, added.length);
  for (const part of parts ?? [])
    add(part.added || part.removed, part.added ? 0 : part.count, part.removed ? 0 : part.count);
  add(false, tail, tail);
  return blocks;
}

export function countLines(blocks: Block[]) {
  const sum = (side: 'old' | 'new') =>
    blocks.reduce((total, block) => total + (block.changed ? block[side].count : 0), 0);
  return { added: sum('new'), removed: sum('old') };
}

/** A row has the index of its line on either side or both. */
export type Row =
  | {
      kind: 'line';
      changed: boolean;
      old?: number;
      new?: number /** The line that it replaces, or that replaces it. */;
      twin?: number;
    }
  | { kind: 'hunk'; block: Block }
  | { kind: 'gap'; count: number; key: number };

/** `opened` has the keys of the gaps that are shown in full. */
export function* diffRows(blocks: Block[], split: boolean, opened: ReadonlySet<number>): Generator<Row> {
  for (const [index, block] of blocks.entries()) {
    const line = (side: 'old' | 'new', step: number) =>
      step < block[side].count ? block[side].start + step : undefined;
    if (!block.changed) {
      const above = index === 0 ? 0 : CONTEXT_LINES;
      const hidden = block.old.count - above - (index === blocks.length - 1 ? 0 : CONTEXT_LINES);
      for (let step = 0; step < block.old.count; step++) {
        if (step === above && hidden > 1 && !opened.has(block.old.start)) {
          yield { kind: 'gap', count: hidden, key: block.old.start };
          step += hidden - 1;
        } else yield { kind: 'line', changed: false, old: line('old', step), new: line('new', step) };
      }
      continue;
    }
    yield { kind: 'hunk', block };
    if (split) {
      for (let step = 0; step < Math.max(block.old.count, block.new.count); step++)
        yield { kind: 'line', changed: true, old: line('old', step), new: line('new', step) };
      continue;
    }
    for (let step = 0; step < block.old.count; step++)
      yield { kind: 'line', changed: true, old: line('old', step), twin: line('new', step) };
    for (let step = 0; step < block.new.count; step++)
      yield { kind: 'line', changed: true, new: line('new', step), twin: line('old', step) };
  }
}

/** A line in parts, with those marked that its twin lacks. Lines that have little in common get no marks. */
export function markWords(line: string, twin: string | undefined): { text: string; marked: boolean }[] {
  const words = (text: string) => text.match(/[\p{L}\p{N}_]+|\s+|./gsu) ?? [];
  const parts =
    twin === undefined ? undefined : diffArrays(words(twin), words(line), { maxEditLength: MAX_WORD_EDITS });
  const own = (parts ?? [])
    .filter(({ removed }) => !removed)
    .map(({ value, added }) => ({ text: value.join(''), marked: added }));
  const shared = own.reduce((sum, { text, marked }) => sum + (marked ? 0 : text.trim().length), 0);
  return parts && shared * 3 >= line.trim().length ? own : [{ text: line, marked: false }];
}
