import * as fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { isCache } from '../../src-main/common/caches.ts';
import { isEmptyRedisDump } from '../../src-main/common/databaseFiles.ts';
import { named } from '../../src-main/common/namedList.ts';
import { lastRowWrite } from '../../src-main/common/postgresLog.ts';
import { isExpired } from '../../src-main/deletion/deleted.ts';
import { untilCancelled } from '../../src-main/sandbox/jobs.ts';

test('caches and build output are told from work by whole names', () => {
  const caches = [
    'dist/a.js',
    '.nx/a.db',
    'web/.next/a.js',
    'a/__pycache__/',
    'tmp/cache/x',
    'npm-debug.log',
    'app.db-shm',
  ];
  const work = [
    '.env',
    'dist',
    'dist/',
    'dist/.env',
    'out/results.sqlite',
    'distant/a',
    'tmp/notes.md',
    'db/dev.sqlite3',
    'app.db-wal',
    'uploads/',
    'catalog',
  ];
  expect([...caches, ...work].filter((path) => isCache(path))).toEqual(caches);
  expect(isCache('build/key.pem', new Set(['build']))).toBe(false);
});

test('a deleted session expires after exactly 7 days, or once its erasing has begun', () => {
  const week = 7 * 86_400_000;
  expect([0, week - 1, week].map((age) => isExpired({ deletedAt: 1000 }, 1000 + age))).toEqual([
    false,
    false,
    true,
  ]);
  expect(isExpired({ deletedAt: 1000, deleting: true }, 1000)).toBe(true);
});

test('names from a sandbox stay one line each, and a long list is cut', () => {
  expect(named('Lost.', [])).toEqual([]);
  expect(named('Lost.', ['a\n\u001b[2Jb'])).toEqual(['Lost.', '  a??[2Jb']);
  expect(named('Lost.', Array(25).fill('a')).at(-1)).toBe('  and 5 more');
});

test('a Redis dump is empty only if nothing but facts stands before its end', () => {
  const dump = (keys) =>
    Buffer.from(`REDIS0010\xfa\x09redis-ver\x067.0.15\xfa\x05ctime\xc2abcd${keys}\xff12345678`, 'latin1');
  expect(
    [dump(''), dump('\xfe\x00\xfb\x01\x00\x00\x01k\x01v'), Buffer.from('text')].map(isEmptyRedisDump),
  ).toEqual([true, false, false]);
});

test("whatever a page of PostgreSQL's log holds, reading it ends, and a recycled segment has no writes", async () => {
  const name = '000000010000000000000001';
  await fc.assert(
    fc.property(fc.uint8Array({ minLength: 200, maxLength: 400 }), (bytes) => {
      const segment = Buffer.alloc(16_384);
      segment.set(bytes, 40);
      expect(lastRowWrite(name, segment)).toBeNull();
      segment.writeBigUInt64LE(16_384n, 8);
      expect(lastRowWrite(name, segment) ?? 16_384n).toBeLessThan(32_768n);
    }),
    { seed: 12 },
  );
});

test('a cancelled job that does not end is given up after its grace', async () => {
  vi.useFakeTimers();
  try {
    const cancel = new AbortController();
    const outcome = untilCancelled(new Promise(() => {}), cancel.signal).catch((error) => error.name);
    cancel.abort();
    await vi.advanceTimersByTimeAsync(3000);
    expect(await outcome).toBe('AbortError');
  } finally {
    vi.useRealTimers();
  }
});
