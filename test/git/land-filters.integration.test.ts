import { createHash, randomBytes } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, utimesSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { refusal, useBerth } from '../support/berth.ts';
import { addRemote, filesOn, lines, read } from '../support/landing.ts';
import { commitAll, git, makeProject, tempFolder, writeFiles } from '../support/project.ts';

const berth = useBerth();
afterEach(() => berth.removeSessions());

const land = (id, how = 'branch') => berth.api.git.land.mutate({ id, how });
const changed = async (id) => (await berth.api.git.status.query({ id })).unstaged.map((each) => each.path);
const touch = (...parts) => utimesSync(path.join(...parts), new Date(2001, 0), new Date(2001, 0));
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
/** As the user's git checks it out. */
const plainText = (project, name) => git(project, 'cat-file', '--filters', name);
const allObjects = (repository) => git(repository, 'cat-file', '--batch-all-objects', '--batch');

function encryptedProject() {
  const project = makeProject({
    'a.txt': lines(),
    '.gitattributes': '*.key filter=git-crypt diff=git-crypt\n',
  });
  git(project, 'crypt', 'init');
  writeFiles(project, {
    'touched.key': 'PLAIN touched\n',
    'edited.key': 'PLAIN old\n',
    'moved.key': 'PLAIN moved\n',
  });
  commitAll(project);
  return project;
}

function lfsProject(files) {
  const project = makeProject({ 'a.txt': lines() });
  git(project, 'lfs', 'install', '--local');
  git(project, 'lfs', 'track', '*.bin');
  writeFiles(project, files);
  commitAll(project);
  return project;
}

test('git-crypt: files stay encrypted in the session, and no plain text reaches the remote', async () => {
  const project = encryptedProject();
  const remote = addRemote(project);
  touch(project, 'touched.key');
  writeFiles(project, { 'edited.key': 'PLAIN edited\n' });
  const { id, branch } = await berth.open(project);
  expect(await berth.sh(id, 'grep -rl PLAIN .; git status --porcelain')).toBe('M edited.key');
  await berth.sh(
    id,
    `echo session >> a.txt; git mv moved.key renamed.key; echo PLAIN new > new.key; : > .gitattributes
     git add -A; git commit -qm Work; git checkout -q HEAD^ .gitattributes; echo PLAIN newer > new.key`,
  );
  expect((await berth.cli(['land', id, '--push'])).code).toBe(0);
  expect(allObjects(remote)).not.toContain('PLAIN');
  const names = ['touched.key', 'edited.key', 'renamed.key', 'new.key'];
  const expected = ['PLAIN touched', 'PLAIN edited', 'PLAIN moved', 'PLAIN newer'];
  expect(names.map((name) => plainText(project, `${branch}:${name}`))).toEqual(expected);
  await land(id, 'apply');
  expect(names.map((name) => read(project, name).trim())).toEqual(expected);

  await berth.sh(id, 'echo NEW=1 >> touched.key');
  expect((await refusal(land(id, 'apply'))).detail).toBe(
    'touched.key: the session changed it, and had only its encrypted form',
  );
  await berth.sh(id, 'git checkout -q touched.key');

  git(project, 'stash', '--quiet', '--include-untracked');
  git(project, 'crypt', 'lock');
  const locked = await berth.cli(['land', id, '--branch', 'locked']);
  expect(locked.stderr).toContain('new.key: your git would encrypt it, and the repository is locked');
  expect(filesOn(project, 'locked')).not.toContain('new.key');
  expect(allObjects(project)).not.toContain('PLAIN');
});

test('git-crypt: a session that was given the plain text, and the fork of one in place, land it encrypted', async () => {
  const project = encryptedProject();
  const remote = addRemote(project);
  const inPlace = await berth.open(project, { inPlace: true });
  touch(project, 'touched.key');
  writeFiles(project, { 'moved.key': 'changed\n' });
  expect(await changed(inPlace.id)).toEqual(['moved.key']);
  await berth.api.git.discard.mutate({ id: inPlace.id, paths: ['moved.key'] });
  expect(read(project, 'moved.key')).toBe('PLAIN moved\n');

  const fork = await berth.api.checkpoints.fork.mutate({ id: inPlace.id });
  for (const { id, branch } of [await berth.settled(fork.id), await berth.open(project, { decrypt: true })]) {
    expect(await berth.sh(id, 'cat touched.key; git status --porcelain')).toBe('PLAIN touched');
    await berth.sh(id, 'echo PLAIN more >> edited.key; git commit -qam Secret; echo session >> a.txt');
    expect((await berth.cli(['land', id, '--push'])).code).toBe(0);
    expect(git(project, 'diff', '--name-only', 'main', branch)).toBe('a.txt\nedited.key');
    expect(git(project, 'rev-parse', `${branch}~2`)).toBe(git(project, 'rev-parse', 'main'));
    expect(plainText(project, `${branch}:edited.key`)).toBe('PLAIN old\nPLAIN more');
  }
  for (const repository of [remote, project]) expect(allObjects(repository)).not.toContain('PLAIN');
});

test('git-crypt: a folder that moves with its attributes stays encrypted, and a file does not move out unnoticed', async () => {
  const project = makeProject({ 'old/.gitattributes': '*.env filter=git-crypt\n' });
  git(project, 'crypt', 'init');
  writeFiles(project, { 'old/db.env': 'PLAIN\n' });
  commitAll(project);
  const { id, branch } = await berth.open(project, { decrypt: true });
  await berth.sh(id, 'git mv old/db.env db.env');
  expect((await refusal(land(id))).detail).toBe(
    'db.env: it was encrypted, and would land here as plain text',
  );
  await berth.sh(id, 'git mv db.env old; git mv old new; git commit -qm Move');
  for (const how of ['branch', 'apply']) await land(id, how);
  expect([filesOn(project, branch), read(project, 'new/db.env')]).toEqual([
    ['new/.gitattributes', 'new/db.env'],
    'PLAIN\n',
  ]);
  expect(allObjects(project)).not.toContain('PLAIN');
});

test('Git LFS: a session has the contents, and lands and pushes pointers with their objects', async () => {
  const [old, newer] = [randomBytes(200_000), randomBytes(200_000)];
  const project = lfsProject({ 'old.bin': old, 'same.bin': 'same\n' });
  const library = lfsProject({ 'lib.bin': 'library\n' });
  git(project, 'submodule', 'add', '--quiet', library, 'lib');
  const inner = path.join(project, 'lib');
  git(inner, 'lfs', 'install', '--local');
  git(inner, 'lfs', 'pull');
  commitAll(project);
  const remote = addRemote(project);
  const { id, branch } = await berth.open(project);
  expect(await berth.sh(id, 'sha256sum < old.bin; cat lib/lib.bin; git status --porcelain')).toBe(
    `${sha256(old)}  -\nlibrary`,
  );
  expect(await berth.api.sessions.workAtRisk.mutate({ id })).toEqual([]);
  const made = await berth.sh(
    id,
    'head -c 300000 /dev/urandom > new.bin; git add .; git commit -qm New; sha256sum < new.bin | cut -c-64',
  );

  writeFiles(project, { 'old.bin': newer });
  commitAll(project, 'Newer');
  await berth.api.git.update.mutate({ id });
  expect(await berth.sh(id, 'sha256sum < old.bin; cat same.bin lib/lib.bin; git status --porcelain')).toBe(
    `${sha256(newer)}  -\nsame\nlibrary`,
  );
  await berth.sh(id, 'mv old.bin moved.bin');
  expect(await berth.cli(['land', id, '--push'])).toMatchObject({ code: 0 });
  expect(git(project, 'diff', '--name-status', 'main', branch)).toBe('R100\told.bin\tmoved.bin\nA\tnew.bin');
  expect(git(remote, 'log', '--format=%s', branch)).not.toContain('Start from');
  expect(git(remote, 'show', `${branch}:new.bin`)).toContain(`oid sha256:${made}`);
  expect(
    sha256(readFileSync(path.join(remote, 'lfs/objects', made.slice(0, 2), made.slice(2, 4), made))),
  ).toBe(made);
  git(project, 'fsck', '--strict');
  await land(id, 'apply');
  expect(['new.bin', 'moved.bin'].map((name) => sha256(readFileSync(path.join(project, name))))).toEqual([
    made,
    sha256(newer),
  ]);
});

test('Git LFS in place: a touched file is no change, and a diff and Discard have the contents', async () => {
  const project = lfsProject({ 'touched.bin': 'touched\n', 'edited.bin': 'before\n' });
  const { id } = await berth.open(project, { inPlace: true });
  await berth.sh(id, 'touch -d 2001-01-01 touched.bin; echo after > edited.bin');
  expect(await changed(id)).toEqual(['edited.bin']);
  const { files } = await berth.api.git.review.query({ id });
  expect(files.map((each) => each.path)).toEqual(['edited.bin']);
  expect(await berth.api.git.diff.query({ id, change: files[0] })).toMatchObject({
    before: 'before\n',
    after: 'after\n',
  });
  await berth.api.git.discard.mutate({ id, paths: ['edited.bin'] });
  expect([read(project, 'edited.bin'), await changed(id)]).toEqual(['before\n', []]);
});

test("a filter that is a script of the project runs for landing, and never in a sandbox's version", async () => {
  const project = makeProject({
    '.gitattributes': '*.rot filter=rot\n',
    'rot.sh': '#!/bin/sh\ntr a-z n-za-m\n',
  });
  chmodSync(path.join(project, 'rot.sh'), 0o755);
  for (const direction of ['clean', 'smudge']) git(project, 'config', `filter.rot.${direction}`, './rot.sh');
  writeFiles(project, { 'a.rot': 'hello\n' });
  commitAll(project);
  const mark = path.join(tempFolder(), 'ran');
  const plant = `echo 'touch ${mark}' >> rot.sh`;

  const { id, branch } = await berth.open(project);
  expect(await berth.sh(id, `cat a.rot; echo world >> a.rot; ${plant}`)).toBe('hello');
  await land(id);
  expect(git(project, 'show', `${branch}:a.rot`)).toBe('uryyb\njbeyq');

  const inPlace = await berth.open(project, { inPlace: true });
  await berth.sh(inPlace.id, `echo other > a.rot; ${plant}`);
  expect(await changed(inPlace.id)).toEqual(['a.rot', 'rot.sh']);
  await expect(berth.api.git.discard.mutate({ id: inPlace.id, paths: ['a.rot'] })).rejects.toThrow();
  expect([existsSync(mark), read(project, 'a.rot')]).toEqual([false, 'other\n']);
});

test('a filter that hangs on the host is ended by a restart, and holds nothing up', async () => {
  const project = makeProject({ '.gitattributes': '*.slow filter=slow\n' });
  const marks = tempFolder();
  git(
    project,
    'config',
    'filter.slow.clean',
    `echo $$ > ${marks}/new; mv ${marks}/new ${marks}/pid; exec sleep 3600`,
  );
  const { id } = await berth.open(project);
  await berth.sh(id, 'echo x > a.slow');
  const landing = berth.cli(['land', id]);
  await expect.poll(() => existsSync(path.join(marks, 'pid'))).toBe(true);
  for (const args of [['ls'], ['restart', id]]) expect((await berth.cli(args)).code).toBe(0);
  expect((await landing).stderr).toContain('cancelled');
  // An ended process that nobody has collected has no command line.
  const commandLine = () => readFile(`/proc/${read(marks, 'pid').trim()}/cmdline`, 'utf8').catch(() => '');
  await expect.poll(commandLine).toBe('');
});
