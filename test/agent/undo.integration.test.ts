import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { refusal, useBerth } from '../support/berth.ts';
import { NO_MODEL, rowsOf, turn, useModel } from '../support/chat.ts';
import { call, say } from '../support/model.ts';
import { commitAll, makeProject, writeFiles } from '../support/project.ts';
import { scenario } from '../support/scenario.ts';
import { untilPhases } from '../support/ways.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);

/** Keeps one connection for its whole life. `/add/NAME` adds a row, and every answer is all rows. */
const APP = `
import http.server, sqlite3
db = sqlite3.connect('app.db', isolation_level=None)
db.execute('pragma journal_mode=wal')
db.execute('create table if not exists notes (name)')
log = open('app.log', 'a', buffering=1)
class Notes(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith('/add/'): db.execute('insert into notes values (?)', [self.path[5:]])
        if self.path == '/log': log.write('line\\n')
        self.send_response(200)
        self.end_headers()
        self.wfile.write(' '.join(row[0] for row in db.execute('select name from notes')).encode())
http.server.HTTPServer(('127.0.0.1', 8000), Notes).serve_forever()
`;
const get = (route) =>
  `python3 -c "import urllib.request as r; print(r.urlopen('http://127.0.0.1:8000${route}').read().decode())"`;
const run = (command) => call('run', { command });
const play = async (id, ...replies) => {
  model.play(...replies, say('Done.'));
  const played = await turn(berth, id, 'Go', { options: { yes: true } });
  expect(played.of('tool').filter(({ status }) => status !== 'done')).toEqual([]);
  return played;
};

afterEach(() => berth.removeSessions());

describe('in a private clone', () => {
  let id, workspace;
  const app = (route = '/') =>
    berth.sh(id, `until ${get('/')} >/dev/null 2>&1; do sleep 0.05; done; ${get(route)}`);
  const read = (name) => readFileSync(path.join(workspace, name), 'utf8');
  const undo = () => berth.api.agent.undo.mutate({ id });
  const redo = () => berth.api.agent.redo.mutate({ id });
  const WHOLE = { changed: [], unkept: [] };

  beforeEach(async () => {
    const services = { app: { command: 'python3 app.py' }, idle: { command: 'sleep infinity' } };
    const project = makeProject({
      'app.py': APP,
      'package.json': { dependencies: { left: '1.0.0' } },
      'berth.json': { services, setup: 'mkdir -p node_modules/left && touch node_modules/left/index.js' },
      ...Object.fromEntries(['agent', 'user', 'first', 'last'].map((name) => [`${name}.txt`, 'old\n'])),
    });
    ({ id, workspace } = await berth.open(project));
    // An app that made its database during a turn would be part of that turn.
    await app();
  });

  scenario("a running app's database goes back only where that is safe", (step) => {
    step(
      "Undo turn takes a running app's database back, the app goes on in it, and Redo returns the rest",
      async () => {
        await app('/add/one');
        await play(
          id,
          run(
            `${get('/add/two')}; echo new > agent.txt; mkdir node_modules/.vite; touch node_modules/.vite/x`,
          ),
        );
        expect((await refusal(redo())).code).toBe('conflict');
        expect(await undo()).toEqual({ ...WHOLE, restarted: ['app'] });
        expect([await app(), read('agent.txt')]).toEqual(['one', 'old\n']);
        expect((await berth.api.agent.turn.query({ id })).rewindTo).toBeNull();
        expect((await berth.api.checkpoints.list.query({ id })).at(-1).label).toBe('Before undoing a turn');

        expect(await redo()).toEqual({ ...WHOLE, restarted: ['app'] });
        expect([await app(), read('agent.txt')]).toEqual(['one two', 'new\n']);
        expect((await berth.api.agent.turn.query({ id })).undone).toBeNull();

        await undo();
        await app('/add/three');
        await berth.api.services.restart.mutate({ id, name: 'app' });
        expect(await app()).toBe('one three');
      },
    );

    step('a database that was written to since stays whole, and its service runs on', async () => {
      const checkpoint = `python3 -c "import sqlite3; sqlite3.connect('app.db').execute('pragma wal_checkpoint(truncate)')"`;
      await play(id, run(`${get('/add/four')}; ${checkpoint}; ${get('/log')}`));
      await app('/add/five');
      await app('/log');
      expect(await undo()).toEqual({ changed: ['app.db', 'app.db-wal', 'app.log'], unkept: [] });
      expect(await app()).toBe('one three four five');
    });

    step(
      'a database that is open in a program which Berth cannot restart is left until that ends',
      async () => {
        await play(id, run(get('/add/six')));
        const holder = `exec 3<app.db; echo $$ > /tmp/holder; exec sleep infinity`;
        await berth.sh(
          id,
          `setsid env -u BERTH_JOB sh -c '${holder}' >/dev/null 2>&1 & until [ -s /tmp/holder ]; do :; done`,
        );
        expect(await undo()).toEqual({ ...WHOLE, inUse: ['app.db-wal'] });
        expect(await app()).toContain('six');
        await berth.sh(id, 'pid=$(cat /tmp/holder); kill $pid; while [ -e /proc/$pid/fd/3 ]; do :; done');
        expect(await undo()).toEqual({ ...WHOLE, restarted: ['app'] });
        expect(await app()).toBe('one three four five');
      },
    );
  });

  test('what the user saved during the turn stays, and changed packages lead to Rewind', async () => {
    const save = async (name) => {
      const { hash = null } = await berth.api.files.open.query({ id, path: name });
      await berth.api.files.save.mutate({ id, path: name, text: 'mine\n', hash, encoding: 'utf-8' });
    };
    await berth.sh(id, 'ln -s user.txt link');
    const { of } = await play(id, run('echo agent | tee agent.txt > last.txt'), async () => {
      for (const name of ['link', 'first.txt', 'last.txt', 'notes/new.txt']) await save(name);
      return run('echo agent > first.txt; rm -r notes node_modules/left');
    });
    expect(await undo()).toEqual(WHOLE);
    const saved = ['first.txt', 'last.txt', 'notes/new.txt', 'user.txt'];
    expect(['agent.txt', ...saved].map(read)).toEqual(['old\n', ...saved.map(() => 'mine\n')]);
    expect(await berth.api.agent.turn.query({ id })).toMatchObject({
      saved,
      rewindTo: of('user')[0].checkpoint,
    });
    await redo();
    expect(['agent.txt', 'first.txt', 'user.txt'].map(read)).toEqual(['agent\n', 'agent\n', 'mine\n']);
  });

  test('what the user moved or deleted in the tree during the turn stays so', async () => {
    await berth.sh(id, 'mkdir from; echo old | tee agent.txt gone.txt > from/a');
    await play(id, run('echo agent > agent.txt'), async () => {
      await berth.api.files.save.mutate({ id, path: 'from/b', text: 'mine', hash: null, encoding: 'utf-8' });
      await berth.api.files.move.mutate({ id, from: 'from', to: 'to' });
      await berth.api.files.remove.mutate({ id, path: 'gone.txt' });
      return run('true');
    });
    expect(await undo()).toEqual(WHOLE);
    expect(['agent.txt', 'to/a', 'to/b'].map(read)).toEqual(['old\n', 'old\n', 'mine']);
    expect(['from', 'gone.txt'].filter((name) => existsSync(path.join(workspace, name)))).toEqual([]);
  });

  test('with no room to start the sandbox, Undo turn goes on without a checkpoint and can be redone', async () => {
    await play(id, run('echo late > late.txt'));
    await berth.api.sandbox.stop.mutate({ id });
    await berth.open(makeProject());
    onTestFinished(() => berth.api.settings.update.mutate(berth.settings));
    await berth.api.settings.update.mutate({ sandboxLimit: 1 });
    expect(await undo()).toEqual(WHOLE);
    expect(existsSync(path.join(workspace, 'late.txt'))).toBe(false);
    expect((await rowsOf(berth, id)).at(-1).text).toBe('No checkpoint was taken of the present.');
    await redo();
    expect([read('late.txt'), (await berth.session(id)).state]).toEqual(['late\n', 'stopped']);
  });

  test('deleting a folder in the tree can be undone, up to a limit', async () => {
    const remove = (name, more = {}) => berth.api.files.remove.mutate({ id, path: name, ...more });
    const look = `find docs -printf '%p %y %m %l\\n' -type f -exec cat {} ';' | sort | od -c`;
    await berth.sh(
      id,
      `mkdir -p docs/empty docs/deep/er; chmod 700 docs/empty; echo a > docs/deep/er/a; : > docs/none; chmod 755 docs/none
       ln -s ../app.py docs/link; echo b > "$(printf 'docs/\\351')"`,
    );
    const before = await berth.sh(id, look);
    const discard = await remove('docs');
    expect(existsSync(path.join(workspace, 'docs'))).toBe(false);

    await berth.sh(id, 'mkdir docs; echo newer > docs/none');
    expect((await refusal(berth.api.git.undoDiscard.mutate({ id, discard }))).detail).toBe('docs/none');
    await berth.sh(id, 'rm docs/none');
    await berth.api.git.undoDiscard.mutate({ id, discard });
    expect(await berth.sh(id, look)).toBe(before);

    await berth.sh(id, 'truncate -s 65M docs/large');
    expect((await refusal(remove('docs'))).message).toContain('over 5,000 files or 64 MB');
    expect(read('docs/deep/er/a')).toBe('a\n');
    expect([await remove('docs', { forGood: true }), await remove('docs')]).toEqual([null, null]);
    expect(existsSync(path.join(workspace, 'docs'))).toBe(false);
  });
});

describe('in place', () => {
  let id, project;
  const read = (name) =>
    existsSync(path.join(project, name)) ? readFileSync(path.join(project, name), 'utf8') : null;
  const take = async () => (await berth.api.checkpoints.take.mutate({ id })).id;

  beforeEach(async () => {
    project = makeProject({
      '.gitignore': 'host.db*\n.env*\n',
      '.env.production': 'secret',
      'a.txt': 'old',
      'both.txt': 'old',
      'mine.txt': 'old',
    });
    ({ id } = await berth.open(project, { inPlace: true }));
  });

  test('a rewind leaves and names a database that a program of the host has open, and restores it once closed', async () => {
    const connect = () => new Sqlite(path.join(project, 'host.db'));
    const rowsOf = (db) => db.prepare('SELECT n FROM numbers').pluck().all();
    const db = connect();
    db.exec('PRAGMA journal_mode = WAL; CREATE TABLE numbers (n); INSERT INTO numbers VALUES (1)');
    const checkpoint = await take();
    db.exec(
      'INSERT INTO numbers VALUES (2); PRAGMA wal_checkpoint(TRUNCATE); INSERT INTO numbers VALUES (3)',
    );
    writeFiles(project, { 'a.txt': 'new' });

    const { code, stderr } = await berth.cli(['rewind', id, checkpoint, '--yes']);
    expect([code, read('a.txt')]).toEqual([0, 'old']);
    expect(stderr).toContain(
      'open in a program, and were left as they are. Close it and try again.\n  host.db\n  host.db-wal\n',
    );
    db.exec('INSERT INTO numbers VALUES (4)');
    db.close();
    const reopened = connect();
    expect([rowsOf(reopened), reopened.pragma('integrity_check', { simple: true })]).toEqual([
      [1, 2, 3, 4],
      'ok',
    ]);
    reopened.close();

    expect((await berth.api.checkpoints.rewind.mutate({ id, checkpoint, confirmed: true })).notices).toEqual(
      [],
    );
    const rewound = connect();
    expect(rowsOf(rewound)).toEqual([1]);
    rewound.close();
  });

  test("Undo turn keeps what the user's own editor saved while no tool of the agent's ran", async () => {
    const save = (name, reply) => () => {
      writeFiles(project, { [name]: 'typed' });
      return reply;
    };
    await play(
      id,
      save('early.txt', run('echo agent | tee early.txt > agent.txt')),
      save('last.txt', say('Done.')),
    );
    await berth.api.agent.undo.mutate({ id });
    expect(['agent.txt', 'early.txt', 'last.txt'].map(read)).toEqual([null, 'typed', 'typed']);
    expect((await berth.api.agent.turn.query({ id })).saved).toEqual(['early.txt', 'last.txt']);
  });

  test('a rewind changes no file that its dialog did not list', async () => {
    const checkpoint = await take();
    writeFiles(project, { 'a.txt': 'new' });
    const listed = await berth.api.checkpoints.affected.mutate({ id, checkpoint });
    writeFiles(project, { 'late/made.txt': 'late', 'mine.txt': 'late' });
    const { notices } = await berth.api.checkpoints.rewind.mutate({ id, checkpoint, listed });
    expect(['a.txt', 'late/made.txt', 'mine.txt'].map(read)).toEqual(['old', 'late', 'late']);
    expect(notices.map(({ detail }) => detail)).toEqual(['late/made.txt\nmine.txt']);
  });

  test("Keep brings only the way's changes, names the user's that it replaces, and touches nothing unlisted", async () => {
    model.play();
    model.otherwise = say('Done.');
    await berth.api.ways.start.mutate({ id, text: 'Go', ways: [{}, {}] });
    const [{ id: way }] = await untilPhases(berth, id, ['done', 'done']);
    await berth.sh(way, 'echo way | tee a.txt both.txt made.txt .env.production > raced.txt');
    writeFiles(project, { 'both.txt': 'committed', 'mine.txt': 'committed', 'new.txt': 'committed' });
    commitAll(project);

    const listed = await berth.api.ways.affected.query({ id, way });
    expect(listed).toEqual([
      { path: 'a.txt', change: 'changed' },
      { path: 'both.txt', change: 'changed', yours: true },
      { path: 'made.txt', change: 'restored' },
      { path: 'raced.txt', change: 'restored' },
    ]);
    writeFiles(project, { 'after.txt': 'late', 'raced.txt': 'late' });
    const { notices } = await berth.api.ways.keep.mutate({ id, way, listed });
    expect(['a.txt', 'both.txt', 'made.txt'].map(read)).toEqual(['way\n', 'way\n', 'way\n']);
    expect(['mine.txt', 'new.txt', 'after.txt', 'raced.txt'].map(read)).toEqual([
      'committed',
      'committed',
      'late',
      'late',
    ]);
    expect(notices.map(({ detail }) => detail)).toEqual(['raced.txt', '.env.production']);
    expect(read('.env.production')).toBe('secret');
    expect((await berth.api.checkpoints.list.query({ id })).at(-1).label).toBe('All of “Way A”');
  });
});
