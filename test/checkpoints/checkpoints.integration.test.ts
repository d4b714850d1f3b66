import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { refusal, useBerth } from '../support/berth.ts';
import { NO_MODEL, rowsOf, turn, useModel } from '../support/chat.ts';
import { testImage } from '../support/images.ts';
import { call, say } from '../support/model.ts';
import { git, makeProject, writeFiles } from '../support/project.ts';
import { scenario } from '../support/scenario.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);

const take = async (id, label?) => (await berth.api.checkpoints.take.mutate({ id, label })).id;
const rewind = (id, checkpoint, more = {}) =>
  berth.api.checkpoints.rewind.mutate({ id, checkpoint, ...more });
const said = async (id) => (await rowsOf(berth, id)).flatMap(({ text }) => text ?? []);
const sql = (query) =>
  `python3 -c "import sqlite3; print(sqlite3.connect('dev.db', isolation_level=None).execute('${query}').fetchall())"`;

/** All that a checkpoint holds, as text. */
const EVERYTHING = `
  { find . /var/tmp/tool /var/tmp/sealed -mindepth 1 -path ./.git -prune -o -path ./node_modules -o -printf '%p %y %m %U %Ts %l\\n'
    find . /var/tmp/tool /var/tmp/sealed -path ./.git -prune -o -type f -exec sha256sum {} +
  } 2>&1 | sort; git log --format=%s; git status --short; git stash list --format=%h`;

afterEach(() => berth.removeSessions());

describe('in a private clone', () => {
  let id;
  let before;
  let after;
  beforeEach(async () => {
    const project = makeProject({
      '.gitignore': '.env\n*.db\nnode_modules\n',
      'package.json': { name: 'shop', dependencies: { left: '1.0.0' } },
      'app.txt': 'one',
      'berth.json': {
        setup: `for name in left right; do mkdir -p node_modules/$name/lib && echo $name > node_modules/$name/lib/index.js; done
          mkdir /var/tmp/sealed && echo a > /var/tmp/sealed/a && echo b > /var/tmp/sealed/b`,
        services: {
          look: { command: 'echo "saw $(ls node_modules /var/tmp/tool | xargs)"; sleep infinity' },
        },
      },
    });
    ({ id } = await berth.open(project, { name: 'Shop' }));
    await berth.sh(
      id,
      `set -e; echo SECRET=1 > .env; ${sql('create table users as select 7 as id')}
      echo patched >> node_modules/left/lib/index.js; rm /var/tmp/sealed/a
      mkdir /var/tmp/tool; head -c 3000000 /dev/urandom > /var/tmp/tool/big; ln -s big /var/tmp/tool/link; chmod 555 /var/tmp/tool
      echo two > app.txt; git commit -qam Two; echo staged > new.txt; git add new.txt`,
    );
    before = await berth.sh(id, EVERYTHING);
  });

  scenario('a turn is rewound, the rewind is undone, and a fork from before it is kept', (step) => {
    step(
      'a turn drops a table, deletes an ignored file and removes a package, and a rewind brings all back',
      async () => {
        const command = `set -e; ${sql('drop table users')}; rm .env; rm -r node_modules/left node_modules/right/lib
      chmod 755 /var/tmp/tool; echo more >> /var/tmp/tool/big; rm -r /var/tmp/sealed; git commit -qm Three; echo x > stray`;
        model.play(call('run', { command }), say('Cleaned.'));
        const { end, of } = await turn(berth, id, 'Clean up', { options: { yes: true } });
        expect([end.outcome, of('tool')[0].status, of('notice')]).toEqual(['done', 'done', []]);
        expect(end.files).toBe(3);
        after = await berth.sh(id, EVERYTHING);
        expect((await berth.run(id, sql('select * from users'))).stderr).toContain('no such table');

        const { code, stderr } = await berth.cli(['rewind', id, of('user')[0].checkpoint]);
        expect([code, stderr]).toEqual([0, expect.stringContaining('To undo this')]);
        expect(
          await berth.sh(id, `${sql('select * from users')}; cat .env node_modules/left/lib/index.js`),
        ).toBe('[(7,)]\nSECRET=1\nleft\npatched');
        expect(await berth.sh(id, EVERYTHING)).toBe(before);
        expect(await said(id)).toEqual(['Rewound to before “Clean up”']);
        // Services start only once all is back.
        await expect
          .poll(() => berth.api.services.tail.query({ id, service: 'look', lines: 50 }))
          .toContain('saw /var/tmp/tool: big link node_modules: left right');
      },
    );

    step('the rewind can be undone, with the chat and its Last turn', async () => {
      await rewind(id, (await rowsOf(berth, id)).at(-1).checkpoint);
      expect(await berth.sh(id, EVERYTHING)).toBe(after);
      expect(await said(id)).toEqual(['Clean up', 'Cleaned.', 'Undid a rewind']);
      expect((await berth.api.agent.turn.query({ id })).files.map((each) => each.path)).toEqual([
        '.env',
        'dev.db',
        'stray',
      ]);
    });

    step('a fork has the checkpoint under its own branch, without setup, and can be kept', async () => {
      const [first] = await berth.api.checkpoints.list.query({ id });
      const fork = await berth.api.checkpoints.fork.mutate({
        id,
        checkpoint: first.id,
        start: false,
        hidden: true,
      });
      expect(fork).toMatchObject({ state: 'unprepared', branch: 'berth/shop-fork', helperOf: id });
      await berth.api.sandbox.start.mutate({ id: fork.id });
      expect(await berth.sh(fork.id, EVERYTHING)).toBe(before);
      expect(await berth.sh(fork.id, 'git branch --show-current')).toBe('berth/shop-fork');
      expect(await berth.sh(id, EVERYTHING)).toBe(after);

      model.play(
        call('run', { command: 'echo mine > node_modules/mine; git commit -qm Mine' }),
        say('Mine.'),
      );
      await turn(berth, fork.id, 'Another way', { options: { yes: true } });
      const kept = await berth.sh(fork.id, EVERYTHING);
      await berth.api.checkpoints.adopt.mutate({ id, from: fork.id });
      await berth.api.sessions.remove.mutate({ id: fork.id, force: true });
      expect(await berth.sh(id, EVERYTHING)).toBe(kept);
      expect(await berth.sh(id, 'git branch --format="%(refname:short)"')).toBe('berth/shop');
      expect(await said(id)).toEqual(['Another way', 'Mine.', 'Kept “Shop fork”']);
    });
  });

  test('a checkpoint outlives Rebuild, and a kill halfway through the rewind to it', async () => {
    // This moves the container's changes into an image of their own, which the checkpoint then needs.
    const settings = await berth.api.sessions.settings.query({ id });
    await berth.api.sessions.edit.mutate({ id, settings: { ...settings, memory: 1 } });
    await berth.sh(id, 'mkdir many; cd many; seq 1500 | xargs touch');
    const expected = await berth.sh(id, EVERYTHING);
    const checkpoint = (await berth.cli(['checkpoint', id, '--name', 'Many'])).stdout.trim();
    await berth.sh(id, 'rm -r many; echo late > app.txt');
    await berth.api.sessions.edit.mutate({ id, rebuild: true, connect: true });
    const { workspace } = await berth.settled(id);

    const outcome = rewind(id, checkpoint).then(
      () => 'finished',
      () => 'cut off',
    );
    await expect.poll(() => existsSync(path.join(workspace, 'many')), { interval: 1 }).toBe(true);
    await berth.restart('SIGKILL');
    expect(await outcome).toBe('cut off');
    await berth.api.sandbox.start.mutate({ id });
    expect(await berth.sh(id, EVERYTHING)).toBe(expected);
    expect((await said(id)).slice(-2)).toEqual(['Many', 'Rewound to “Many”']);
    const undo = (await berth.api.checkpoints.list.query({ id })).at(-1);
    expect(undo.label).toBe('Before a rewind');
  });

  test('processes are held while it is recorded, and go on afterwards', async () => {
    const writer = 'i=0; while :; do i=$((i+1)); echo $i >> a.log; echo $i >> /var/tmp/z.log; done';
    await berth.sh(
      id,
      `setsid env -u BERTH_JOB sh -c '${writer}' >/dev/null 2>&1 & until [ -s /var/tmp/z.log ]; do :; done`,
    );
    const checkpoint = await take(id);
    await berth.sh(id, 'was=$(wc -c < a.log); until [ $(wc -c < a.log) -gt $was ]; do :; done');
    await rewind(id, checkpoint);
    const [a, z] = (await berth.sh(id, 'tail -qn1 a.log /var/tmp/z.log')).split('\n').map(Number);
    expect([0, 1]).toContain(a - z);
    expect((await refusal(rewind(id, 'nothing'))).code).toBe('not-found');
  });
});

test("in place it names the user's files and asks, leaves .git, and forks into a clone", async () => {
  const project = makeProject({
    'a.txt': 'a',
    'gone.txt': 'gone',
    'package.json': {},
    '.gitignore': 'node_modules',
  });
  writeFiles(project, { 'node_modules/host.txt': 'mine' });
  const { id } = await berth.open(project, { inPlace: true });
  await berth.sh(id, 'echo edited > a.txt; echo inside > node_modules/own');
  const checkpoint = await take(id);
  await berth.sh(id, 'rm gone.txt node_modules/own; echo later > a.txt');
  writeFileSync(path.join(project, 'new.txt'), 'new');
  git(project, 'commit', '--quiet', '--allow-empty', '--message=Later');

  const asked = await berth.cli(['rewind', id, checkpoint]);
  expect(asked.code).toBe(3);
  expect(asked.stderr).toContain('changed   a.txt\nrestored  gone.txt\ndeleted   new.txt\n');
  expect(existsSync(path.join(project, 'new.txt'))).toBe(true);

  const undo = await rewind(id, checkpoint, { confirmed: true });
  expect(git(project, 'status', '--short')).toBe('M a.txt');
  expect(git(project, 'log', '-1', '--format=%s')).toBe('Later');
  expect(readFileSync(path.join(project, 'node_modules/host.txt'), 'utf8')).toBe('mine');
  expect(await berth.sh(id, 'cat a.txt node_modules/*')).toBe('edited\ninside');

  const fork = (await berth.cli(['fork', id, undo.id])).stdout.trim();
  expect(await berth.session(fork)).toMatchObject({ inPlace: false, state: 'ready' });
  expect(await berth.sh(fork, 'git status --short')).toBe('M a.txt\n D gone.txt\n?? new.txt');
});

test('the fork of a folder that is no repository is a private copy, which is not deleted unasked', async () => {
  const project = makeProject({ 'a.txt': 'a' }, { repository: false });
  const { id } = await berth.open(project);
  const fork = await berth.settled((await berth.api.checkpoints.fork.mutate({ id })).id);
  expect(fork).toMatchObject({ state: 'ready', branch: null, inPlace: false });
  expect(await berth.sh(fork.id, 'ls -A; echo b > a.txt')).toBe('a.txt');
  expect(readFileSync(path.join(project, 'a.txt'), 'utf8')).toBe('a');
  expect((await refusal(berth.api.sessions.remove.mutate({ id: fork.id }))).detail).toContain('private copy');
});

test("a companion's database goes back with the rest", async () => {
  const image = await testImage('postgres');
  const env = { POSTGRES_USER: 'shop', POSTGRES_PASSWORD: 'secret', POSTGRES_DB: 'shop' };
  const psql = (query) => `psql -Atq postgres://shop:secret@db/shop -c "${query}"`;
  const migrate = psql('create table users as select 7 as id');
  const { id } = await berth.open(
    makeProject({ 'berth.json': { image, companions: { db: { image, port: 5432, env } }, migrate } }),
  );
  const checkpoint = await take(id);
  await berth.sh(id, psql('drop table users'));
  await rewind(id, checkpoint);
  expect(await berth.sh(id, psql('select * from users'))).toBe('7');
  expect(await berth.api.sandbox.troubles.query({ id })).toEqual([]);
}, 240_000);
