import { readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { commitAll, git, makeProject, writeFiles } from '../support/project.ts';

const berth = useBerth();
const STAMP = 'cat /proc/sys/kernel/random/uuid > node_modules/stamp';

afterEach(() => berth.removeSessions());

/** Opens a session, and gives which run of setup it has, followed by the lines of a script. */
async function open(project, script = 'true', options = {}) {
  const { id } = await berth.open(project, options);
  return (await berth.sh(id, `cat node_modules/stamp; ${script}`)).split('\n');
}

test('a seal is used again exactly while all that setup read is unchanged', async () => {
  const project = makeProject({
    'package.json': {},
    '.gitignore': 'node_modules\ndist\n',
    'berth.json': { setup: `sh scripts/generate.sh > node_modules/client; ${STAMP}` },
    'scripts/generate.sh':
      'cat prisma/schema.prisma current; ls models; if [ -f extra/flag ]; then echo flag; fi',
    'prisma/schema.prisma': 'one\n',
    'models/a': '',
    'extra/other': '',
    'targets/x': 'x\n',
    'targets/y': 'y\n',
    'src/app.js': '1',
  });
  const link = (target) => {
    rmSync(path.join(project, 'current'), { force: true });
    symlinkSync(target, path.join(project, 'current'));
  };
  const client = (options?) => open(project, 'xargs < node_modules/client', options);
  link('targets/x');
  const first = await client();
  expect(first[1]).toBe('one x a');

  writeFiles(project, {
    'src/app.js': '2',
    'src/new.js': '',
    'notes.md': '',
    'models/a': 'edited',
    'dist/out': '',
  });
  commitAll(project);
  expect(await client()).toEqual(first);
  expect(await client({ inPlace: true })).toEqual(first);

  writeFiles(project, { 'prisma/schema.prisma': 'two\n' });
  const modified = statSync(path.join(project, 'src/app.js'));
  const second = await client({ inPlace: true });
  expect(second[1]).toBe('two x a');
  expect(statSync(path.join(project, 'src/app.js'))).toMatchObject({ ctimeMs: modified.ctimeMs });
  expect(await client()).toEqual(second);

  writeFiles(project, { 'models/b': '' });
  expect((await client())[1]).toBe('two x a b');
  writeFiles(project, { 'extra/flag': '' });
  expect((await client())[1]).toBe('two x a b flag');
  link('targets/y');
  expect((await client())[1]).toBe('two y a b flag');

  git(project, 'stash', '--include-untracked');
  expect(await client()).toEqual(first);
});

test('npm installs once, and the hooks of its prepare script work in every clone and fail nothing in place', async () => {
  const prepare = [
    // What husky does.
    'git config core.hooksPath .husky/_',
    'mkdir -p .husky/_; echo "*" > .husky/_/.gitignore',
    `printf '#!/bin/sh\\nsh .husky/pre-commit' > .husky/_/pre-commit; chmod +x .husky/_/pre-commit`,
    'ln -sf ../../.husky/pre-commit .git/hooks/linked',
  ];
  const project = makeProject({
    'package.json': { scripts: { prepare: 'sh -e prepare.sh' } },
    'prepare.sh': ['mkdir -p .git/hooks', ...prepare].join('\n'),
    '.gitignore': 'node_modules\n',
    '.husky/pre-commit': 'echo hook ran',
    'src/app.js': '1',
    'berth.json': { setup: `npm install --no-package-lock --no-audit --offline && ${STAMP}` },
  });
  const commit =
    'git commit --quiet --allow-empty -m Test 2>&1; readlink .git/hooks/linked; git status --short';
  const ownGit = () => [
    readFileSync(path.join(project, '.git/config'), 'utf8'),
    readdirSync(path.join(project, '.git/hooks')),
  ];
  const before = ownGit();
  const { id } = await berth.open(project, { inPlace: true });
  expect(ownGit()).toEqual(before);
  const fork = (await berth.cli(['fork', id])).stdout.trim();
  expect(await berth.sh(fork, commit)).toBe('hook ran\n../../.husky/pre-commit');

  const first = await open(project, commit);
  expect(first.slice(1)).toEqual(['hook ran', '../../.husky/pre-commit']);
  writeFiles(project, { 'src/app.js': '2', 'src/new.js': '', 'README.md': 'New' });
  commitAll(project);
  expect(await open(project, commit)).toEqual(first);
});

test('a clone gets what setup makes, although a setup in place found it there', async () => {
  const project = makeProject({
    'package.json': {},
    '.gitignore': 'node_modules\nlocal.json\n',
    'local.json': 'mine',
    'berth.json': { setup: `[ -f local.json ] || echo made > local.json; ${STAMP}` },
  });
  await open(project, 'true', { inPlace: true });
  expect((await open(project, 'cat local.json'))[1]).toBe('made');
});

test('where a new setup cannot download, it runs on top of the outdated seal', async () => {
  const download =
    'test -e node_modules/stamp || test ! -e offline || { echo "getaddrinfo ENOTFOUND"; exit 1; }';
  const project = makeProject({
    'package.json': {},
    schema: 'one',
    'berth.json': {
      setup: `${download}; cp schema node_modules/client; test -e node_modules/stamp || ${STAMP}`,
    },
  });
  const [stamp] = await open(project);
  writeFiles(project, { schema: 'two', offline: '' });
  expect(await open(project, 'cat node_modules/client')).toEqual([stamp, 'two']);
});
