import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { printable } from '../../src-main/cli/output.ts';
import { Queue } from '../../src-main/common/queue.ts';
import { shellQuote } from '../../src-main/guest/terminal.ts';
import { shouldPause } from '../../src-main/terminal/flow.ts';
import { ROOT } from '../support/project.ts';

test('tasks of one key never overlap and keep their order, whatever fails', async () => {
  await fc.assert(
    fc.property(
      fc.scheduler(),
      fc.array(fc.record({ key: fc.constantFrom('a', 'b'), fails: fc.boolean() })),
      async (scheduler, tasks) => {
        const queue = new Queue();
        const seen = { a: [], b: [] };
        const all = tasks.map(({ key, fails }, index) =>
          queue.run(async () => {
            seen[key].push(index);
            await scheduler.schedule(Promise.resolve());
            seen[key].push(index);
            if (fails) throw new Error('failed');
          }, key),
        );
        const outcomes = await scheduler.waitFor(Promise.allSettled(all));
        expect(outcomes.map(({ status }) => status === 'rejected')).toEqual(tasks.map(({ fails }) => fails));
        for (const key of ['a', 'b']) {
          expect(seen[key]).toEqual(tasks.flatMap((task, index) => (task.key === key ? [index, index] : [])));
          expect(queue.pending(key)).toBeUndefined();
        }
      },
    ),
  );
});

test('a task that is cancelled while it waits is refused at once and never runs', async () => {
  const queue = new Queue();
  const first = Promise.withResolvers();
  const cancel = new AbortController();
  let ran = false;
  void queue.run(() => first.promise);
  const second = queue.run(async () => (ran = true), '', cancel.signal);
  cancel.abort();
  await expect(second).rejects.toThrow('aborted');
  first.resolve();
  await queue.pending();
  expect(ran).toBe(false);
});

test('output pauses for the slowest reader, and resumes only when it has nearly caught up', () => {
  expect(shouldPause(false, [0, 100_000])).toBe(false);
  expect(shouldPause(false, [0, 100_001])).toBe(true);
  expect(shouldPause(true, [0, 5000])).toBe(true);
  expect(shouldPause(true, [0, 4999])).toBe(false);
});

test('quoted text reaches a shell as it is', async () => {
  const texts = [
    ...(await fc.sample(fc.string({ unit: fc.constantFrom(...'a\'"$`\\\n ;*é') }), { numRuns: 200 })),
  ];
  const printed = execFileSync('sh', ['-c', `printf '%s\\0' ${texts.map(shellQuote).join(' ')}`], {
    encoding: 'utf8',
  });
  expect(printed.split('\0').slice(0, -1)).toEqual(texts);
});

test("a project's text cannot redraw the terminal that it is approved in", () => {
  expect(printable('rm -rf ~\r\x1b[2Knpm ci\u202e\n\té')).toBe('rm -rf ~\\u000d\\u001b[2Knpm ci\\u202e\n\té');
});

test('every property is awaited, since one that is not cannot fail its test', () => {
  const folder = path.join(ROOT, 'test');
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.test.ts'));
  expect(
    files.filter((file) => /^\s*fc\.assert\(/m.test(readFileSync(path.join(folder, file), 'utf8'))),
  ).toEqual([]);
});

test('no command returns a call unawaited, which would close its connection before the call is made', () => {
  const folder = path.join(ROOT, 'src-main/cli/commands');
  const unawaited = /return (?!await)[\w.]+\.(mutate|query)\(/;
  expect(
    readdirSync(folder).filter((file) => unawaited.test(readFileSync(path.join(folder, file), 'utf8'))),
  ).toEqual([]);
});
