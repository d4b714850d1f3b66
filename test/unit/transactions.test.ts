import { expect, test } from 'vitest';
import { Chat } from '../../src-main/agent/chat.ts';
import { Changes } from '../../src-main/common/changes.ts';
import { ChatStore } from '../../src-main/store/chat.ts';
import { openDatabase } from '../../src-main/store/database.ts';
import { SessionStore } from '../../src-main/store/sessions.ts';
import { UnsavedStore } from '../../src-main/store/unsaved.ts';
import { ComparisonStore } from '../../src-main/store/ways.ts';
import { tempFolder } from '../support/project.ts';

function open() {
  const [db, changes] = [openDatabase(tempFolder()), new Changes()];
  const sessions = new SessionStore(db, changes);
  sessions.add({ id: 'a', slug: 'a' });
  return { db, changes, sessions, [Symbol.dispose]: () => db.close() };
}

test('a transaction that rolls back leaves no trace in any cache, and nobody hears of it', () => {
  using store = open();
  const { db, changes, sessions } = store;
  const [ways, chat] = [new ComparisonStore(db, changes), new Chat(new ChatStore(db), changes)];
  const row = chat.add('a', { kind: 'text', text: 'first' });
  chat.touch('a', Object.assign(row, { text: 'not stored yet' }));
  const heard = [];
  changes.on('change', ({ topic }) => heard.push(topic));
  for (const event of ['row', 'reset', 'state']) chat.on(event, () => heard.push(event));

  const rewind = () => {
    // An inner transaction that commits is still the outer one's to take back.
    db.transaction(() => sessions.update('a', { restoring: { placed: false } }));
    sessions.add({ id: 'b', slug: 'b' });
    ways.put({ sessionId: 'a', kind: 'ways', ways: [] });
    chat.replace('a', []);
    chat.setState('a', { choice: { model: 'other' } });
    expect(sessions.get('a').restoring).toBeDefined();
  };
  expect(() =>
    db.transaction(() => {
      rewind();
      throw new Error('The disk is full.');
    }),
  ).toThrow('The disk is full.');
  expect([sessions.all(), ways.all(), heard]).toEqual([[{ id: 'a', slug: 'a' }], [], []]);
  expect(chat.all('a')).toEqual([{ kind: 'text', text: 'not stored yet', seq: 1 }]);

  db.transaction(rewind);
  expect(new SessionStore(db, changes).all()).toEqual(sessions.all());
  expect(heard).toEqual(expect.arrayContaining(['sessions', 'ways.get', 'reset', 'state']));
});

test('unsaved text replaces only the versions that it follows from', () => {
  using store = open();
  const unsaved = new UnsavedStore(store.db);
  const keep = (text, ...replaces) =>
    unsaved.set('a', 'f', text && { text, hash: null, encoding: 'utf-8' }, { version: text ?? '', replaces });
  const versions = () => unsaved.versions('a').map(({ version }) => version);
  keep('both');
  keep('left', 'both');
  keep('right', 'both');
  expect([versions(), unsaved.paths('a')]).toEqual([['left', 'right'], ['f']]);
  expect([unsaved.get('a', 'f').text, unsaved.get('a', 'f', 'left').text]).toEqual(['right', 'left']);
  keep(null, 'right');
  expect(versions()).toEqual(['left']);
});
