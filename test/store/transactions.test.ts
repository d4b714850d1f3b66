import { expect, test } from 'vitest';
import { Chat } from '../../src-main/chat/chat.ts';
import { Events } from '../../src-main/model/events.ts';
import { ChatStore } from '../../src-main/store/chat.ts';
import { openDatabase } from '../../src-main/store/database.ts';
import { SessionStore } from '../../src-main/store/sessions.ts';
import { UnsavedStore } from '../../src-main/store/unsaved.ts';
import { ComparisonStore } from '../../src-main/store/ways.ts';
import { tempFolder } from '../support/project.ts';
import { sessionRecord } from '../support/records.ts';

function open() {
  const [db, events] = [openDatabase(tempFolder()), new Events()];
  const sessions = new SessionStore(db, events);
  sessions.add(sessionRecord('a'));
  return { db, events, sessions, [Symbol.dispose]: () => db.close() };
}

test('a transaction that rolls back leaves no trace in any cache, and nobody hears of it', () => {
  using store = open();
  const { db, events, sessions } = store;
  const [ways, chat] = [new ComparisonStore(db, events), new Chat(new ChatStore(db), events)];
  const row = chat.add('a', { kind: 'text', text: 'first' });
  chat.touch('a', Object.assign(row, { text: 'not stored yet' }));
  const heard = [];
  for (const name of [
    'sessionChanged',
    'comparisonChanged',
    'chatReplaced',
    'agentActivityChanged',
    'unsavedTextChanged',
  ])
    events.on(name, () => heard.push(name));
  for (const event of ['row', 'reset', 'state']) chat.on(event, () => heard.push(event));

  const rewind = () => {
    // An inner transaction that commits is still the outer one's to take back.
    db.transaction(() => sessions.update('a', { pinned: true }));
    sessions.add(sessionRecord('b'));
    ways.put({ sessionId: 'a', kind: 'ways', ways: [] });
    chat.replace('a', []);
    chat.setState('a', { choice: { model: 'other' } });
    expect(sessions.get('a').pinned).toBe(true);
  };
  expect(() =>
    db.transaction(() => {
      rewind();
      throw new Error('The disk is full.');
    }),
  ).toThrow('The disk is full.');
  expect([sessions.all(), ways.all(), heard]).toEqual([[sessionRecord('a')], [], []]);
  expect(chat.all('a')).toEqual([{ kind: 'text', text: 'not stored yet', seq: 1 }]);

  db.transaction(rewind);
  expect(new SessionStore(db, events).all()).toEqual(sessions.all());
  expect(heard).toEqual(expect.arrayContaining(['sessionChanged', 'comparisonChanged', 'reset', 'state']));
});

test('unsaved text replaces only the versions that it follows from', () => {
  using store = open();
  const unsaved = new UnsavedStore(store.db, store.events);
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
