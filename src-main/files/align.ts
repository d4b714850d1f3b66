import { diffArrays } from 'diff';

/** An exact diff costs the square of this. Past it, items are matched by their content alone. */
const MAX_EDITS = 1000;

/** For each item of `after`, the index of the item of `before` that it is or replaces, or -1 if it is new. */
export function align(before: string[], after: string[]): number[] {
  // Among equal items a diff may choose any; what lies before and after the edit must stay itself.
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = alignByDiff(
    before.slice(head, before.length - tail),
    after.slice(head, after.length - tail),
  );
  return after.map((_, index) => {
    if (index < head) return index;
    const source = middle[index - head];
    return source === undefined ? index + before.length - after.length : source < 0 ? -1 : source + head;
  });
}

function alignByDiff(before: string[], after: string[]): number[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!parts) return alignByContent(before, after);
  const sources: number[] = [];
  let [next, replaced] = [0, 0];
  for (const { added, removed, count } of parts) {
    if (removed) next += count;
    else
      for (let step = 0; step < count; step++)
        sources.push(!added ? next++ : step < replaced ? next - replaced + step : -1);
    replaced = removed ? count : 0;
  }
  return sources;
}

function alignByContent(before: string[], after: string[]): number[] {
  const places = Map.groupBy([...before.keys()].reverse(), (index) => before[index]);
  return after.map((item) => places.get(item)?.pop() ?? -1);
}
