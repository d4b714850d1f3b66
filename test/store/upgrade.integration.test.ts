import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { Berth } from '../support/berth.ts';
import { NO_MODEL, rowsOf } from '../support/chat.ts';
import { unpackRelease } from '../support/release.ts';
import { scenario } from '../support/scenario.ts';

// What version 0.1.0 stored must open whole in every later one. scripts/record-release.mjs shows what it holds.
let berth;
let old;
beforeAll(async () => {
  old = await unpackRelease('0.1.0');
  berth = await new Berth({ ...NO_MODEL, home: old.home }).start();
});
afterAll(() => berth[Symbol.asyncDispose]());

const start = (id) => berth.api.sandbox.start.mutate({ id });
const lines = async (id, script) => (await berth.sh(id, script)).split('\n');
/** A file of the workspace, one of a private folder, one of the container, and the companion's data. */
const LAYERS = 'cat index.html node_modules/own /opt/own; curl -s localhost:5000';
const SEALED = 'cat node_modules/runs node_modules/generated /opt/setup';

scenario('a data folder of version 0.1.0 opens whole', (step) => {
  step('every session is listed as it was left', async () => {
    const sessions = Object.fromEntries(
      (await berth.api.sessions.list.query()).map((each) => [each.id, each]),
    );
    const stopped = { state: 'stopped', status: 'active', prepared: true };
    expect(sessions).toMatchObject({
      [old.clone]: { ...stopped, name: 'Clone', branch: 'berth/clone', project: old.project },
      [old.fork]: { ...stopped, name: 'Clone fork', status: 'completed' },
      [old.inPlace]: { ...stopped, inPlace: true, workspace: old.project },
      [old.plain]: { ...stopped, inPlace: true },
      [old.copy]: { ...stopped, inPlace: false, branch: null },
      [old.task]: { state: 'unprepared', status: 'todo', description: 'For later' },
      [old.waiting]: { state: 'awaiting-approval' },
    });
    expect(Object.keys(sessions)).toHaveLength(7);
    expect((await berth.api.projects.inspect.query({ folder: old.project })).unapproved).toEqual([]);
  });

  step(
    'a clone has its files, packages, data, chat, unsaved text, share link and checkpoints, and lands',
    async () => {
      const id = old.clone;
      await start(id);
      expect(await lines(id, LAYERS)).toEqual(['late', 'late', 'late', '/early/late']);
      expect(await lines(id, `${SEALED} .env notes.txt; git log --format=%s`)).toEqual([
        ...['run', 'first', 'sealed', 'KEY=copied', 'carried in'],
        ...['Early work', 'Start'],
      ]);
      const texts = (await rowsOf(berth, id)).map(({ text }) => text);
      expect(texts).toEqual(expect.arrayContaining(['Write a file', 'I wrote agent.txt.']));
      expect(await berth.api.files.unsaved.query({ id, path: 'index.html' })).toMatchObject({
        text: 'not saved yet\n',
      });

      expect((await berth.api.share.get.query({ id })).link).toMatchObject({
        url: old.link.href,
        problem: null,
      });
      const entered = await fetch(old.link, { redirect: 'manual' });
      const cookie = entered.headers.getSetCookie().map((each) => each.split(';')[0]);
      await berth.untilListening(id, 8000);
      const page = await fetch(old.link.origin, { headers: { cookie: cookie.join('; ') } });
      expect(await page.text()).toBe('late\n');

      const undo = await berth.cli(['rewind', id, old.checkpoint]);
      expect(undo.code, undo.stderr).toBe(0);
      expect(await lines(id, LAYERS)).toEqual(['early', 'early', 'early', '/early']);
      expect(await lines(id, SEALED)).toEqual(['run', 'first', 'sealed']);

      const landed = await berth.cli(['land', id, '--apply']);
      expect(landed.code, landed.stderr).toBe(0);
      const read = (name) => readFileSync(path.join(old.project, name), 'utf8');
      expect([read('index.html'), read('notes.txt')]).toEqual(['early\n', 'carried in\n']);
    },
  );

  step(
    'a completed fork, a session in place and the copy of a plain folder have their own work',
    async () => {
      await berth.api.sessions.setStatus.mutate({ id: old.fork, status: 'active' });
      await Promise.all([berth.settled(old.fork), start(old.inPlace), start(old.copy)]);
      expect(await lines(old.fork, LAYERS)).toEqual(['late', 'late', 'late', '/early/late']);
      expect(await lines(old.inPlace, `${SEALED} node_modules/own`)).toEqual([
        'run',
        'first',
        'sealed',
        'in place',
      ]);
      expect(await berth.sh(old.copy, 'cat a.txt')).toBe('copy');
    },
  );

  step('a new session does not trust a seal whose inputs are unknown', async () => {
    writeFileSync(path.join(old.project, 'index.html'), 'edited since\n');
    await berth.api.sessions.setStatus.mutate({ id: old.task, status: 'active' });
    expect((await berth.settled(old.task)).problem).toBeNull();
    expect(await lines(old.task, 'cat .env node_modules/generated')).toEqual(['KEY=copied', 'edited since']);
  });
});
