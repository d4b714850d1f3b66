import { isUtf8 } from 'node:buffer';
import { analyse } from 'chardet';
import iconv from 'iconv-lite';
import { ENCODINGS } from '../model/fileLimits.ts';

const BOMS: Record<string, Buffer> = {
  'utf-8': Buffer.of(0xef, 0xbb, 0xbf),
  'utf-16le': Buffer.of(0xff, 0xfe),
  'utf-16be': Buffer.of(0xfe, 0xff),
};

/** As far as git looks for the NUL that makes a file binary. */
const SNIFFED_BYTES = 8000;
/** Below this, chardet's guess is no better than the commonest legacy encoding. */
const MIN_CONFIDENCE = 35;

export const decode = (bytes: Buffer, encoding: string): string =>
  iconv.decode(bytes, encoding, { stripBOM: false });

export const encode = (text: string, encoding: string): Buffer =>
  Buffer.from(iconv.encode(text, encoding, { addBOM: false }));

export const bomFor = (encoding: string): Buffer => BOMS[encoding] ?? Buffer.alloc(0);

export function bomLength(bytes: Buffer, encoding: string): number {
  const bom = bomFor(encoding);
  return bom.equals(bytes.subarray(0, bom.length)) ? bom.length : 0;
}

/** `null` for a binary file. A wrong guess shows wrong letters, but no byte is lost by it. */
export function detectEncoding(bytes: Buffer): string | null {
  const head = bytes.subarray(0, SNIFFED_BYTES);
  const marked = Object.keys(BOMS).find((encoding) => bomLength(bytes, encoding) > 0);
  if (marked) return decode(head, marked).includes('\0') ? null : marked;
  if (head.includes(0)) {
    const isLatin = (encoding: string) =>
      /^[\t\n\r -~\xa0-\xff\u2010-\u20ac]{2,}$/.test(decode(head, encoding));
    return bytes.length % 2 === 0 ? (['utf-16le', 'utf-16be'].find(isLatin) ?? null) : null;
  }
  if (isUtf8(bytes)) return 'utf-8';

  // Source code is mostly ASCII, which would drown out the few words that tell.
  const from = Math.max(0, bytes.findIndex((byte) => byte >= 0x80) - 1);
  const words = bytes
    .toString('latin1', from, from + 32 * SNIFFED_BYTES)
    .split(/[\0- ]+/)
    .filter((word) => /[\x80-\xff]/.test(word));
  const sample = Buffer.from(words.join(' '), 'latin1');
  // chardet gives up on fewer than a dozen Japanese letters.
  const japanese = decode(sample, 'shift_jis');
  if (/[\u3041-\u30fc]{2}/.test(japanese) && !japanese.slice(0, -1).includes('\ufffd')) return 'shift_jis';
  const guess = analyse(sample).find(({ name }) => name.toLowerCase() in ENCODINGS || name === 'ISO-8859-1');
  const name = guess && guess.confidence >= MIN_CONFIDENCE ? guess.name.toLowerCase() : '';
  return name in ENCODINGS && !name.startsWith('utf-16') ? name : 'windows-1252';
}
