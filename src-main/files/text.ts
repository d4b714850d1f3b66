import { BerthError } from '../common/errors.ts';
import { ENCODINGS } from '../model/fileLimits.ts';
import { align } from './align.ts';
import { bomFor, bomLength, decode, detectEncoding, encode } from './encodings.ts';

const LINE_END = /\r\n|\r|\n/g;
/** The longest character of any encoding here. */
const MAX_CHARACTER_BYTES = 4;

const asBuffer = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
const withLf = (text: string) => text.replace(/\r\n?/g, '\n');
const decodeBody = (bytes: Buffer, encoding: string) =>
  decode(bytes.subarray(bomLength(bytes, encoding)), encoding);

/** A file's text, with LF line ends and no BOM, or `null` if it is binary. `as` overrides detection. */
export function decodeText(bytes: Uint8Array, as?: string): { text: string; encoding: string } | null {
  const encoding = as ?? detectEncoding(asBuffer(bytes));
  return encoding ? { text: withLf(decodeBody(asBuffer(bytes), encoding)), encoding } : null;
}

/** What `decodeText` leaves out. */
export function describeForm(bytes: Buffer, encoding: string) {
  const text = decodeBody(bytes, encoding);
  const kinds = Object.entries({ LF: /(?<!\r)\n/, CRLF: /\r\n/, CR: /\r(?!\n)/ }).filter(([, each]) =>
    each.test(text),
  );
  return {
    bom: bomLength(bytes, encoding) > 0,
    endings: kinds.length > 1 ? 'Mixed' : (kinds[0]?.[0] ?? 'LF'),
  };
}

/** Line `n` is the bytes from `starts[n]` to `ends[n]`, and its ending runs from there to the next start. */
function findLines(bytes: Buffer, encoding: string) {
  const width = encode('\n', encoding).length;
  const unit = (at: number) => {
    if (width === 1 || at + width > bytes.length) return bytes[at];
    return encoding === 'utf-16be' ? bytes.readUInt16BE(at) : bytes.readUInt16LE(at);
  };
  const starts = [bomLength(bytes, encoding)];
  const ends: number[] = [];
  for (let at = starts[0] ?? 0; at + width <= bytes.length; at += width) {
    const code = unit(at);
    if (code !== 10 && code !== 13) continue;
    ends.push(at);
    if (code === 13 && unit(at + width) === 10) at += width;
    starts.push(at + width);
  }
  ends.push(bytes.length);
  return { starts, ends };
}

function encodeStrictly(text: string, encoding: string, line: number): Buffer {
  const holds = (part: string) => decode(encode(part, encoding), encoding) === part;
  if (holds(text)) return encode(text, encoding);
  throw cannotHold(encoding, `“${[...text].find((character) => !holds(character))}” on line ${line}`);
}

const cannotHold = (encoding: string, what: string) =>
  new BerthError(
    'invalid',
    `${ENCODINGS[encoding] ?? encoding} cannot hold ${what}, so the file was not saved.`,
    {
      fix: 'Remove it, or save the file as UTF-8.',
    },
  );

/** Some bytes do not come back from their text: invalid ones, and letters that Shift JIS has twice. */
function editLine(bytes: Buffer, text: string, encoding: string, line: number): Buffer {
  if (encode(decode(bytes, encoding), encoding).equals(bytes)) return encodeStrictly(text, encoding, line);
  const pieces: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += pieces.at(-1)?.length ?? 1) {
    const tries = Array.from({ length: MAX_CHARACTER_BYTES }, (_, more) => bytes.subarray(at, at + more + 1));
    pieces.push(tries.findLast((each) => [...decode(each, encoding)].length === 1) ?? bytes.subarray(at));
  }
  const [before, after] = [pieces.map((piece) => decode(piece, encoding)), [...text]];
  return Buffer.concat(
    align(before, after).map((source, index) => {
      const character = after[index] ?? '';
      return (before[source] === character && pieces[source]) || encodeStrictly(character, encoding, line);
    }),
  );
}

/**
 * The bytes of `original` with its text changed to `newText`. The BOM stays, and so do the bytes and the
 * ending of each line that was not touched. A new line ends as the one above it does.
 */
export function encodeEdit(original: Uint8Array, newText: string, encoding?: string): Buffer {
  const bytes = asBuffer(original);
  const as = encoding ?? detectEncoding(bytes) ?? 'utf-8';
  const text = withLf(newText);
  const [before, after] = [withLf(decodeBody(bytes, as)).split('\n'), text.split('\n')];
  const { starts, ends } = findLines(bytes, as);
  const [lf, cr] = [encode('\n', as), encode('\r', as)];
  const endingOf = (line: number) =>
    line >= 0 && line < starts.length - 1 ? bytes.subarray(ends[line], starts[line + 1]) : null;

  const parts = [bytes.subarray(0, starts[0])];
  let above = endingOf(0) ?? lf;
  // With its LF, a line is never taken for the last one, which has no ending to keep.
  const marked = (lines: string[]) =>
    lines.map((line, index) => (index < lines.length - 1 ? `${line}\n` : line));
  align(marked(before), marked(after)).forEach((source, index) => {
    const line = after[index] ?? '';
    const old = source < 0 ? Buffer.alloc(0) : bytes.subarray(starts[source], ends[source]);
    parts.push(before[source] === line ? old : editLine(old, line, as, index + 1));
    if (index === after.length - 1) return;
    const ending = endingOf(source) ?? above;
    // An LF straight after a CR would join it.
    above = index > 0 && line === '' && above.equals(cr) && ending.equals(lf) ? cr : ending;
    parts.push(above);
  });
  const result = Buffer.concat(parts);
  if (withLf(decode(result.subarray(starts[0]), as)) !== text) throw cannotHold(as, 'this text');
  return result;
}

/** The same file in another encoding, with its line endings as they are. */
export function convertEncoding(bytes: Buffer, from: string, to: string, text: string): Buffer {
  const edited = encodeEdit(Buffer.from(decodeBody(bytes, from)), text, 'utf-8').toString();
  const endings = edited.match(LINE_END) ?? [];
  const lines = edited
    .split(LINE_END)
    .map((line, index) => encodeStrictly(line + (endings[index] ?? ''), to, index + 1));
  return Buffer.concat(to.startsWith('utf-16') ? [bomFor(to), ...lines] : lines);
}

/** A run of whole lines. `start` counts from 0. */
export interface Lines {
  start: number;
  count: number;
}

/** `target` with some of its lines replaced by some of `source`, byte for byte. */
export function spliceLines(target: Buffer, replaced: Lines, source: Buffer, taken: Lines): Buffer {
  const [into, from] = [detectEncoding(target), detectEncoding(source)];
  if (!into || !from || !encode('\n', into).equals(encode('\n', from))) {
    throw new BerthError(
      'invalid',
      'The two versions have different encodings, so only the whole file can be taken.',
    );
  }
  const bounds = (bytes: Buffer, encoding: string, { start, count }: Lines) => {
    const { starts } = findLines(bytes, encoding);
    return [starts[start] ?? bytes.length, starts[start + count] ?? bytes.length];
  };
  const [start, end] = bounds(target, into, replaced);
  return Buffer.concat([
    target.subarray(0, start),
    source.subarray(...bounds(source, from, taken)),
    target.subarray(end),
  ]);
}
