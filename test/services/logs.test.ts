import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Events } from '../../src-main/model/events.ts';
import { MAX_LINE_CHARS } from '../../src-main/services/lines.ts';
import { appendEntries, entriesBackwards } from '../../src-main/services/logFile.ts';
import { Logs } from '../../src-main/services/logs.ts';
import { severityOf } from '../../src-renderer/services/severity.ts';
import { tempFolder } from '../support/project.ts';

const newLogs = () => new Logs({ data: tempFolder() }, new Events());
const texts = async (logs, query = {}) =>
  (await logs.read('a', { lines: 1e6, ...query })).map(({ text }) => text);

test('sources come back interleaved as they were written, across the chunks that are read', async () => {
  const line = fc.record({ source: fc.constantFrom('web', 'Web', '../db é'), size: fc.nat(7000) });
  await fc.assert(
    fc.asyncProperty(
      fc.array(line, { maxLength: 300, size: 'max' }),
      fc.integer({ min: 1, max: 300 }),
      async (all, lines) => {
        const logs = newLogs();
        const written = all.map(({ source, size }, index) => ({
          source,
          text: `${index} ${'é'.repeat(size)}`,
        }));
        for (const { source, text } of written) logs.append('a', source, `${text}\n`);
        expect(await logs.read('a', { lines })).toMatchObject(written.slice(-lines));
        expect(await texts(logs, { source: 'Web' })).toEqual(
          written.flatMap(({ source, text }) => (source === 'Web' ? text : [])),
        );
      },
    ),
    { numRuns: 10 },
  );
});

test('a line is what a terminal would show, however the output is cut', async () => {
  const output = 'one\r\n10%\r100%\n\x1b[2K\x1b]0;title\x07\x1b[32mgreen\x1b[0m\x00\n\nno end';
  await fc.assert(
    fc.asyncProperty(fc.nat(output.length), async (cut) => {
      const logs = newLogs();
      for (const part of [output.slice(0, cut), output.slice(cut)]) logs.append('a', 'web', part);
      logs.flush();
      expect(await texts(logs)).toEqual(['one', '100%', '\x1b[32mgreen\x1b[0m', '', 'no end']);
    }),
    { numRuns: 40 },
  );
});

test('an endless line is broken, and `since` leaves older lines out', async () => {
  const logs = newLogs();
  logs.append('a', 'web', 'x'.repeat(MAX_LINE_CHARS + 5));
  expect((await texts(logs)).map(({ length }) => length)).toEqual([MAX_LINE_CHARS, 5]);
  const [{ time }] = await logs.read('a', { lines: 1 });
  expect(await texts(logs, { since: time + 1 })).toEqual([]);
  expect(await texts(logs, { since: time })).toContain('xxxxx');
});

test('a full log drops its oldest lines and no others', async () => {
  const file = path.join(tempFolder(), 'log');
  for (let stamp = 100; stamp < 200; stamp++) appendEntries(file, [{ stamp, text: 'hello' }], 295);
  using stack = new DisposableStack();
  const kept = (await Array.fromAsync(entriesBackwards(file, 'web', stack))).flat();
  expect(kept.map(({ stamp }) => stamp)).toEqual(Array.from({ length: 40 }, (_, index) => 199 - index));
});

test.each([
  ['Found 0 errors. Watching for file changes.', undefined],
  ['No errors, no warnings', undefined],
  ['ℹ fail 0', undefined],
  ['{"error":null,"failed": 0}', undefined],
  ['GET /error 200', undefined],
  ['hmr update /src/ErrorBoundary.jsx error.js', undefined],
  ['0 errors, 2 warnings', 'warning'],
  ['npm warn deprecated: throws an error', 'warning'],
  ['(node:7) DeprecationWarning: old', 'warning'],
  ['Found 10 errors', 'error'],
  ['\x1b[31mERROR\x1b[0m in ./a.js', 'error'],
  ['TypeError: x is not a function', 'error'],
  ['Traceback (most recent call last):', 'error'],
  ['level=error msg=broken', 'error'],
])('"%s" is marked as %s', (line, severity) => {
  expect(severityOf(line)).toBe(severity);
});
