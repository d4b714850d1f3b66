import {
  chmodSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import path from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { nameToBytes, nameToText } from '../../src-main/common/fileNames.ts';
import { sha256 } from '../../src-main/common/hash.ts';
import { diffBlocks, splitLines } from '../../src-renderer/git/diffModel.ts';
import { refusal, useBerth } from '../support/berth.ts';
import { commitAll, git, makeProject, tempFolder, writeFiles } from '../support/project.ts';

const berth = useBerth();
const ODD_NAMES = [
  ' a b ',
  '-rf',
  'new\nline\n',
  '*',
  ':(top)x',
  'back\\slash "q" $HOME `x`',
  '100%#?&=+',
  '日本語😀',
  '__proto__',
  nameToText(Buffer.from('caf\xe9', 'latin1')),
];
const numbered = (changes = {}) =>
  Array.from({ length: 20 }, (_, index) => `${changes[index] ?? `line ${index}`}\r\n`).join('');

let id;
let workspace;
const inside = (name) => path.join(workspace, name);
const read = (name) => readFileSync(nameToBytes(inside(name)), 'latin1');
const open = (name) => berth.api.files.open.query({ id, path: name });
const save = (name, { hash, encoding }, text) =>
  berth.api.files.save.mutate({ id, path: name, hash, encoding, text });
const status = (session = id) => berth.api.git.status.query({ id: session });
const kinds = (changes) => Object.fromEntries(changes.map((each) => [each.path, each.kind]));

afterEach(() => berth.removeSessions());
beforeEach(async () => {
  const files = {
    '.gitignore': 'build/\n',
    'a.txt': 'one\n',
    'lines.txt': numbered(),
    'src/app.ts': 'const Needle = 1;\n',
    'old.txt': 'moved\n'.repeat(9),
    'run.sh': 'true\n',
  };
  ({ id, workspace } = await berth.open(makeProject(files)));
});

describe('files', () => {
  test('berth put and cat carry any bytes, and a stale hash is a conflict', async () => {
    const bytes = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    expect((await berth.cli(['put', id, 'deep/er/all.bin'], { input: bytes })).code).toBe(0);
    expect((await berth.cli(['cat', id, 'deep/er/all.bin'])).bytes).toEqual(bytes);
    const stale = await berth.cli(['put', id, 'deep/er/all.bin', '--if-match', sha256('other')], {
      input: 'x',
    });
    expect(stale).toMatchObject({ code: 3, stderr: expect.stringContaining('has changed') });
    expect(readFileSync(inside('deep/er/all.bin'))).toEqual(bytes);
    expect(
      (await berth.cli(['put', id, 'deep/er/all.bin', '--if-match', sha256(bytes)], { input: 'x' })).code,
    ).toBe(0);
    expect(readdirSync(inside('deep/er'))).toEqual(['all.bin']);
  });

  test('a save replaces the file in one step, and keeps its encoding, its mode and a link to it', async () => {
    writeFileSync(inside('legacy.sh'), Buffer.from('caf\xe9\r\nX\nend', 'latin1'));
    chmodSync(inside('legacy.sh'), 0o751);
    symlinkSync('legacy.sh', inside('link'));
    const { ino } = statSync(inside('legacy.sh'));
    const file = await open('link');
    expect(file).toMatchObject({ text: 'café\nX\nend', encoding: 'windows-1252', endings: 'Mixed' });
    expect((await refusal(save('link', file, '日'))).message).toContain('cannot hold “日”');
    await save('link', file, 'café\nY\nend');
    expect([
      read('legacy.sh'),
      statSync(inside('legacy.sh')).mode & 0o777,
      readlinkSync(inside('link')),
    ]).toEqual(['caf\xe9\r\nY\nend', 0o751, 'legacy.sh']);
    expect(statSync(inside('legacy.sh')).ino).not.toBe(ino);
  });

  test('a change of the same size and time is stale, and of racing saves one wins', async () => {
    utimesSync(inside('a.txt'), 1000, 1000);
    const file = await open('a.txt');
    writeFileSync(inside('a.txt'), 'two\n');
    utimesSync(inside('a.txt'), 1000, 1000);
    expect((await refusal(save('a.txt', file, 'mine\n'))).code).toBe('stale');
    const fresh = await open('a.txt');
    const results = await Promise.allSettled(['0', '1', '2', '3'].map((text) => save('a.txt', fresh, text)));
    expect(results.flatMap((each, index) => (each.status === 'fulfilled' ? String(index) : []))).toEqual([
      read('a.txt'),
    ]);
  });

  test('no path or link leads to a file outside the workspace', async () => {
    const outside = tempFolder();
    writeFiles(outside, { secret: 'mine' });
    await berth.sh(
      id,
      `ln -s ${outside}/secret to-file; ln -s ${outside} to-folder; ln -s ../.. up; ln -s loop loop; mkfifo pipe`,
    );
    const { files } = berth.api;
    for (const name of [
      `${outside}/secret`,
      path.relative(workspace, `${outside}/secret`),
      'to-file',
      'to-folder/secret',
      'up/etc/passwd',
      'loop',
      'pipe',
    ]) {
      expect((await refusal(open(name))).code, name).toBe('invalid');
      expect((await refusal(files.create.mutate({ id, path: name, folder: false }))).code, name).toBe(
        'invalid',
      );
    }
    for (const call of [
      files.list.query({ id, path: 'to-folder' }),
      files.remove.mutate({ id, path: 'to-folder/secret' }),
      files.remove.mutate({ id, path: '.' }),
      files.move.mutate({ id, from: 'a.txt', to: 'to-folder/a' }),
    ].map(refusal)) {
      expect((await call).message).toContain('outside the workspace');
    }
    await files.remove.mutate({ id, path: 'to-folder' });
    expect([readdirSync(outside), readFileSync(`${outside}/secret`, 'utf8')]).toEqual([['secret'], 'mine']);
    await berth.sh(id, 'rm pipe');
  });

  test('a move never overwrites, and binary and huge files are told apart from text', async () => {
    const move = (from, to) => berth.api.files.move.mutate({ id, from, to });
    expect((await refusal(move('a.txt', 'old.txt'))).code).toBe('conflict');
    expect((await refusal(move('src', 'src/inner'))).code).toBe('invalid');
    await berth.sh(id, "mkdir build; printf 'a\\0\\0\\1' > build/bin; truncate -s 33M build/huge");
    const found = await Promise.all(['build/bin', 'build/huge', 'gone'].map(open));
    expect(found.map(({ kind }) => kind)).toEqual(['binary', 'too-large', 'missing']);
  });

  test('names and text are found, outside ignored folders', async () => {
    await berth.sh(id, 'mkdir build; echo needle > build/app.ts; echo "a needle (here" > src/new.md');
    await berth.api.files.remove.mutate({ id, path: 'old.txt' });
    const { find, filter, search } = berth.api.files;
    expect(await find.query({ id, query: 'apts' })).toEqual(['src/app.ts']);
    expect(await find.query({ id, query: 'old.txt' })).toEqual([]);
    expect((await filter.query({ id, query: 'SRC md' })).paths).toEqual(['src/new.md']);
    const places = async (options) =>
      (await search.query({ id, ...options })).matches.map((each) => `${each.path}:${each.line}`);
    expect(await places({ query: 'needle' })).toEqual(['src/app.ts:1', 'src/new.md:1']);
    expect(await places({ query: 'Needle', matchCase: true })).toEqual(['src/app.ts:1']);
    expect(await places({ query: 'line 1$', regex: true })).toEqual(['lines.txt:2']);
    expect((await refusal(places({ query: '(here', regex: true }))).code).toBe('invalid');
    await berth.sh(id, 'yes many | head -50000 > many.txt');
    expect(await search.query({ id, query: 'many' })).toMatchObject({
      more: true,
      matches: { length: 1000 },
    });
    expect(await berth.api.git.ignored.query({ id })).toEqual(['build/']);
  });

  test('the watch follows a folder that was made again, and the host sees what the sandbox cannot', async () => {
    const onData = vi.fn();
    const watch = berth.api.files.watch.subscribe({ id }, { onData });
    await expect.poll(() => onData.mock.calls.length).toBeGreaterThan(0);
    await berth.sh(id, 'rm -r src; mkdir -p src/new/deep; touch src/new/deep/file');
    // Only a watch on the new folder can report a change of content alone.
    await expect
      .poll(() => {
        writeFileSync(inside('src/new/deep/file'), 'x');
        return onData.mock.lastCall[0];
      })
      .toEqual({ names: false });
    watch.unsubscribe();
  });
});

describe('source control', () => {
  async function hunkOf(area, name, index, session = id) {
    const change = (await status(session))[area].find((each) => each.path === name);
    const { before, after, stamp } = await berth.api.git.diff.query({ id: session, change });
    const block = diffBlocks(splitLines(before), splitLines(after)).filter((each) => each.changed)[index];
    return { path: name, stamp, old: block.old, new: block.new };
  }

  test('any name that Linux allows can be made, saved, staged, compared, discarded and moved', async () => {
    const { files, git: api } = berth.api;
    for (const name of ODD_NAMES) await save(name, { hash: null, encoding: 'utf-8' }, 'first odd\n');
    expect((await files.list.query({ id, path: '' })).map(({ name }) => name)).toEqual(
      expect.arrayContaining(ODD_NAMES),
    );
    expect(
      (await files.search.query({ id, query: 'first odd' })).matches.map((each) => each.path).sort(),
    ).toEqual(ODD_NAMES.toSorted());
    await api.stage.mutate({ id, paths: ['*'] });
    expect(kinds((await status()).staged)).toEqual({ '*': 'added' });
    await api.stage.mutate({ id, paths: ODD_NAMES });
    for (const name of ODD_NAMES) await save(name, await open(name), 'second\n');
    for (const change of (await status()).unstaged)
      expect(await api.diff.query({ id, change })).toMatchObject({
        before: 'first odd\n',
        after: 'second\n',
      });
    await api.discard.mutate({ id, paths: ODD_NAMES });
    for (const name of ODD_NAMES) await files.move.mutate({ id, from: name, to: `${name}.d/${name}` });
    expect(ODD_NAMES.map((name) => read(`${name}.d/${name}`))).toEqual(ODD_NAMES.map(() => 'first odd\n'));
  });

  test('each kind of change shows, in the status and in the review with committed work', async () => {
    await berth.sh(
      id,
      `echo more >> a.txt; git commit -qam 'In the sandbox'; git mv old.txt renamed.txt; rm src/app.ts; chmod +x run.sh; printf '\\0\\1\\2' > new.bin; git init -q nested; git -C nested -c user.name=T -c user.email=t@localhost commit -q --allow-empty -m x`,
    );
    const { staged, unstaged } = await status();
    expect(staged).toMatchObject([{ kind: 'renamed', path: 'renamed.txt', oldPath: 'old.txt' }]);
    expect(kinds(unstaged)).toEqual({
      'run.sh': 'modified',
      'src/app.ts': 'deleted',
      'new.bin': 'untracked',
      nested: 'untracked',
    });
    const review = await berth.api.git.review.query({ id });
    expect(kinds(review.files)).toEqual({
      'a.txt': 'modified',
      'renamed.txt': 'renamed',
      'run.sh': 'modified',
      'src/app.ts': 'deleted',
      'new.bin': 'added',
      nested: 'added',
    });
    const file = (name) => review.files.find((each) => each.path === name);
    expect(file('a.txt')).toMatchObject({ added: 1, removed: 0 });
    expect(file('run.sh')).toMatchObject({ before: { mode: '100644' }, after: { mode: '100755' } });
    expect((await berth.api.git.diff.query({ id, change: file('new.bin') })).kind).toBe('binary');
    expect((await berth.api.git.diff.query({ id, change: file('nested') })).kind).toBe('submodule');
    expect(await status()).toMatchObject({ staged, unstaged });
    expect((await berth.api.sessions.workAtRisk.mutate({ id })).join()).toContain(
      'repository of its own in nested',
    );
  });

  test('hunks are staged, unstaged and discarded byte for byte, and committed as the user', async () => {
    const { git: api } = berth.api;
    writeFileSync(inside('lines.txt'), Buffer.from(numbered({ 1: 'caf\xe9', 9: 'B', 18: 'C' }), 'latin1'));
    const first = await hunkOf('unstaged', 'lines.txt', 0);
    await api.moveHunk.mutate({ id, from: 'unstaged', hunk: first });
    expect((await refusal(api.moveHunk.mutate({ id, from: 'unstaged', hunk: first }))).code).toBe('stale');
    await api.moveHunk.mutate({ id, from: 'unstaged', hunk: await hunkOf('unstaged', 'lines.txt', 1) });
    await api.moveHunk.mutate({ id, from: 'staged', hunk: await hunkOf('staged', 'lines.txt', 0) });
    const discard = await api.discardHunk.mutate({ id, hunk: await hunkOf('unstaged', 'lines.txt', 0) });
    expect(read('lines.txt')).toBe(numbered({ 9: 'B', 18: 'C' }));
    await api.undoDiscard.mutate({ id, discard });
    expect(read('lines.txt')).toBe(numbered({ 1: 'caf\xe9', 9: 'B', 18: 'C' }));

    await berth.sh(id, 'git config user.name Agent');
    await api.commit.mutate({ id, message: '#1 Take "C"' });
    expect(await berth.sh(id, 'git show HEAD:lines.txt')).toBe(numbered({ 18: 'C' }).trim());
    expect(await api.history.query({ id })).toMatchObject([
      { subject: '#1 Take "C"', author: 'Test' },
      { subject: 'Start' },
    ]);
  });

  test('a discard is undone whole, unless a file changed since', async () => {
    const { git: api } = berth.api;
    await berth.sh(
      id,
      'echo edit > a.txt; chmod 700 a.txt; rm -r src; echo file > src; mkdir fresh; ln -s nowhere fresh/link',
    );
    const before = await status();
    const paths = before.unstaged.map((each) => each.path);
    await api.discard.mutate({ id, paths });
    expect([(await status()).unstaged, existsSync(inside('fresh'))]).toEqual([[], false]);
    writeFileSync(inside('a.txt'), 'newer');
    expect(await refusal(api.undoDiscard.mutate({ id }))).toMatchObject({ code: 'stale', detail: 'a.txt' });
    writeFileSync(inside('a.txt'), 'one\n');
    await api.undoDiscard.mutate({ id });
    expect(await status()).toEqual(before);
    expect([
      read('a.txt'),
      statSync(inside('a.txt')).mode & 0o777,
      readlinkSync(inside('fresh/link')),
    ]).toEqual(['edit\n', 0o700, 'nowhere']);
  });

  test('an image without git says so, and its files are still found', async () => {
    await berth.sh(id, 'echo edit > a.txt; mv /usr/bin/git /usr/bin/git.off; mv /usr/bin/rg /usr/bin/rg.off');
    await berth.api.files.create.mutate({ id, path: 'plain.md', folder: false });
    expect([await status(), await berth.api.git.review.query({ id })]).toEqual([
      { kind: 'no-git-program' },
      { kind: 'no-git-program' },
    ]);
    expect(await berth.api.files.find.query({ id, query: 'plain' })).toEqual(['plain.md']);
    expect((await berth.api.files.search.query({ id, query: 'EDIT' })).matches).toEqual([
      { path: 'a.txt', line: 1, text: 'edit' },
    ]);
    expect((await refusal(berth.api.git.planLanding.mutate({ id }))).message).toContain('has no git');
  });

  test('in place, a folder gets a repository from the host, and .git stays read-only', async () => {
    const project = makeProject({ 'lines.txt': numbered() }, { repository: false });
    const { id: own } = await berth.open(project);
    const { git: api } = berth.api;
    expect(await status(own)).toEqual({ kind: 'no-repository' });
    await api.start.mutate({ id: own });
    expect(await status(own)).toMatchObject({
      head: null,
      unstaged: [{ kind: 'untracked', path: 'lines.txt' }],
    });
    expect(await api.review.query({ id: own })).toMatchObject({ added: 20, files: [{ kind: 'added' }] });
    expect(await api.history.query({ id: own })).toEqual([]);
    for (const call of [api.stage.mutate({ id: own }), api.commit.mutate({ id: own, message: 'x' })].map(
      refusal,
    ))
      expect((await call).message).toContain('.git is read-only');

    git(project, 'config', 'user.name', 'Test');
    git(project, 'config', 'user.email', 'test@localhost');
    commitAll(project);
    writeFiles(project, {
      'lines.txt': numbered({ 1: 'A', 18: 'B' }),
      'shared.gitconfig': '[core]\nabbrev = 9\n',
    });
    await api.discardHunk.mutate({ id: own, hunk: await hunkOf('unstaged', 'lines.txt', 1, own) });
    expect(readFileSync(path.join(project, 'lines.txt'), 'utf8')).toBe(numbered({ 1: 'A' }));
    await api.discard.mutate({ id: own, paths: ['lines.txt'] });
    expect(git(project, 'status', '--porcelain')).toBe('?? shared.gitconfig');

    const remote = tempFolder();
    git(remote, 'init', '--quiet', '--bare');
    git(project, 'remote', 'add', 'origin', remote);
    const { branch } = await api.push.mutate({ id: own });
    expect(git(remote, 'rev-parse', branch)).toBe(git(project, 'rev-parse', 'HEAD'));
    git(project, 'config', 'include.path', '../shared.gitconfig');
    expect((await refusal(api.push.mutate({ id: own }))).message).toContain('which the sandbox can change');
  });
});
