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
import { Readable } from 'node:stream';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseLsof } from '../../src-main/backends/podman/openOnHost.ts';
import { planInPlace } from '../../src-main/checkpoints/inPlace.ts';
import { changesPackages } from '../../src-main/checkpoints/packages.ts';
import { expired } from '../../src-main/checkpoints/retention.ts';
import { HANDLERS } from '../../src-main/guest/operations.ts';
import { OPERATIONS } from '../../src-main/protocol/operations.ts';
import { apply } from '../../src-main/snapshots/apply.ts';
import { capture } from '../../src-main/snapshots/capture.ts';
import { findDatabases } from '../../src-main/snapshots/databases.ts';
import { compare } from '../../src-main/snapshots/difference.ts';
import { narrow } from '../../src-main/snapshots/narrow.ts';
import { Objects } from '../../src-main/snapshots/objects.ts';
import { rebuild } from '../../src-main/snapshots/rebuild.ts';
import { tempFolder, writeFiles } from '../support/project.ts';

/** The guest's own operations on a folder of the test's. `meddle` sees, and may change, each result. */
const handleWith = (meddle = (_op, result) => result) => ({
  async call(op, input, { body } = {}) {
    const chunks = [];
    const result = await HANDLERS[op](OPERATIONS[op].input.parse(input), {
      body: Readable.from(body ?? []),
      signal: new AbortController().signal,
      write: async (chunk) => chunks.push(chunk),
    });
    return {
      result: OPERATIONS[op].result.parse(meddle(op, structuredClone(result))),
      data: Buffer.concat(chunks),
    };
  },
});

function open(limits = {}) {
  const root = tempFolder();
  const scope = {
    root,
    skipNames: ['node_modules'],
    skipPaths: [],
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
    restore: async (from, to) => apply(objects, handleWith(), scope, [from, to]),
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
  const after = await exactly(opened, tally);
  expect(tally.bytes).toBe(1024 * 1024);
  const restore = () => apply(objects, handleWith(), { ...scope, exact: { since: 0 } }, [after, before]);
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

describe('a database', () => {
  const page = (text) => `SQLite format 3\0${text}`.padEnd(512);
  const contents = (root) =>
    Object.fromEntries(
      readdirSync(root, { recursive: true })
        .filter((name) => lstatSync(path.join(root, name)).isFile())
        .map((name) => [name, readFileSync(path.join(root, name), 'utf8')]),
    );
  const reset = (root, files) => {
    for (const name of readdirSync(root)) rmSync(path.join(root, name), { recursive: true });
    writeFiles(root, files);
  };
  const some = (...values) => fc.constantFrom(...values);
  const sqlite = fc.record(
    { 'app.db': some(page('a'), page('b')), 'app.db-wal': some('1', '2'), 'app.db-journal': some('3') },
    { requiredKeys: ['app.db'] },
  );
  const postgres = fc.record(
    { 'pg/PG_VERSION': some('16'), 'pg/global/control': some('1', '2'), 'pg/base/1/table': some('a', 'b') },
    { requiredKeys: ['pg/PG_VERSION', 'pg/global/control'] },
  );

  test.each([
    ['in a file', sqlite],
    ['in a folder', postgres],
  ])('%s comes back as one or not at all', async (_, files) => {
    const { root, take, restore } = open({ maxFileBytes: 1000 });
    const state = fc.oneof({ arbitrary: files, weight: 5 }, { arbitrary: fc.constant({}), weight: 1 });
    await fc.assert(
      fc.asyncProperty(state, state, fc.option(files, { freq: 2 }), async (before, after, later) => {
        reset(root, before);
        const to = await take();
        reset(root, after);
        const from = await take();
        if (later) reset(root, later);
        const { changed } = await restore(from, to);
        const untouched = changed.length > 0 || from === to;
        expect(contents(root)).toEqual({ ...(untouched ? (later ?? after) : before) });
        if (!later) expect(changed).toEqual([]);
      }),
      { seed: 12, numRuns: 60 },
    );
  });

  test('stays whole if one of its files cannot be written, or was too large to record', async () => {
    const { root, take, restore, objects, scope } = open({ maxFileBytes: 1000 });
    reset(root, { 'app.db': page('a'), 'app.db-wal': 'old' });
    const to = await take();
    reset(root, { 'app.db': page('a').repeat(3), 'app.db-wal': 'old' });
    const tooLarge = await take();
    const now = { 'app.db': page('b'), 'app.db-wal': 'new' };
    reset(root, now);
    const from = await take();

    const handle = handleWith();
    const full = {
      async call(op, input, ...rest) {
        if (op !== 'snapshot.restore' || input.steps.filter(({ to }) => to).length < 2)
          return handle.call(op, input, ...rest);
        await handle.call(op, { ...input, steps: input.steps.slice(0, 1) }, ...rest);
        throw new Error('The disk is full.');
      },
    };
    await expect(apply(objects, full, scope, [from, to])).rejects.toThrow('The disk is full.');
    expect(await restore(from, tooLarge)).toEqual({ changed: [], unkept: ['app.db', 'app.db-wal'] });
    expect(contents(root)).toEqual(now);
  });

  test("is kept from a way as one, while the user's other changes and every .git stay", async () => {
    const { root, take, objects } = open({ maxFileBytes: 1000 });
    const tree = (files) => {
      reset(root, { 'app.db': page('a'), 'app.db-wal': '1', mine: '1', ...files });
      return take();
    };
    const base = await tree({});
    const to = await tree({ 'app.db-wal': 'way', 'lib/.git/config': 'planted', made: 'way' });
    const now = await tree({ 'app.db': page('user'), mine: '2', later: 'user' });
    const snapshots = {
      compare: (...trees) => compare(objects, ...trees),
      databases: (...input) => findDatabases(objects, ...input),
    };
    const { files, spared } = await planInPlace(snapshots, { now, to, base });
    expect(files).toEqual([
      { path: 'app.db', change: 'changed', yours: true },
      { path: 'app.db-wal', change: 'changed', yours: true },
      { path: 'made', change: 'restored' },
    ]);
    expect(spared).toEqual(['later', 'lib/.git', 'lib/.git/config', 'mine']);
    const unlisted = async (...input) => (await planInPlace(snapshots, ...input)).unlisted;
    expect(await unlisted({ now, to, base }, files.slice(1))).toEqual(['app.db', 'app.db-wal']);

    // Opening a database to read it is no change, by a way or after a dialog.
    const read = await tree({ 'app.db-shm': 'index', 'app.db-journal': '' });
    expect((await planInPlace(snapshots, { now, to: read, base })).files).toEqual([]);
    const listed = (await planInPlace(snapshots, { now: base, to })).files;
    expect(await unlisted({ now: read, to }, listed)).toEqual([]);
  });
});

test('packages count as changed by what was installed or removed, and not by caches', () => {
  const [file, folder, inherited] = [
    { kind: 'file' },
    { kind: 'folder' },
    { kind: 'unkept', ref: 'inherited' },
  ];
  const changes = (...rows) =>
    changesPackages(
      rows.map(([path, from, to]) => ({ path, from, to })),
      () => true,
    );
  const opened = [
    ['left', inherited, folder],
    ['left/index.js', null, inherited],
  ];
  expect(changes(['.vite', null, folder], ['.vite/deps.js', null, file])).toBe(false);
  expect(changes(...opened, ['left/__pycache__', null, folder])).toBe(false);
  expect(changes(...opened)).toBe(true);
  expect(changes(['left', inherited, null])).toBe(true);
  expect(changes(['new', null, folder], ['new/index.js', null, file])).toBe(true);
});

test("lsof's list gives the open files of a folder, but not those of a Podman machine", () => {
  const output =
    'p1\ncnode\nf3\nau\nn/p/app.db\nf4\nar\nn/p/caf\\xc3\\xa9\nf5\naw\nn/other/x\np2\ncvfkit\nf3\nau\nn/p/vm.db\n';
  expect([...parseLsof(output, '/p')]).toEqual([
    ['app.db', true],
    ['caf\xc3\xa9', false],
  ]);
});

test('a file that was being written while it was listed comes back whole, whatever size its entry has', async () => {
  for (const size of [0, 2, 50]) {
    const { root, take, restore } = open();
    writeFiles(root, { known: 'hello' });
    await take();
    writeFiles(root, { raced: 'hello' });
    const before = await take((op, result) =>
      op === 'snapshot.folders'
        ? result.map((entries) => entries.map((each) => ({ ...each, size })))
        : result,
    );
    writeFiles(root, { raced: 'later on' });
    await restore(await take(), before);
    expect(readFileSync(path.join(root, 'raced'), 'utf8')).toBe('hello');
  }
});
