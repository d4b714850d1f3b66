import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { openDatabase } from '../../src-main/store/database.ts';
import { tempFolder } from '../support/project.ts';

test('migrations run once each, and a failed one changes nothing', () => {
  const folder = tempFolder();
  const first = 'CREATE TABLE a (x); INSERT INTO a VALUES (1);';
  openDatabase(folder, [first]).close();
  expect(() => openDatabase(folder, [first, 'INSERT INTO a VALUES (9); nonsense'])).toThrow(
    'cannot be opened',
  );
  const db = openDatabase(folder, [first, 'INSERT INTO a VALUES (2);']);
  expect(db.prepare('SELECT x FROM a').pluck().all()).toEqual([1, 2]);
  db.close();
  expect(() => openDatabase(folder, [first])).toThrow('written by a newer Berth');
});

test('a damaged database with no copy is named and left as it is', () => {
  const file = path.join(tempFolder(), 'berth.db');
  writeFileSync(file, 'not a database'.repeat(100));
  expect(() => openDatabase(path.dirname(file))).toThrow(`${file} cannot be opened`);
  expect(readFileSync(file, 'utf8')).toBe('not a database'.repeat(100));
});

const SCHEMA = ['CREATE TABLE notes (name TEXT PRIMARY KEY, text TEXT)'];
const PAGE_BYTES = 4096;
const rowsOf = (db) => db.prepare('SELECT rowid, * FROM notes ORDER BY rowid').all();

const DAMAGE = {
  overwritten: (file) => writeFileSync(file, 'not a database'.repeat(1000)),
  emptied: (file) => truncateSync(file),
  removed: (file) => rmSync(file),
  'cut short': (file) => truncateSync(file, PAGE_BYTES),
  'with a page of noise': (file) =>
    writeFileSync(file, readFileSync(file).fill(0xa5, PAGE_BYTES, 2 * PAGE_BYTES)),
};

const { change } = fc.letrec((self) => ({
  change: fc.oneof(
    { maxDepth: 2 },
    fc.record({
      sql: fc.constantFrom(
        'INSERT OR REPLACE INTO notes VALUES (:name, :text)',
        'INSERT INTO notes VALUES (:name, :text) RETURNING name',
        'DELETE FROM notes WHERE name = :name AND text != :text',
      ),
      name: fc.constantFrom('a', 'b', 'c'),
      text: fc.string(),
    }),
    fc.record({ together: fc.array(self('change'), { maxLength: 3 }), fails: fc.boolean() }),
  ),
}));

function apply(db, { sql, together, fails, ...values }) {
  try {
    if (sql) db.prepare(sql)[sql.includes('RETURNING') ? 'all' : 'run'](values);
    else {
      db.transaction(() => {
        for (const each of together) apply(db, each);
        if (fails) throw new Error('UNIQUE');
      });
    }
  } catch (error) {
    expect(error.message).toContain('UNIQUE');
  }
}

test.each(Object.keys(DAMAGE))('a database that is %s comes back with every write', async (kind) => {
  await fc.assert(
    fc.property(
      fc.array(change, { size: 'small' }),
      fc.constantFrom('berth.db', 'berth-copy.db'),
      (changes, name) => {
        const folder = tempFolder();
        let db = openDatabase(folder, SCHEMA);
        for (const each of changes) apply(db, each);
        const written = rowsOf(db);
        // The second time shows that the first made a new copy.
        for (const file of [name, 'berth.db']) {
          db.close();
          DAMAGE[kind](path.join(folder, file));
          db = openDatabase(folder, SCHEMA);
          expect(rowsOf(db)).toEqual(written);
        }
        db.close();
      },
    ),
    { numRuns: 10 },
  );
});
