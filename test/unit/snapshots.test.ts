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
import { Objects } from '../../src-main/checkpoints/objects.ts';
import { agentOps } from '../../src-main/guest/agent.ts';
import { tempFolder, writeFiles } from '../support/project.ts';

/** The guest's own operations on a folder of the test's. `meddle` sees, and may change, each result. */
const handleWith = (meddle = (_op, result) => result) => ({
  async call(op, input, schema, { body } = {}) {
    const chunks = [];
    const result = await agentOps[op](input, {
      body: body ? [body] : [],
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
