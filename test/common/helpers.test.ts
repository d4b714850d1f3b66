import { setImmediate as nextTurn } from 'node:timers/promises';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { nameToText, toBytes, toText } from '../../src-main/common/fileNames.ts';
import { OutputTail } from '../../src-main/common/outputTail.ts';
import { Wakeups } from '../../src-main/common/wakeups.ts';

test('wake-ups that come while a loop is busy make one more round, and an abort ends its wait', async () => {
  const ending = new AbortController();
  const wakeups = new Wakeups(ending.signal);
  let rounds = 0;
  const loop = async () => {
    for (; !ending.signal.aborted; rounds++) await wakeups.next();
  };
  for (let times = 0; times < 3; times++) wakeups.wake();
  const ended = loop();
  await nextTurn();
  expect(rounds).toBe(1);
  ending.abort();
  await ended;
  expect(rounds).toBe(2);
});

test('a tail is the end of the output, however its bytes were cut up', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), fc.integer({ min: 1, max: 5 }), (text, size) => {
      const [bytes, tail] = [Buffer.from(text), new OutputTail(6)];
      let all = '';
      for (let at = 0; at < bytes.length; at += size) all += tail.add(bytes.subarray(at, at + size));
      expect([all, tail.text]).toEqual([text, text.slice(-6)]);
    }),
  );
});

test("a snapshot's name and the file tree's are the same name, whatever its bytes", async () => {
  await fc.assert(
    fc.property(fc.uint8Array(), (array) => {
      const bytes = Buffer.from(array);
      expect(toText(bytes.toString('latin1'))).toBe(nameToText(bytes));
      expect(toBytes(nameToText(bytes))).toBe(bytes.toString('latin1'));
    }),
  );
});
