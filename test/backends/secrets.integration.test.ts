import { execFile } from 'node:child_process';
import { appendFileSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { commitAll, git, makeProject, tempFolder, writeFiles } from '../support/project.ts';

const berth = useBerth();
const IGNORED = { '.gitignore': '.env*\n*.db*\nnode_modules\n', 'package.json': {} };

async function create(project, ...flags) {
  const { stdout, ...rest } = await berth.cli(['new', project, '--yes', ...flags]);
  return { id: stdout.trim(), ...rest };
}

test('proposed copies arrive after setup and before services, and a rebuild does not see them either', async () => {
  const project = makeProject({
    ...IGNORED,
    '.env': 'SECRET',
    '.env.stated': 'stated',
    'dev.db': 'mine',
    'berth.json': {
      copy: ['.env.stated'],
      setup: 'cat .env .env.stated > node_modules/seen; echo made | tee dev.db dev.db-wal',
      migrate: 'cp .env /migrated',
    },
  });
  const { id, code, stderr } = await create(project, '--copy=.env', '--copy=dev.db');
  expect(code, stderr).toBe(0);
  const state = 'cat node_modules/seen .env /migrated dev.db*; git status --short';
  expect(await berth.sh(id, state)).toBe('statedSECRETSECRETmine');

  expect(await berth.cli(['rebuild', id])).toMatchObject({ code: 0 });
  expect(await berth.sh(id, 'cat node_modules/seen .env dev.db')).toBe('statedSECRETmine');
});

test('a setup that fails without them can be tried with them, and its seal serves the next session', async () => {
  const project = makeProject({
    ...IGNORED,
    '.env': 'SECRET',
    'berth.json': { setup: 'cp .env node_modules/seen' },
  });
  const { id, code, stderr } = await create(project, '--copy=.env');
  expect(code).toBe(1);
  expect(stderr).toContain(`Setup ran without .env. If it needs them, \`berth rebuild ${id} --with-copies\``);
  expect(await berth.cli(['rebuild', id, '--with-copies'])).toMatchObject({ code: 0 });
  expect(await berth.sh(id, 'cat .env node_modules/seen')).toBe('SECRETSECRET');
  const next = await berth.open(project, { overrides: { copy: ['.env'] } });
  expect(await berth.sh(next.id, 'cat .env node_modules/seen')).toBe('SECRETSECRET');
});

test('`berth rebuild` approves nothing', async () => {
  const folder = makeProject({ 'berth.json': { setup: 'true' } });
  const { id } = await berth.api.sessions.create.mutate({ folder });
  expect(await berth.cli(['rebuild', id])).toMatchObject({ code: 3 });
  expect((await berth.session(id)).state).toBe('awaiting-approval');
});

const FIND = (where) => `grep -rl hunter"2" ${where} || true`;

function addCredentials(folder) {
  git(folder, 'config', 'remote.origin.url', 'https://me:hunter2@example.test/shop.git');
  git(folder, 'config', 'http.https://example.test/.extraHeader', 'Authorization: Bearer hunter2');
  git(folder, 'config', 'credential.helper', '!echo password=hunter2');
  git(folder, 'config', 'url.https://hunter2@example.test/.insteadOf', 'short:');
  const gitFolder = git(folder, 'rev-parse', '--absolute-git-dir');
  const url = 'https://hunter2@example.test/shop.git';
  writeFiles(gitFolder, { FETCH_HEAD: `${'0'.repeat(40)}\t\tbranch of ${url}\n`, 'config.bak': url });
  git(folder, 'commit', '--quiet', '--allow-empty', '--message', 'Empty');
  git(folder, 'update-ref', '-m', `pull ${url}`, 'HEAD', 'HEAD~');
}

test('in place, git works and follows the host, with no credentials in setup or after it', async () => {
  const project = makeProject({ 'a.txt': 'a', 'berth.json': { setup: `${FIND('.')} > /found` } });
  git(project, 'submodule', 'add', '--quiet', makeProject(), 'libs/sub');
  commitAll(project);
  const [sub, worktree] = [path.join(project, 'libs/sub'), path.join(tempFolder(), 'linked')];
  git(sub, 'config', 'user.name', 'Test');
  git(sub, 'config', 'user.email', 'test@localhost');
  git(project, 'worktree', 'add', '--quiet', worktree);
  git(project, 'config', 'extensions.worktreeConfig', 'true');
  git(worktree, 'config', '--worktree', 'http.extraHeader', 'X-Token: hunter2');
  for (const folder of [project, sub, worktree]) addCredentials(folder);

  const [{ id }, linked] = await Promise.all(
    [project, worktree].map((each) => berth.open(each, { inPlace: true })),
  );
  expect(await berth.sh(id, `${FIND('.')}; cat /found; git status --short; git remote get-url origin`)).toBe(
    'https://example.test/shop.git',
  );
  expect(await berth.sh(id, 'git -C libs/sub log --format=%s')).toBe('Start');
  expect(await berth.sh(linked.id, `${FIND(`. ${project}/.git`)}; git branch --show-current`)).toBe('linked');

  // A process that is running already must not get a glimpse when git replaces the file.
  await berth.sh(id, '(while :; do cat .git/config; sleep 0.05; done) > /seen 2>&1 &');
  git(project, 'config', 'remote.later.url', 'https://hunter2@example.test/later.git');
  await expect.poll(() => berth.sh(id, 'cat /seen')).toContain('https://example.test/later.git');
  git(project, 'switch', '--quiet', '--create', 'next');
  writeFiles(project, { 'a.txt': 'b' });
  git(project, 'add', 'a.txt');
  expect(await berth.sh(id, `${FIND('/seen')}; git status --short --branch`)).toBe('## next\nM  a.txt');
});

test('in place, env files for production are hidden unless ticked, and no rewind touches them', async () => {
  const project = makeProject({
    ...IGNORED,
    '.env': 'dev',
    '.env.production': 'hunter2',
    'api/.env.live': 'hunter2 too',
    'api/index.js': '',
    'products.db': 'rows',
    'berth.json': { setup: `${FIND('.')} > /found` },
  });
  const read = (name) => readFileSync(path.join(project, name), 'utf8');
  const { id, stderr } = await create(project, '--in-place');
  expect(stderr).toContain('Hidden from the sandbox: .env.production, api/.env.live.');
  expect(await berth.sh(id, `${FIND('.')}; cat /found .env products.db`)).toBe('devrows');
  for (const script of ['echo x > .env.production', 'rm .env.production', 'mv api moved'])
    expect((await berth.run(id, script)).code, script).not.toBe(0);

  const { id: checkpoint } = await berth.api.checkpoints.take.mutate({ id });
  const rewind = () => berth.api.checkpoints.rewind.mutate({ id, checkpoint, confirmed: true });
  appendFileSync(path.join(project, '.env.production'), '!');
  await berth.sh(id, 'echo > .gitignore');
  await rewind();
  await berth.sh(id, 'echo > .gitignore');
  const settings = { ...(await berth.api.sessions.settings.query({ id })), copy: ['api/.env.live'] };
  await berth.api.sessions.edit.mutate({ id, settings });
  expect(await berth.sh(id, FIND('.'))).toBe('./api/.env.live');
  await rewind();
  expect([read('.env.production'), read('api/.env.live')]).toEqual(['hunter2!', 'hunter2 too']);
});

test('in place, secrets are hidden wherever they lie, also those that a ticked setup has sealed', async () => {
  const names = ['.env.production', 'prod.env', '.vercel/.env.production.local', '.envs/.production/.django'];
  const project = makeProject({
    'package.json': {},
    '.gitignore': '.env*\n*.env\nkeys\nnode_modules\ndeps\n',
    ...Object.fromEntries([...names, 'keys/real', 'deps/x/.env.live'].map((name) => [name, 'hunter2'])),
    ...Object.fromEntries(Array.from({ length: 101 }, (_, index) => [`.env.${index}`, ''])),
    'berth.json': { private: ['deps'], setup: 'cat .env.production > node_modules/built; touch rerun' },
  });
  symlinkSync('keys/real', path.join(project, '.env.live'));
  git(project, 'submodule', 'add', '--quiet', makeProject({ '.env.production': 'tracked' }), 'sub');
  commitAll(project);
  renameSync(makeProject({ '.env.staging': ' too' }), path.join(project, 'api'));
  addCredentials(path.join(project, 'api'));
  writeFiles(project, { 'sub/.env.live': 'hunter2', 'api/.env.production': 'hunter2' });

  const ticked = await create(project, '--in-place', '--copy=.env.production');
  expect(await berth.sh(ticked.id, `${FIND('.')}`).then((found) => found.split('\n').sort())).toEqual([
    './.env.production',
    './node_modules/built',
  ]);
  const { id, stderr } = await create(project, '--in-place');
  expect(stderr).toContain('keys/real, prod.env, sub/.env.live.');
  expect(stderr).not.toContain('sealed result');
  expect(await berth.sh(id, `${FIND('.')}; cat sub/.env.production api/.env.staging`)).toBe('tracked too');
  expect(await berth.sh(id, 'git -C api log --format=%s')).toBe('Start');
  expect((await berth.run(id, 'touch api/.git/hooks/pre-commit')).code).not.toBe(0);
});

// Running a client as another user takes root.
test.runIf(process.platform === 'linux' && process.getuid() === 0)(
  'another local user cannot connect to a preview',
  async () => {
    const log = `http.createServer((q, r) => { fs.appendFileSync('/asked', q.url); r.end('page') })`;
    const command = `node -e "for (const port of [8000, 8001]) ${log}.listen(port)"`;
    const { id } = await berth.open(
      makeProject({ 'berth.json': { services: { web: { command, port: 8000 } } } }),
    );
    await berth.untilListening(id, 8001);
    await berth.api.preview.expose.mutate({ id, port: 8001, kind: 'tcp' });
    const ports = (await berth.session(id)).ports.map(({ url }) => /:(\d+)\/?$/.exec(url)[1]);
    expect(ports).toHaveLength(2);
    const ask = (url, uid) =>
      promisify(execFile)('curl', ['-q', '--silent', '--noproxy', '*', url], { uid, cwd: '/' }).then(
        ({ stdout }) => stdout,
        ({ code }) => ([52, 55, 56].includes(code) ? 'closed' : code),
      );
    for (const port of ports) {
      expect(await ask(`http://127.0.0.1:${port}/other`, 65_534)).toBe('closed');
      expect(await ask(`http://127.0.0.1:${port}/own`, 0)).toBe('page');
    }
    expect(await berth.sh(id, 'cat /asked')).toBe('/own/own');
  },
);
