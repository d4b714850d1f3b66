import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { capture } from '../../src-main/checkpoints/capture.ts';
import { apply, compare } from '../../src-main/checkpoints/difference.ts';
import { narrow } from '../../src-main/checkpoints/narrow.ts';
import { Objects } from '../../src-main/checkpoints/objects.ts';
import { rebuild } from '../../src-main/checkpoints/rebuild.ts';
import { expired } from '../../src-main/checkpoints/retention.ts';
import { agentOps } from '../../src-main/guest/agent.ts';
import { rebuildOps } from '../../src-main/guest/rebuild.ts';
import { tempFolder, writeFiles } from '../support/project.ts';

/** The guest's own operations on a folder of the test's. `meddle` sees, and may change, each result. */
const handleWith = (meddle = (_op, result) => result) => ({
  async call(op, input, schema, { body } = {}) {
    const chunks = [];
    const result = await { ...agentOps, ...rebuildOps }[op](input, {
      body: body instanceof Uint8Array ? [body] : (body ?? []),
      write: async (chunk) => chunks.push(chunk),
    });
    return { result: schema.parse(meddle(op, structuredClone(result))), data: Buffer.concat(chunks) };
  },
});

function open(limits = {}) {
  const root = tempFolder();
  const scope = {
    root,
    skipNames: ['node_modules'],
    skipWays: [],
    skipMarkers: ['CACHEDIR.TAG'],
    maxFileBytes: 100,
    maxEntries: 1000,
    maxBytes: 1e6,
    ...limits,
  };
  const objects = new Objects(tempFolder());
  return {
    root,
    objects,
    scope,
    take: (meddle?) => capture(objects, handleWith(meddle), scope),
    restore: async (from, to) => apply(objects, handleWith(), scope, await compare(objects, from, to)),
  };
}

const { tree } = fc.letrec((tie) => ({
  tree: fc.dictionary(
    fc.constantFrom('a', 'b', '語 c'),
    fc.oneof(
      { maxDepth: 3 },
      fc.record({ text: fc.constantFrom('', 'x', 'y'), mode: fc.constantFrom(0o600, 0o700) }),
      fc.record({ link: fc.constantFrom('a', 'b', 'gone') }),
      fc.record({ folder: tie('tree') }),
    ),
  ),
}));

function lay(folder, entries) {
  for (const name of readdirSync(folder)) rmSync(path.join(folder, name), { recursive: true });
  for (const [name, entry] of Object.entries(entries)) {
    const file = path.join(folder, name);
    if (entry.link) symlinkSync(entry.link, file);
    else if (!entry.folder) writeFileSync(file, entry.text, { mode: entry.mode });
    else {
      mkdirSync(file);
      lay(file, entry.folder);
    }
  }
}

const look = (folder) =>
  Object.fromEntries(
    readdirSync(folder).map((name) => {
      const file = path.join(folder, name);
      const stats = lstatSync(file);
      if (stats.isSymbolicLink()) return [name, { link: readlinkSync(file) }];
      return [
        name,
        stats.isFile()
          ? { text: readFileSync(file, 'utf8'), mode: stats.mode & 0o777 }
          : { folder: look(file) },
      ];
    }),
  );

test('any folder is brought back from any other, also a second time and after a sweep', async () => {
  const { root, objects, take, restore } = open();
  await fc.assert(
    fc.asyncProperty(tree, tree, async (first, second) => {
      lay(root, first);
      const before = await take();
      lay(root, second);
      const after = await take();
      await objects.keepOnly([before, after]);
      for (const _ of [1, 2]) {
        expect(await restore(after, before)).toEqual({ changed: [], unkept: [] });
        expect(look(root)).toEqual(first);
      }
      expect(await take()).toBe(before);
    }),
    { numRuns: 40 },
  );
});

test('nothing is restored through a link that has taken the place of a folder', async () => {
  const { root, take, restore } = open();
  const elsewhere = tempFolder();
  writeFiles(root, { 'dir/file': 'old', 'dir/other': '' });
  const before = await take();
  rmSync(path.join(root, 'dir/file'));
  const after = await take();
  lay(root, { dir: { link: elsewhere } });
  expect((await restore(after, before)).changed).toContain('dir/file');
  expect(readdirSync(elsewhere)).toEqual([]);
});

test('a file too large to keep is named, caches are left alone, and too many files are refused', async () => {
  const { root, take, restore } = open({ maxEntries: 10 });
  writeFiles(root, { big: 'x'.repeat(101), 'target/kept': '1' });
  const before = await take();
  writeFiles(root, { big: 'small', 'target/CACHEDIR.TAG': '', 'target/kept': '2', 'node_modules/a': '' });
  expect(await restore(await take(), before)).toEqual({ changed: [], unkept: ['big'] });
  expect(look(root)).toMatchObject({
    big: { text: 'small' },
    target: { folder: { kept: { text: '2' } } },
    node_modules: {},
  });
  writeFiles(root, Object.fromEntries(Array.from({ length: 10 }, (_, n) => [n, ''])));
  await expect(take()).rejects.toThrow('more than Berth records');
});

test('a file that changes while it is recorded is stored under its true hash, and a bad name is refused', async () => {
  const { root, objects, take } = open();
  writeFiles(root, { log: '', twin: '', gone: '' });
  const recorded = await take((op, result) => {
    if (op !== 'snapshot.scan') return result;
    writeFiles(root, { log: 'grown' });
    rmSync(path.join(root, 'gone'));
    return result;
  });
  const files = (await objects.tree(recorded)).map(async ({ name, ref }) => [
    name,
    String(await objects.blob(ref)),
  ]);
  expect(Object.fromEntries(await Promise.all(files))).toEqual({ log: 'grown', twin: '' });

  writeFiles(root, { log: 'again' });
  await expect(
    take((op, result) => (op === 'snapshot.folders' ? [[{ ...result[0][0], name: '..' }]] : result)),
  ).rejects.toThrow('name');
});

const exactly = ({ objects, scope }, tally?) =>
  capture(
    objects,
    handleWith(),
    { ...scope, skipNames: [], skipMarkers: [], exact: { since: 0 } },
    undefined,
    tally,
  );

test('an exact snapshot is rebuilt from any state, known or not, and narrows to the plain one', async () => {
  const opened = open({ maxFileBytes: 1 });
  const { root, objects, scope, take } = opened;
  const remembered = new Map();
  await fc.assert(
    fc.asyncProperty(tree, tree, fc.boolean(), async (first, second, known) => {
      lay(root, first);
      writeFiles(root, { large: 'xyz', 'node_modules/a': '', 'cache/CACHEDIR.TAG': '' });
      const [before, expected] = [await exactly(opened), look(root)];
      expect(await narrow(objects, before, scope, remembered)).toBe(await take());
      lay(root, second);
      const after = await exactly(opened);
      await objects.keepOnly([before, after]);
      for (const _ of [1, 2]) {
        await rebuild(objects, handleWith(), root, known ? after : null, before);
        expect(look(root)).toEqual(expected);
        expect(await exactly(opened)).toBe(before);
      }
    }),
    { numRuns: 25 },
  );
});

test('a change to a large file stores one piece, and is reversed only while the file is as recorded', async () => {
  const opened = open({ maxBytes: 1e8 });
  const { root, objects, scope } = opened;
  const [file, bytes] = [path.join(root, 'dev.db'), Buffer.alloc(3_500_000, 'abcdefg')];
  const changedAt = (offset) => Buffer.from(bytes).fill('!', offset, offset + 1);
  writeFileSync(file, bytes);
  const before = await exactly(opened);
  writeFileSync(file, changedAt(2_000_000));
  const tally = { bytes: 0 };
  const differences = await compare(objects, await exactly(opened, tally), before);
  expect(tally.bytes).toBe(1024 * 1024);
  const restore = () => apply(objects, handleWith(), { ...scope, exact: { since: 0 } }, differences);
  expect((await restore()).changed).toEqual([]);
  expect(readFileSync(file).equals(bytes)).toBe(true);
  writeFileSync(file, changedAt(5));
  expect((await restore()).changed).toEqual(['dev.db']);
});

test('retention keeps the newest of each kind, within its numbers and its size', async () => {
  const rule = { turns: 5, others: 3, turnBytes: 10, fewestTurns: 2 };
  const one = fc.record({ reason: fc.constantFrom('turn', 'request', 'undo'), bytes: fc.nat(8) });
  await fc.assert(
    fc.property(fc.array(one, { maxLength: 30, size: 'max' }), (all) => {
      const gone = expired(all, rule);
      const split = (list) =>
        [true, false].map((turn) => list.filter(({ reason }) => (reason === 'turn') === turn));
      const [[turns, others], [keptTurns, keptOthers]] = [
        split(all),
        split(all.filter((each) => !gone.includes(each))),
      ];
      const fits = (n) => n <= 2 || turns.slice(-n).reduce((sum, { bytes }) => sum + bytes, 0) <= 10;
      expect(keptOthers).toEqual(others.slice(-3));
      expect(keptTurns).toEqual(turns.slice(-[5, 4, 3, 2].find(fits)));
    }),
  );
});
