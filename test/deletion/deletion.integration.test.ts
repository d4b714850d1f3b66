import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { CLI, podman, refusal, useBerth } from '../support/berth.ts';
import { NO_MODEL, turn, useModel } from '../support/chat.ts';
import { testImage } from '../support/images.ts';
import { call, say } from '../support/model.ts';
import { commitAll, makeProject, writeFiles } from '../support/project.ts';
import { freePort } from '../support/release.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);
const risks = async (id) => (await berth.api.sessions.workAtRisk.mutate({ id })).join('\n');
const remove = (id) => berth.api.sessions.remove.mutate({ id });
const running = (id) => podman('ps', '--quiet', `--filter=label=dev.berth.session=${id}`);
const listed = async () => (await berth.api.sessions.list.query()).map(({ id }) => id);

test('each kind of only copy in a clone is named, and what setup or a build made is not', async () => {
  const project = makeProject({
    'a.txt': 'a\n',
    'build/config.js': '',
    '.gitignore': '*.pem\n.env\n*.sqlite*\ndist/\ngenerated/\n*.log\n',
    'berth.json': { setup: 'mkdir generated; echo 1 > generated/client.js', migrate: 'echo 0 > app.sqlite' },
  });
  const { id } = await berth.open(project);
  await berth.sh(
    id,
    'mkdir dist; echo x > dist/app.js; echo x > debug.log; touch app.sqlite-wal app.sqlite-shm',
  );
  expect(await risks(id)).toBe('');

  const inOutput = 'build/.env build/key.pem dist/results.sqlite';
  await berth.sh(id, `echo x | tee ${inOutput}`);
  expect((await risks(id)).split('\n  ').slice(1).join(' ')).toBe(inOutput);
  await berth.sh(id, `rm ${inOutput}`);

  await berth.sh(id, 'echo KEY=1 > .env; echo 1 >> app.sqlite; mkdir new; touch new/b; echo x > new/.env');
  expect(await risks(id)).toBe(
    'It has uncommitted changes.\n  new/b\nIt has ignored files that were made or changed in it.\n  .env\n  app.sqlite\n  new/.env',
  );
  writeFiles(project, { '.env': 'KEY=1\n' });
  await berth.sh(id, 'echo 0 > app.sqlite; rm -r new');
  expect(await risks(id)).toBe('');

  await berth.sh(id, 'echo staged > a.txt; git add a.txt; echo a > a.txt');
  expect(await risks(id)).toBe('It has staged text that the files no longer have.\n  a.txt');
  await berth.sh(id, 'git checkout -q a.txt; git stash -q -m Idea');
  expect(await risks(id)).toMatch(/^It has stashed changes.\n {2}stash@\{0\}: .*Idea$/);

  await berth.sh(id, 'git stash drop -q');
  const first = await berth.api.checkpoints.take.mutate({ id });
  await berth.sh(id, 'echo b > a.txt; git commit -qam Mine');
  const second = await berth.api.checkpoints.take.mutate({ id, label: 'Good' });
  expect(await risks(id)).toMatch(/^It has commits that your repository does not.\n {2}\w+ Mine$/);
  await berth.sh(id, 'git reset -q --hard HEAD~');
  expect(await risks(id)).toMatch(/^It has commits that only a checkpoint holds.\n {2}\w+ Mine, in /);
  expect((await berth.cli(['rewind', id, first.id])).code).toBe(0);
  expect(await berth.cli(['rm', id])).toMatchObject({ code: 3, stderr: expect.stringContaining(second.id) });
  expect((await berth.session(id)).state).toBe('ready');
});

test("a clone's rewind holds the user's files and data, but not those of the agent's turn", async () => {
  const server = `http.createServer((q, r) => { fs.appendFileSync('/data/rows', 'row'); r.end() }).listen(5000)`;
  const db = { image: 'localhost/berth-base', port: 5000, data: ['/data'], command: ['node', '-e', server] };
  const { id } = await berth.open(
    makeProject({ '.gitignore': '.env\n', 'berth.json': { companions: { db } } }),
  );
  const write = (text) => `echo ${text} | tee work.txt > .env; curl -s localhost:5000`;
  model.play(call('run', { command: write('agent') }), say('Done.'));
  const [{ checkpoint }] = (await turn(berth, id, 'Go', { options: { yes: true } })).of('user');
  const rewind = () => berth.api.checkpoints.rewind.mutate({ id, checkpoint });
  await rewind();
  expect(await risks(id)).toBe('');

  await berth.sh(id, write('mine'));
  const undo = await rewind();
  const names = (await risks(id)).split('\n').filter((line) => line.startsWith('  '));
  expect(names).toEqual(
    ['db', '.env', 'work.txt'].map((name) => `  ${name}, in checkpoint ${undo.id}, “Before a rewind”`),
  );
});

test("a rewind in place holds the user's replaced edits until they have them again", async () => {
  const project = makeProject({ 'a.txt': 'a\n' });
  const { id } = await berth.open(project, { inPlace: true });
  const first = await berth.api.checkpoints.take.mutate({ id });
  writeFiles(project, { 'a.txt': 'my own edit\n' });
  model.play(call('run', { command: 'echo agent | tee -a a.txt b.txt' }), say('Done.'));
  await turn(berth, id, 'Go', { options: { yes: true } });
  expect(readFileSync(path.join(project, 'b.txt'), 'utf8')).toBe('agent\n');
  expect((await berth.cli(['rewind', id, first.id, '--yes'])).code).toBe(0);
  expect((await refusal(remove(id))).detail).toMatch(
    /A rewind replaced edits.*\n {2}a.txt, in checkpoint .*$/,
  );
  writeFiles(project, { 'a.txt': 'my own edit\n' });
  expect(await risks(id)).toBe('');
  commitAll(project);
  writeFiles(project, { 'a.txt': 'later\n' });
  expect(await risks(id)).toBe('');

  const present = await berth.api.checkpoints.take.mutate({ id });
  expect((await berth.cli(['rewind', id, present.id, '--yes'])).code).toBe(0);
  writeFiles(project, { 'a.txt': 'later still\n' });
  expect(await risks(id)).toBe('');
});

test('a database that started, migrated and was read is no work; one that was written to is', async () => {
  const sql = (query) => `/usr/lib/postgresql/15/bin/psql -Atq postgres://shop:secret@db/shop -c "${query}"`;
  const env = { POSTGRES_USER: 'shop', POSTGRES_PASSWORD: 'secret', POSTGRES_DB: 'shop' };
  const settings = {
    image: await testImage('django'),
    companions: { db: { image: await testImage('postgres'), port: 5432, env } },
    migrate: sql('create table notes (n int); insert into notes select generate_series(1, 500)'),
  };
  const { id } = await berth.open(makeProject({ 'berth.json': settings }));
  const { id: checkpoint } = await berth.api.checkpoints.take.mutate({ id });
  await berth.sh(id, ['select * from notes', 'vacuum analyze', 'checkpoint'].map(sql).join(' && '));
  await berth.api.checkpoints.rewind.mutate({ id, checkpoint });
  await remove(id);
  expect(running(id)).toBe('');

  await berth.api.sessions.restore.mutate({ id });
  await berth.api.sandbox.start.mutate({ id });
  await berth.sh(id, sql('update notes set n = 0 where n = 1'));
  const changed = 'The data of its companion db has changed.';
  expect((await refusal(remove(id))).detail).toBe(changed);
  await berth.api.sandbox.stop.mutate({ id });
  expect((await refusal(remove(id))).detail).toBe(changed);
  await berth.api.checkpoints.rewind.mutate({ id, checkpoint });
  expect(await risks(id)).toMatch(/^A rewind replaced a companion's data.*\n {2}db, in checkpoint .*$/);
}, 240_000);

test('a write that arrives after the first look stops the deletion, and the sandbox comes back', async () => {
  const { id } = await berth.open(makeProject());
  // This git saves a file once the first look has seen all, with its last command.
  const late = 'case "$*" in *--ignored*) echo late > /workspace/late.txt;; esac';
  await berth.sh(
    id,
    `printf '#!/bin/sh\\n%s\\nexec /usr/bin/git "$@"\\n' '${late}' > /usr/local/bin/git; chmod +x /usr/local/bin/git`,
  );
  expect((await refusal(remove(id))).detail).toBe('It has uncommitted changes.\n  late.txt');
  expect((await berth.session(id)).state).toBe('ready');
});

test('a deleted session holds nothing open, outlasts a crash, comes back whole, and goes after 7 days', async () => {
  const { id, workspace } = await berth.open(makeProject(), { overrides: { ports: [8000] } });
  const editRecords = async (statement, ...values) => {
    await berth.stop();
    const db = new Sqlite(path.join(berth.home, 'berth.db'));
    db.prepare(statement).run(...values);
    db.close();
    await berth.start();
  };
  // Another test's Berth could pick the numbers that this one has freed, so both are out of its range.
  await editRecords('UPDATE ports SET host_port = ? WHERE session_id = ?', await freePort(), id);
  await berth.api.sandbox.start.mutate({ id });
  const { ports } = await berth.session(id);
  await berth.sh(id, 'echo unforeseen > /opt/notes');
  const checkpoint = await berth.api.checkpoints.take.mutate({ id });
  const link = (await berth.cli(['share', id, '--listen', `127.0.0.1:${await freePort()}`])).stdout.trim();
  const answers = (url) =>
    fetch(`http://127.0.0.1:${new URL(url).port}/`).then(
      () => true,
      () => false,
    );
  expect(await answers(link)).toBe(true);

  expect((await berth.cli(['rm', id])).code).toBe(0);
  await expect.poll(() => answers(link)).toBe(false);
  expect([await answers(ports[0].url), running(id)]).toEqual([false, '']);
  await berth.restart('SIGKILL');
  await berth.api.storage.free.mutate();
  expect(await listed()).not.toContain(id);
  expect((await berth.cli(['resume', id])).stderr).toContain(`berth restore ${id}`);
  expect((await berth.cli(['restore'])).stdout).toContain(id);
  expect((await berth.api.storage.measure.query()).deleted).toMatchObject([{ id }]);

  expect((await berth.cli(['restore', id])).code).toBe(0);
  expect(await berth.sh(id, 'cat /opt/notes')).toBe('unforeseen');
  expect((await berth.session(id)).ports).toEqual(ports);
  expect(await berth.api.checkpoints.list.query({ id })).toMatchObject([{ id: checkpoint.id }]);

  await remove(id);
  await editRecords(
    `UPDATE sessions SET record = json_set(record, '$.deletedAt', ?) WHERE id = ?`,
    Date.now() - 7 * 86_400_000,
    id,
  );
  await expect.poll(() => existsSync(workspace)).toBe(false);
  expect(berth.container(id)).toBe('');
  expect((await refusal(berth.api.sessions.restore.mutate({ id }))).code).toBe('not-found');
});

test('a path of over 4,096 bytes is named, and does not make a session undeletable', async () => {
  const { id, workspace } = await berth.open(makeProject());
  const dig =
    "for (let i = 0; i < 30; i++) { const n = 'd'.repeat(200); fs.mkdirSync(n); process.chdir(n) } fs.writeFileSync('f', 'x')";
  await berth.sh(id, `node -e "${dig}"`);
  expect((await refusal(remove(id))).detail).toMatch(/too long/);
  await berth.api.sessions.remove.mutate({ id, force: true });
  expect(existsSync(path.dirname(workspace))).toBe(false);
});

test('a git filter that blocks in the sandbox ends with Ctrl-C, and holds up neither resume, restart, quit nor rm --force', async () => {
  const { id, workspace } = await berth.open(makeProject());
  await berth.sh(
    id,
    `git config filter.stuck.clean 'echo x >> .git/stuck; sleep 1000'; echo '*.txt filter=stuck' > .gitattributes; echo x > a.txt`,
  );
  const mark = path.join(workspace, '.git/stuck');
  const whileStuck = async (act) => {
    writeFileSync(mark, '');
    const landing = berth.cli(['land', id]);
    await expect.poll(() => readFileSync(mark, 'utf8')).not.toBe('');
    await act();
    expect((await landing).code).not.toBe(0);
  };
  await berth.api.sandbox.stop.mutate({ id });
  writeFileSync(mark, '');
  const client = spawn(process.execPath, [CLI, 'rm', id], { env: berth.env, stdio: 'ignore' });
  await expect.poll(() => readFileSync(mark, 'utf8')).not.toBe('');
  client.kill('SIGINT');
  await expect.poll(() => running(id)).toBe('');

  await whileStuck(async () => {
    await berth.api.sandbox.start.mutate({ id });
    await berth.api.sandbox.restart.mutate({ id });
  });
  await whileStuck(async () => {
    await berth.stop();
    expect(running(id)).toBe('');
  });
  await berth.start();
  await whileStuck(() => berth.api.sessions.remove.mutate({ id, force: true }));
  expect(await listed()).not.toContain(id);
});
