import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { Berth, refusal, useBerth } from '../support/berth.ts';
import { NO_MODEL, rowsOf, useModel } from '../support/chat.ts';
import { say } from '../support/model.ts';
import { makeProject, tempFolder } from '../support/project.ts';

const texts = async (berth, id) => (await rowsOf(berth, id)).map((row) => row.text);

async function converse(berth, model, id, text) {
  model.play(say(`Heard: ${text}`));
  expect(await berth.cli(['send', id, text])).toMatchObject({ code: 0 });
}

describe('with work in a session', () => {
  const berth = useBerth(NO_MODEL);
  const model = useModel(berth);
  const project = makeProject({ 'package.json': {}, 'work.txt': 'start' });
  const database = path.join(berth.home, 'berth.db');
  let id;
  let checkpoint;
  afterEach(() => berth.removeSessions());
  beforeEach(async () => {
    ({ id } = await berth.open(project));
    await berth.sh(id, 'echo then | tee work.txt node_modules/mark');
    checkpoint = (await berth.api.checkpoints.take.mutate({ id })).id;
    await berth.sh(id, 'echo now | tee work.txt node_modules/mark');
  });

  test('a database that a crash left destroyed loses no message, package or checkpoint', async () => {
    await converse(berth, model, id, 'Last words');
    await berth.stop('SIGKILL');
    for (const part of ['', '-wal']) writeFileSync(database + part, 'noise'.repeat(5000));
    await berth.start();
    expect(await texts(berth, id)).toEqual(expect.arrayContaining(['Last words', 'Heard: Last words']));
    expect(await berth.sh(id, 'cat work.txt node_modules/mark')).toBe('now\nnow');
    await berth.api.checkpoints.rewind.mutate({ id, checkpoint });
    expect(await berth.sh(id, 'cat work.txt node_modules/mark')).toBe('then\nthen');
    expect(readFileSync(`${database}.damaged`, 'utf8')).toBe('noise'.repeat(5000));
    expect(await berth.api.app.diagnostics.mutate()).toContain('was restored from its copy');
  });

  test('the database of a newer Berth is refused, and neither it nor Podman is touched', async () => {
    await berth.stop();
    const setVersion = (change) => {
      const db = new Sqlite(database);
      db.pragma(`user_version = ${db.pragma('user_version', { simple: true }) + change}`);
      db.close();
    };
    setVersion(+1);
    const state = () => [readFileSync(database).toString('base64'), berth.resources()];
    const before = state();
    expect(await berth.cli(['ls'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('a newer Berth'),
    });
    expect(state()).toEqual(before);
    setVersion(-1);
    await berth.start();
  });

  test('while the project folder is gone its clone works, and landing says why it cannot', async () => {
    renameSync(project, `${project}.moved`);
    await berth.restart();
    await berth.sh(id, 'echo meanwhile > work.txt');
    await berth.api.checkpoints.take.mutate({ id });
    const landing = () => berth.api.git.land.mutate({ id, how: 'branch', branch: 'back' });
    expect((await refusal(landing())).message).toContain(`${project} is gone`);
    expect((await refusal(berth.api.sessions.remove.mutate({ id }))).code).toBe('conflict');
    renameSync(`${project}.moved`, project);
    await landing();
    expect(execFileSync('git', ['-C', project, 'show', 'back:work.txt'], { encoding: 'utf8' })).toBe(
      'meanwhile\n',
    );
  });

  test('of several that start at once, one holds the data folder and the others attach', async () => {
    await berth.stop();
    const all = Array.from({ length: 3 }, () => new Berth({ ...NO_MODEL, home: berth.home }));
    await Promise.all(all.map((each) => each.start()));
    expect(new Set(all.map(({ url }) => url)).size).toBe(1);
    expect(await all[0].sh(id, 'cat work.txt')).toBe('now');
    await all.find((each) => each.process.pid === each.address.pid).stop();
    await Promise.all(all.map(({ exited }) => exited));
    await berth.start();
  });
});

// Mounting a small disk takes root.
describe.runIf(process.getuid?.() === 0)('with the data folder on a full disk', () => {
  const home = tempFolder('data');
  beforeAll(() => void execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=24m,mode=700', 'tmpfs', home]));
  afterAll(() => void execFileSync('umount', ['--lazy', home]));
  const berth = useBerth({ ...NO_MODEL, home });
  const model = useModel(berth);
  const ballast = path.join(home, 'ballast');

  test('a checkpoint, a rewind and a message say so, lose nothing, and work once there is room', async () => {
    const { id } = await berth.open(makeProject({ 'work.txt': 'start' }));
    const take = () => berth.api.checkpoints.take.mutate({ id });
    const rewind = () => berth.api.checkpoints.rewind.mutate({ id, checkpoint: first.id });
    const first = await take();
    await converse(berth, model, id, 'Before');
    await berth.sh(id, 'echo edited > work.txt; head -c 3000000 /dev/urandom > /var/tmp/new');

    expect(() => writeFileSync(ballast, Buffer.alloc(32 * 2 ** 20))).toThrow('ENOSPC');
    const send = () => berth.api.agent.send.mutate({ id, text: 'x'.repeat(50_000) });
    for (const action of [take, rewind, send])
      expect((await refusal(action())).message).toBe('The disk is full.');
    expect(await berth.sh(id, 'cat work.txt')).toBe('edited');

    rmSync(ballast);
    await converse(berth, model, id, 'After');
    await berth.restart('SIGKILL');
    expect(await texts(berth, id)).toEqual(expect.arrayContaining(['Heard: Before', 'Heard: After']));
    await rewind();
    expect(await berth.sh(id, 'cat work.txt; ls /var/tmp')).toBe('start');
    expect(existsSync(path.join(home, 'berth-copy.db'))).toBe(true);
  });
});
