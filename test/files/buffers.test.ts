import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Events } from '../../src-main/model/events.ts';
import { openDatabase } from '../../src-main/store/database.ts';
import { SessionStore } from '../../src-main/store/sessions.ts';
import { UnsavedStore } from '../../src-main/store/unsaved.ts';
import { ProblemError } from '../../src-renderer/api/problem.ts';
import { Buffers, isDirty } from '../../src-renderer/files/buffers.ts';
import { UnsavedTexts } from '../../src-renderer/files/unsaved.ts';
import { tempFolder } from '../support/project.ts';
import { sessionRecord } from '../support/records.ts';

let db;
beforeEach(() => {
  vi.useFakeTimers();
  db = openDatabase(tempFolder());
});
afterEach(() => {
  vi.useRealTimers();
  db.close();
});

function webStorage() {
  const items = new Map();
  return {
    get length() {
      return items.size;
    },
    key: (index) => [...items.keys()][index],
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
}

let sessionCount = 0;

/** Berth's side: the real store of unsaved text, and files in memory. A file's text is its hash too. */
function session(disk) {
  const [id, events] = [`s${sessionCount++}`, new Events()];
  new SessionStore(db, events).add(sessionRecord(id));
  const store = new UnsavedStore(db, events);
  const line = { connected: true };
  const call = (answer) => {
    const ask = async (input) => {
      if (!line.connected) throw new Error('The connection was lost.');
      return answer(structuredClone(input));
    };
    return { query: ask, mutate: ask };
  };
  const describe = (text) => ({ hash: `#${text}`, encoding: 'utf-8', bom: false, endings: 'LF' });
  const files = {
    open: call(({ path, known }) => {
      if (!(path in disk)) return { kind: 'missing' };
      return known === `#${disk[path]}` ? null : { kind: 'text', text: disk[path], ...describe(disk[path]) };
    }),
    save: call(({ path, text, hash }) => {
      if (hash !== (path in disk ? `#${disk[path]}` : null))
        throw new ProblemError({ code: 'stale', message: 'It has changed.' });
      disk[path] = text;
      return describe(text);
    }),
    unsaved: call(({ path, version }) => store.get(id, path, version)),
    unsavedVersions: call(() => store.versions(id)),
    keepUnsaved: call(({ path, unsaved, versions }) => store.set(id, path, unsaved, versions)),
  };
  const shared = webStorage();
  return {
    id,
    line,
    stored: () => store.versions(id).map(({ path, version }) => store.get(id, path, version).text),
    async openWindow(path = 'a', own = webStorage()) {
      const texts = new UnsavedTexts(files, { shared, own });
      const buffers = new Buffers(files, texts);
      await buffers.sync(id, path);
      return {
        texts,
        buffers,
        own,
        shown: () => buffers.get(id, path),
        type: (text) => buffers.edit(id, path, text),
      };
    },
  };
}

const settle = () => vi.runAllTimersAsync();

test('a clean buffer follows the disk, and a dirty one keeps its text and gets a conflict', async () => {
  const disk = { a: 'one' };
  const { id, openWindow } = session(disk);
  const { buffers, shown, type } = await openWindow();
  disk.a = 'two';
  await buffers.sync(id, 'a');
  expect([shown().text, isDirty(shown())]).toEqual(['two', false]);

  type('mine');
  disk.a = 'three';
  expect(await buffers.save(id, 'a')).toBe(false);
  expect([shown().text, shown().conflict.text, disk.a]).toEqual(['mine', 'three', 'three']);
  expect(await buffers.save(id, 'a', { over: shown().conflict })).toBe(true);
  expect([disk.a, isDirty(shown())]).toEqual(['mine', false]);
});

test('what is typed during a save stays unsaved', async () => {
  const disk = { a: 'one' };
  const { id, openWindow, stored } = session(disk);
  const { buffers, shown, type } = await openWindow();
  type('saved');
  const saving = buffers.save(id, 'a');
  await Promise.resolve();
  type('saved, and more');
  await saving;
  await settle();
  expect([disk.a, isDirty(shown()), stored()]).toEqual(['saved', true, ['saved, and more']]);
});

test('unsaved text is stored, comes back in the next window, and is forgotten once it is saved or reverted', async () => {
  const { id, openWindow, stored } = session({ a: 'one' });
  (await openWindow()).type('typed');
  await settle();
  const next = await openWindow();
  expect([next.shown().text, next.shown().conflict]).toEqual(['typed', null]);
  for (const end of ['revert', 'save']) {
    next.type(`to ${end}`);
    await next.buffers[end](id, 'a');
    await settle();
    expect(stored()).toEqual([]);
  }
});

test('text that could not be sent waits in the browser for the next page', async () => {
  const { line, openWindow, stored } = session({ a: 'one' });
  const closing = await openWindow();
  line.connected = false;
  closing.type('last keys');
  await vi.advanceTimersByTimeAsync(10_000);
  expect([closing.texts.keepInBrowser(), stored()]).toEqual([true, []]);
  vi.clearAllTimers();
  line.connected = true;
  expect((await openWindow()).shown().text).toBe('last keys');
});

test('a rename takes unsaved text along', async () => {
  const disk = { a: 'one' };
  const { id, openWindow } = session(disk);
  const { buffers, texts, type } = await openWindow();
  type('typed');
  await buffers.move(
    id,
    ['a'],
    () => 'b',
    async () => {
      disk.b = disk.a;
      delete disk.a;
    },
  );
  await settle();
  expect([buffers.get(id, 'a'), buffers.get(id, 'b').text, await texts.paths(id)]).toEqual([
    undefined,
    'typed',
    ['b'],
  ]);
});

test('whatever two windows type, and whenever the line is down, the last text of each is stored', async () => {
  const step = fc.record({ window: fc.nat(1), waitMs: fc.nat(400), connected: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1 }), async (steps) => {
      const { line, openWindow, stored } = session({ a: 'one' });
      const windows = [await openWindow(), await openWindow()];
      const typed = new Map();
      for (const [index, { window, waitMs, connected }] of steps.entries()) {
        line.connected = connected;
        windows[window].type(typed.set(window, `text ${index}`).get(window));
        await vi.advanceTimersByTimeAsync(waitMs);
      }
      line.connected = true;
      await settle();
      expect(stored().sort()).toEqual([...typed.values()].sort());
    }),
    { numRuns: 40 },
  );
});
