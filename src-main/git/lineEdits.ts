import { diffArrays } from 'diff';

/*
 * Which lines of an earlier change a file still has. Unlike git's merge, this tells neighbouring lines apart, so that
 * one of them can be taken out while the next stays. Texts are arrays of lines without their newlines.
 */

/** Past this many differing lines, all between the first and the last of them counts as changed. */
const MAX_EDIT_LINES = 2000;

/** From `start` up to, and not including, `end`. */
type Range = [start: number, end: number];

/** One change from an old text to a new one. */
interface Hunk {
  old: Range;
  new: Range;
}

/** Where the lines of one text are in another. */
class Alignment {
  readonly #places: number[];

  constructor(
    private readonly from: string[],
    private readonly to: string[],
  ) {
    const shared = Math.min(from.length, to.length);
    let [head, tail] = [0, 0];
    while (head < shared && from[head] === to[head]) head++;
    while (head + tail < shared && from.at(-1 - tail) === to.at(-1 - tail)) tail++;
    this.#places = from.map((_, index) =>
      index < head ? index : index >= from.length - tail ? index + to.length - from.length : -1,
    );
    const middle = (text: string[]) => text.slice(head, text.length - tail);
    let [here, there] = [head, head];
    for (const part of diffArrays(middle(from), middle(to), { maxEditLength: MAX_EDIT_LINES }) ?? []) {
      if (part.added) there += part.count;
      else if (part.removed) here += part.count;
      else for (let left = part.count; left > 0; left--) this.#places[here++] = there++;
    }
  }

  /** The two ends of a text always match. `undefined` for a line that is gone. */
  placeOf(index: number): number | undefined {
    if (index < 0) return -1;
    const place = this.#places[index] ?? this.to.length;
    return place < 0 ? undefined : place;
  }

  /** The other text has these lines, with nothing between them. For an empty range: it has nothing at that place. */
  has([start, end]: Range): boolean {
    if (start === end) return this.lacks([start, end]);
    const first = this.placeOf(start) ?? Number.NaN;
    for (let index = start; index < end; index++)
      if (this.placeOf(index) !== first + index - start) return false;
    return true;
  }

  /** The lines before and after these are neighbours in the other text. */
  lacks([start, end]: Range): boolean {
    return (this.placeOf(start - 1) ?? Number.NaN) + 1 === this.placeOf(end);
  }

  hunks(): Hunk[] {
    const hunks: Hunk[] = [];
    let [oldStart, newStart] = [0, 0];
    for (let index = 0; index <= this.from.length; index++) {
      const place = this.placeOf(index);
      if (place === undefined) continue;
      if (index > oldStart || place > newStart)
        hunks.push({ old: [oldStart, index], new: [newStart, place] });
      [oldStart, newStart] = [index + 1, place + 1];
    }
    return hunks;
  }
}

const lengthOf = ([start, end]: Range) => end - start;

/** A hunk's smallest parts that make sense alone: lines that are added, deleted, or replaced one for one. */
function partsOf(hunk: Hunk): Hunk[] {
  const [removed, added] = [lengthOf(hunk.old), lengthOf(hunk.new)];
  if (removed > 0 && added > 0 && removed !== added) return [hunk];
  const line = ([start, end]: Range, index: number): Range =>
    start === end ? [start, end] : [start + index, start + index + 1];
  return Array.from({ length: Math.max(removed, added) }, (_, index) => ({
    old: line(hunk.old, index),
    new: line(hunk.new, index),
  }));
}

/** Replaces ranges, which are in order and do not overlap. */
function replace(text: string[], edits: [Range, string[]][]): string[] {
  const pieces: string[][] = [];
  let done = 0;
  for (const [[start, end], lines] of edits) {
    pieces.push(text.slice(done, start), lines);
    done = Math.max(done, end);
  }
  return [...pieces.flat(), ...text.slice(done)];
}

/** One text, compared with both sides of a change. */
function compare(before: string[], after: string[], text: string[]) {
  const [fromOld, fromNew] = [new Alignment(before, text), new Alignment(after, text)];
  const equals = (other: string[]) =>
    other.length === text.length && other.every((line, index) => line === text[index]);
  const [isOld, isNew] = [equals(before), equals(after)];
  function hasNew({ old, new: [start, end] }: Hunk): boolean {
    if (isOld || isNew) return isNew;
    if (start === end) return !fromOld.has(old);
    // A line that was moved, and moved back, is in the text too, but with other neighbours.
    const inPlace = fromNew.has([start - 1, end]) || fromNew.has([start, end + 1]) || !fromOld.has(old);
    return inPlace && fromNew.has([start, end]);
  }
  const hasOld = (hunk: Hunk) =>
    !hasNew(hunk) && (fromOld.has(hunk.old) || (lengthOf(hunk.old) === 0 && fromNew.lacks(hunk.new)));
  return { fromNew, hasNew, hasOld };
}

/** `after`, without those of its changes to `before` that were taken out of `now` again. An edited one stays. */
export function withoutUndone(before: string[], after: string[], now: string[]): string[] {
  const undone = new Alignment(before, after).hunks().filter(compare(before, after, now).hasOld);
  return replace(
    after,
    undone.map((hunk) => [hunk.new, before.slice(...hunk.old)]),
  );
}

/**
 * Finds the changes from `base` to `start` that none of the `holders` still has. Gives a function that takes just
 * those out of a text that grew from `start`, or gives `null` if that text has edited the very lines. Such an edit
 * stands where one of the `precedents` has edited them too.
 */
export function withdrawal(base: string[], start: string[], holders: string[][], precedents: string[][]) {
  const views = holders.map((text) => compare(base, start, text));
  const withdrawn: Hunk[] = [];
  for (const hunk of new Alignment(base, start).hunks()) {
    // Asked of the whole first, since a lone line such as a brace may be matched with another like it.
    const holding = views.filter(({ hasOld }) => !hasOld(hunk));
    for (const part of partsOf(hunk).filter((each) => !holding.some(({ hasNew }) => hasNew(each)))) {
      const last = withdrawn.at(-1);
      if (last?.old[1] === part.old[0] && last.new[1] === part.new[0])
        withdrawn[withdrawn.length - 1] = {
          old: [last.old[0], part.old[1]],
          new: [last.new[0], part.new[1]],
        };
      else withdrawn.push(part);
    }
  }
  const earlier = withdrawn.length > 0 ? precedents.map((text) => compare(base, start, text)) : [];

  return (text: string[]): string[] | null => {
    if (withdrawn.length === 0) return text;
    const { fromNew, hasNew, hasOld } = compare(base, start, text);
    const edits: [Range, string[]][] = [];
    for (const hunk of withdrawn) {
      if (hasOld(hunk)) continue;
      const [first] = hunk.new;
      const previous = lengthOf(hunk.new) === 0 ? fromNew.placeOf(first - 1) : undefined;
      const place = previous === undefined ? fromNew.placeOf(first) : previous + 1;
      if (place !== undefined && hasNew(hunk) && partsOf(hunk).every(hasNew))
        edits.push([[place, place + lengthOf(hunk.new)], base.slice(...hunk.old)]);
      else if (earlier.every((view) => view.hasNew(hunk) || view.hasOld(hunk))) return null;
    }
    return replace(text, edits);
  };
}
