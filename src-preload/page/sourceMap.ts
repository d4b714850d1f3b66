export interface SourceMap {
  sources?: string[];
  mappings?: string;
  /** In place of the others, in a map that is made of several. */
  sections?: { offset: { line: number; column: number }; map: SourceMap }[];
}

const DIGITS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/';

/** The numbers of one segment: five bits a digit, lowest first, with the sign in the lowest bit. */
function numbersOf(segment: string): number[] {
  const numbers: number[] = [];
  let value = 0;
  let shift = 0;
  for (const char of segment) {
    const digit = DIGITS.indexOf(char);
    value |= (digit & 31) << shift;
    shift += 5;
    if (digit & 32) continue;
    numbers.push(value & 1 ? -(value >>> 1) : value >>> 1);
    value = shift = 0;
  }
  return numbers;
}

/** Where a place in built code came from. All lines and columns count from 0. */
export function originalPlace(
  map: SourceMap,
  line: number,
  column: number,
): { file: string; line: number } | null {
  const section = map.sections?.findLast(
    ({ offset }) => offset.line < line || (offset.line === line && offset.column <= column),
  );
  if (section) {
    const { offset } = section;
    return originalPlace(
      section.map,
      line - offset.line,
      offset.line === line ? column - offset.column : column,
    );
  }
  let found = null;
  let source = 0;
  let sourceLine = 0;
  for (const [index, segments] of (map.mappings ?? '').split(';', line + 1).entries()) {
    let at = 0;
    for (const segment of segments.split(',')) {
      const [columns = 0, sources, lines = 0] = numbersOf(segment);
      at += columns;
      if (sources === undefined) continue;
      source += sources;
      sourceLine += lines;
      if (index === line && (at <= column || !found))
        found = { file: map.sources?.[source] ?? '', line: sourceLine };
    }
  }
  return found;
}
