import { expect, test } from 'vitest';
import { Chat } from '../../src-main/chat/chat.ts';
import { Events } from '../../src-main/model/events.ts';
import { ChatStore } from '../../src-main/store/chat.ts';
import { openDatabase } from '../../src-main/store/database.ts';
import { SessionStore } from '../../src-main/store/sessions.ts';
import { tempFolder } from '../support/project.ts';

test('a chat is cut at a row or copied up to one, with what the agent remembered there', async () => {
  const [db, events] = [openDatabase(tempFolder()), new Events()];
  for (const id of ['a', 'b']) new SessionStore(db, events).add({ id, slug: id });
  const chat = new Chat(new ChatStore(db), events);
  const exchange = (text) => {
    chat.remember('a', { role: 'user', text });
    return chat.add('a', { kind: 'text', text }).seq;
  };
  const texts = (list) => list.map(({ text }) => text);
  const first = exchange('one');
  chat.add('a', { kind: 'recap', memories: [{ role: 'digest', text: 'digest' }] });
  const second = exchange('two');
  exchange('three');
  const following = chat.follow('a');
  expect(texts((await following.next()).value.rows)).toEqual(['one', 'two', 'three']);

  const upTo = (last) => chat.all('a').filter(({ seq }) => seq <= last);
  chat.replace('b', upTo(second));
  chat.replace('a', upTo(first));
  expect([texts(chat.page('b').rows), texts(chat.memories('b'))]).toEqual([
    ['one', 'two'],
    ['digest', 'two'],
  ]);
  expect(texts(chat.memories('a'))).toEqual(['one']);
  expect((await following.next()).value).toMatchObject({ more: false, rows: [{ text: 'one' }] });
  await following.return();
  db.close();
});
