import { isUtf8 } from 'node:buffer';

/**
 * A Linux file name is any bytes. One that is not UTF-8 travels as text all the same: each of its high
 * bytes stands as a character from the end of the last private-use plane, which JSON and URLs keep.
 */
const ESCAPE_BASE = 0x10ff00;
const ESCAPED = /([\u{10ff80}-\u{10ffff}])/u;

export const hasRawBytes = (name: string): boolean => ESCAPED.test(name);

export function nameToText(bytes: Buffer): string {
  const text = bytes.toString();
  if (isUtf8(bytes) && !hasRawBytes(text)) return text;
  const raw = bytes.toString('latin1');
  // Part by part, so that a folder has the same name in every path.
  if (raw.includes('/')) {
    return raw
      .split('/')
      .map((part) => nameToText(Buffer.from(part, 'latin1')))
      .join('/');
  }
  return String.fromCodePoint(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : ESCAPE_BASE + byte)));
}

export function nameToBytes(name: string): Buffer {
  return Buffer.concat(
    name
      .split(ESCAPED)
      .map((part, index) =>
        index % 2 ? Buffer.of((part.codePointAt(0) ?? 0) - ESCAPE_BASE) : Buffer.from(part),
      ),
  );
}

/** The fields of `-z` output. They are byte strings until `toText`. */
export const nulFields = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1);

/** A byte string has one character for each byte of a name. git's output is read, and snapshots are stored, that way. */
export const toText = (bytes: string): string =>
  /[\x80-\xff]/.test(bytes) ? nameToText(Buffer.from(bytes, 'latin1')) : bytes;

export const toBytes = (name: string): string =>
  /\P{ASCII}/u.test(name) ? nameToBytes(name).toString('latin1') : name;

/** What the file system takes for a path below `root` that is given as a byte string. */
export const bytePath = (root: string, bytes: string): Buffer =>
  Buffer.from(bytes ? `${toBytes(root).replace(/\/$/, '')}/${bytes}` : toBytes(root), 'latin1');

export const nulList = (names: string[]): Buffer => nameToBytes(names.map((name) => `${name}\0`).join(''));
