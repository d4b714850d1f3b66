import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { pack, resourcesOf, unpack } from '../../src-main/backends/podman/environment.ts';
import { problemOf } from '../../src-main/common/errors.ts';
import { Events } from '../../src-main/model/events.ts';
import { NO_SETTINGS } from '../../src-main/model/settings.ts';
import { ChatStore } from '../../src-main/store/chat.ts';
import { openDatabase } from '../../src-main/store/database.ts';
import { FORMATS } from '../../src-main/store/formats.ts';
import { RecordFormat } from '../../src-main/store/recordFormat.ts';
import { SessionStore } from '../../src-main/store/sessions.ts';
import { ComparisonStore } from '../../src-main/store/ways.ts';
import { Ways } from '../../src-main/ways/ways.ts';
import { tempFolder } from '../support/project.ts';
import { sessionRecord } from '../support/records.ts';

const renamed = ({ title, ...rest }) => ({ ...rest, name: title });
const format = new RecordFormat('a thing', z.object({ name: z.string() }), [renamed]);

test('a record is upgraded as it is read, and written with its version', () => {
  expect(format.parse('{"title":"old","extra":1}')).toEqual({ name: 'old', extra: 1 });
  expect(format.stringify({ name: 'new' })).toBe('{"version":2,"name":"new"}');
  expect(format.parse(format.stringify({ name: 'new' }))).toEqual({ name: 'new' });
  expect(() => format.parse('{"version":3,"name":"x"}')).toThrow('written by a newer Berth');
});

test('any other text is called damaged, and is never quoted', async () => {
  await fc.assert(
    fc.property(
      fc.oneof(
        fc.string(),
        fc.json(),
        fc.json().map((text) => `{"version":${text}}`),
      ),
      (text) => {
        for (const each of [FORMATS.session, FORMATS.checkpoint, FORMATS.chatRow, FORMATS.seal])
          expect(() => each.parse(text)).toThrow(
            /^The record of .* (is damaged|was written by a newer Berth)\.$/,
          );
      },
    ),
  );
  expect.assertions(401);
  try {
    format.parse('{"key": sk-secret}');
  } catch (error) {
    expect(JSON.stringify(problemOf(error))).not.toContain('secret');
  }
});

test('an environment of version 1 is to Podman what it was, also in a rewind that was not finished', () => {
  const image = { kind: 'image', name: 'sealed' };
  const environment = {
    image: 'sealed',
    folders: [{ path: 'node_modules', upper: 'u', sealed: { lower: 'l', work: 'w' } }],
    git: 'g',
    companions: { db: { named: 'postgres', image: 'p', volumes: { '/data': 'd' } } },
    migrated: true,
    resources: [image, { kind: 'volume', name: 'u' }],
    shared: [{ kind: 'volume', name: 'l' }],
    builtFrom: NO_SETTINGS,
    manifests: { 'package.json': 'hash' },
    limits: { memoryBytes: 1, processes: null },
  };
  const old = sessionRecord('a', { environment });
  const to = {
    tree: 't',
    files: 'f',
    root: 'r',
    image: 'committed',
    folders: {},
    data: null,
    workspace: old.workspace,
    environment,
  };
  const session = FORMATS.session.parse(
    JSON.stringify({ ...old, restoring: { to, from: null, placed: false } }),
  );
  expect(unpack(session.environment)).toEqual(environment);
  expect(pack(environment)).toEqual(session.environment);
  expect(session.environment).toMatchObject({
    privateFolders: ['node_modules'],
    companionFolders: { db: ['/data'] },
  });
  expect(resourcesOf([session.restoring.to.environment]).map(({ name }) => name)).toEqual([
    'l',
    'sealed',
    'committed',
  ]);
  expect(FORMATS.session.parse(FORMATS.session.stringify(session))).toEqual(session);
});

test('a damaged session or chat entry keeps no other from opening, and stays stored', () => {
  using stack = new DisposableStack();
  const db = stack.adopt(openDatabase(tempFolder()), (each) => each.close());
  for (const id of ['a', 'b']) new SessionStore(db, new Events()).add(sessionRecord(id));
  const chat = new ChatStore(db);
  for (const text of ['one', 'two']) chat.add('a', { kind: 'text', text });
  db.prepare("UPDATE sessions SET record = json_remove(record, '$.workspace') WHERE id = 'b'").run();
  db.prepare("UPDATE chat_rows SET record = '{' WHERE seq = 1").run();

  const sessions = new SessionStore(db, new Events());
  expect([sessions.all().map(({ id }) => id), sessions.has('b'), sessions.isStored('b')]).toEqual([
    ['a'],
    false,
    true,
  ]);
  expect(() => sessions.get('b')).toThrow('The record of a session is damaged.');
  expect([chat.all('a'), chat.lastSeq('a')]).toEqual([[{ kind: 'text', text: 'two', seq: 2 }], 2]);
});

test.each([
  ['its owner', "UPDATE sessions SET record = json_set(record, '$.version', 99) WHERE id = 'owner'"],
  ['one of its ways', "UPDATE sessions SET record = '{' WHERE id = 'b'"],
  ['the comparison itself', "UPDATE comparisons SET record = json_remove(record, '$.base')"],
])('no way is cleared away because the record of %s cannot be read', async (_, damage) => {
  using stack = new DisposableStack();
  const db = stack.adopt(openDatabase(tempFolder()), (each) => each.close());
  const events = new Events();
  const written = new SessionStore(db, events);
  written.add(sessionRecord('owner'));
  for (const id of ['a', 'b']) written.add(sessionRecord(id, { helperOf: 'owner' }));
  // This one belongs to no comparison, which shows that the tidying has run.
  written.add(sessionRecord('stray', { helperOf: 'gone' }));
  const unset = { problem: null, message: null, tree: null, size: null, check: null };
  new ComparisonStore(db, events).put({
    sessionId: 'owner',
    kind: 'ways',
    text: 'Go',
    base: { id: 'c', label: '', createdAt: 0, tree: 't' },
    ways: ['a', 'b'].map((id) => ({
      id,
      name: id,
      answerer: '',
      instruction: '',
      phase: 'done',
      ms: 0,
      ...unset,
    })),
  });
  db.prepare(damage).run();
  const stored = () => db.prepare('SELECT record FROM comparisons').pluck().all();
  const before = stored();

  const removed = [];
  const deletion = { remove: async (id) => void removed.push(id) };
  const needs = { sessions: new SessionStore(db, events), events, deletion };
  new Ways(needs, new ComparisonStore(db, events), { forget() {} });
  await expect.poll(() => removed).toContain('stray');
  expect([removed, stored()]).toEqual([['stray'], before]);
});
