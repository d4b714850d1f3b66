import * as fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { nameToBytes, nameToText } from '../../src-main/common/fileNames.ts';
import { convertEncoding, decodeText, encodeEdit, spliceLines } from '../../src-main/files/text.ts';
import { diffBlocks, diffRows, splitLines } from '../../src-renderer/git/diffModel.ts';

const bytesOf = (text, encoding) => Buffer.from(iconv.encode(text, encoding));
const raw = (text) => Buffer.from(text, 'latin1');

test.each([
  ['utf-8', '\ufeffone é\r\nX two\nthree\rfour'],
  ['utf-16le', '\ufeffone 😀\r\nX \u0a0d\n'],
  ['utf-16be', '\ufeffone\nX\r\n'],
  ['utf-16le', 'no mark\r\nX\r\n'],
  ['windows-1252', 'café “X” costs 5 €\r\n'],
  ['windows-1252', 'X = "Größe für Bäume"; // déjà vu, señor, não\n'],
  ['shift_jis', 'const greeting = "こんにちは";\r\nX\r\n'],
  ['shift_jis', '日本語のテキスト X\n'],
  ['windows-1251', 'X Это обычный текст на русском языке, который написан для проверки.\n'],
])('%s is recognised in %j, and an edit changes one character', (encoding, text) => {
  const original = bytesOf(text, encoding);
  const decoded = decodeText(original);
  expect(decoded).toEqual({ encoding, text: text.replace('\ufeff', '').replace(/\r\n?/g, '\n') });
  expect(encodeEdit(original, decoded.text.replace('X', 'Y'))).toEqual(
    bytesOf(text.replace('X', 'Y'), encoding),
  );
});

test.each([
  ['shift_jis', 'X \xed\x40 \xfa\x5c \x87\x90 X\n'],
  ['utf-8', 'X \xff \xe2\x82 \xc3\xa9 X\n'],
  ['windows-1252', 'X \x81\x8d X'],
])('%s bytes that their text does not give back survive an edit of their line', (encoding, text) => {
  const edited = decodeText(raw(text), encoding).text.replaceAll('X', 'Y');
  expect(encodeEdit(raw(text), edited, encoding)).toEqual(raw(text.replaceAll('X', 'Y')));
});

test('a character that the encoding lacks is named with its line', () => {
  expect(() => encodeEdit(raw('caf\xe9\n'), 'café\n日')).toThrow('Windows-1252 cannot hold “日” on line 2');
  expect(() => convertEncoding(raw('a'), 'utf-8', 'shift_jis', '😀')).toThrow('Shift JIS cannot hold “😀”');
});

test('new lines end as their neighbours do, and converting keeps the endings', () => {
  expect(encodeEdit(raw('a\r\nb'), 'first\na\nb\nc\n').toString()).toBe('first\r\na\r\nb\r\nc\r\n');
  expect(convertEncoding(raw('\xe9\r\nb\n'), 'windows-1252', 'utf-8', 'é日\nb\n').toString()).toBe(
    'é日\r\nb\n',
  );
});

test('binary files have no text', () => {
  expect(decodeText(raw('\x89PNG\r\n\x1a\n\0\0\0\rIHDR'))).toBeNull();
  expect(decodeText(Buffer.alloc(64))).toBeNull();
});

const texts = fc.string({ unit: fc.constantFrom('a', 'b', 'é', '\n', '\r\n', '\r'), maxLength: 40 });
const encodings = fc.constantFrom('utf-8', 'utf-16le', 'utf-16be', 'windows-1252');

test('any bytes come back from their own text, and any edit reads back', async () => {
  await fc.assert(
    fc.property(
      fc.uint8Array(),
      fc.constantFrom('utf-8', 'utf-16le', 'shift_jis', 'windows-1252'),
      (bytes, encoding) => {
        expect(encodeEdit(bytes, decodeText(bytes, encoding).text, encoding)).toEqual(Buffer.from(bytes));
      },
    ),
  );
  await fc.assert(
    fc.property(texts, texts, encodings, (before, after, encoding) => {
      const saved = encodeEdit(bytesOf(before, encoding), after, encoding);
      expect(decodeText(saved, encoding).text).toBe(after.replace(/\r\n?/g, '\n'));
    }),
  );
});

test('changing any one letter changes only its bytes', async () => {
  await fc.assert(
    fc.property(texts, texts, encodings, (head, tail, encoding) => {
      const original = bytesOf(`${head}a${tail}`, encoding);
      expect(encodeEdit(original, `${head}Z${tail}`, encoding)).toEqual(bytesOf(`${head}Z${tail}`, encoding));
    }),
    { numRuns: 2000 },
  );
});

test('taking every hunk of a diff gives the other side, and its rows show every line once', async () => {
  const lines = fc.string({ unit: fc.constantFrom('a', 'b', '\n'), maxLength: 60 });
  await fc.assert(
    fc.property(lines, lines, fc.boolean(), (before, after, split) => {
      const blocks = diffBlocks(splitLines(before), splitLines(after));
      const taken = blocks
        .filter(({ changed }) => changed)
        .reduceRight((bytes, block) => spliceLines(bytes, block.old, raw(after), block.new), raw(before));
      expect(taken.toString()).toBe(after);
      const rows = [...diffRows(blocks, split, new Set(blocks.map((block) => block.old.start)))];
      expect(rows.flatMap((row) => row.new ?? [])).toEqual([...splitLines(after).keys()]);
      expect(rows.flatMap((row) => row.old ?? [])).toEqual([...splitLines(before).keys()]);
    }),
  );
});

test('any file name survives as well-formed text', async () => {
  const names = fc.oneof(fc.uint8Array(), fc.string({ unit: fc.constantFrom('é', '/', '\u{10ff99}') }));
  await fc.assert(
    fc.property(names, (name) => {
      const text = nameToText(Buffer.from(name));
      expect(text.isWellFormed()).toBe(true);
      expect(nameToBytes(text)).toEqual(Buffer.from(name));
    }),
  );
});
