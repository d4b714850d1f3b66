import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { refusal, useBerth } from '../support/berth.ts';
import { addRemote, filesOn, lines, read } from '../support/landing.ts';
import { commitAll, git, makeProject, tempFolder, writeFiles } from '../support/project.ts';

const berth = useBerth();
afterEach(() => berth.removeSessions());

const land = (id, how = 'branch', more = {}) => berth.api.git.land.mutate({ id, how, ...more });
const plan = (id) => berth.api.git.planLanding.mutate({ id });
const risks = (id) => berth.api.sessions.workAtRisk.mutate({ id });
const show = (project, name) => `${git(project, 'show', name)}\n`;

test('what was carried in lands apart, and only as far as the user still has it', async () => {
  const project = makeProject({ 'flags.txt': lines(), 'stashed.txt': lines(), 'wip.txt': lines() });
  const remote = addRemote(project);
  writeFiles(project, {
    'flags.txt': lines({ 4: 'LOGIN = false', 9: 'DEBUG = true' }),
    'stashed.txt': lines({ 1: 'stashed' }),
    'wip.txt': lines({ 1: 'draft' }),
    'creds.json': 'the password\n',
    'started.txt': 'started\n',
  });
  const { id, branch } = await berth.open(project);
  expect((await plan(id)).empty).toBe(true);
  await berth.sh(
    id,
    `sed -i s/^5$/session/ flags.txt stashed.txt; echo continued >> started.txt; git add -A; git commit -qm Everything`,
  );
  writeFiles(project, { 'flags.txt': lines({ 9: 'DEBUG = true' }) });
  git(project, 'stash', '--quiet', '--', 'stashed.txt');

  const listed = await berth.cli(['land', id, '--dry-run']);
  expect(listed.stdout).toMatch(
    /separate commit:\n {2}flags\.txt\n {2}started\.txt\n {2}wip\.txt\nStays out:/,
  );
  expect(listed.stdout).toContain('creds.json: an untracked file of yours');
  expect(git(project, 'branch', '--list', branch)).toBe('');
  expect((await berth.cli(['land', id, '--push'])).code).toBe(0);
  expect(git(remote, 'log', '--patch', branch)).not.toMatch(/LOGIN|the password|\+stashed/);
  expect(git(remote, 'diff', '--name-only', `${branch}^`, branch)).toBe(
    'flags.txt\nstarted.txt\nstashed.txt',
  );
  expect(show(remote, `${branch}^:flags.txt`)).toBe(lines({ 9: 'DEBUG = true' }));

  await land(id, 'apply');
  expect(
    ['flags.txt', 'stashed.txt', 'started.txt', 'creds.json'].map((name) => read(project, name)),
  ).toEqual([
    lines({ 5: 'session', 9: 'DEBUG = true' }),
    lines({ 5: 'session' }),
    'started\ncontinued\n',
    'the password\n',
  ]);
  expect(await risks(id)).toEqual([]);

  // The session now edits the very line that the user took back.
  await berth.sh(id, 'sed -i "s/= false/= false # why/" flags.txt');
  expect((await refusal(land(id))).detail).toContain('flags.txt: the session edited changes of yours');
  expect((await berth.cli(['land', id, '--include', 'flags.txt', '--include', 'creds.json'])).code).toBe(0);
  expect(show(project, `${branch}:flags.txt`)).toContain('LOGIN = false # why');
  expect(filesOn(project, branch)).toContain('creds.json');
});

test('what was landed is not taken back from another branch or in a rebase, unless the user agrees', async () => {
  const project = makeProject({ 'a.txt': lines() });
  const { id, branch } = await berth.open(project);
  const heads = [];
  const following = berth.api.git.head.subscribe({ id }, { onData: (head) => heads.push(head) });
  await berth.sh(id, 'for n in one two; do echo $n > $n.txt; git add .; git commit -qm $n; done');
  const { commit } = await land(id);
  await land(id, 'apply');

  await berth.sh(id, 'GIT_SEQUENCE_EDITOR="sed -i 1s/pick/edit/" git rebase -qi HEAD~2');
  await expect.poll(() => heads.at(-1)).toBe(`Rebasing ${branch}`);
  expect((await refusal(land(id))).message).toContain('middle of a git rebase');
  await berth.sh(id, 'git rebase --abort; git checkout -qb other HEAD~2; echo other > other.txt');
  await expect.poll(() => heads.at(-1)).toBe('other');
  following.unsubscribe();
  for (const options of [[], ['--apply'], ['--yes']]) {
    const refused = await berth.cli(['land', id, ...options]);
    expect(refused).toMatchObject({
      code: 3,
      stderr: expect.stringMatching(/out of .*\none\.txt\ntwo\.txt\n/),
    });
  }
  expect([git(project, 'rev-parse', branch), read(project, 'two.txt')]).toEqual([commit, 'two\n']);

  // Squashing keeps the work, and needs no consent.
  await berth.sh(id, `git checkout -q ${branch}; git reset -q --soft HEAD~2; git commit -qm Both`);
  await land(id);
  await land(id, 'apply');
  expect(filesOn(project, branch)).toEqual(['a.txt', 'one.txt', 'other.txt', 'two.txt']);
  expect(await risks(id)).toEqual([]);

  await berth.sh(id, 'git checkout -q other');
  for (const how of ['branch', 'apply']) await land(id, how, { replace: true });
  expect([filesOn(project, branch), existsSync(path.join(project, 'one.txt'))]).toEqual([
    ['a.txt', 'other.txt'],
    false,
  ]);
  expect((await risks(id)).join()).toContain('commits');
});

test('what was applied and taken out by hand is applied again, and an edit of it is kept and named', async () => {
  const project = makeProject({ 'a.txt': lines(), 'b.txt': lines(), 'c.txt': lines() });
  const { id } = await berth.open(project);
  await berth.sh(id, 'sed -i s/^1$/session/ *.txt');
  await land(id, 'apply');
  git(project, 'checkout', '.');
  writeFiles(project, { 'a.txt': lines({ 9: 'mine' }), 'c.txt': lines({ 1: 'session, improved' }) });
  expect((await plan(id)).apply.edited).toEqual(['c.txt']);
  expect((await land(id, 'apply')).written).toBe(2);
  expect(['a.txt', 'b.txt', 'c.txt'].map((name) => read(project, name))).toEqual([
    lines({ 1: 'session', 9: 'mine' }),
    lines({ 1: 'session' }),
    lines({ 1: 'session, improved' }),
  ]);
});

test('conflict markers are not staged, committed or landed, and a new repository holds nothing up', async () => {
  const markers = '<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n';
  const project = makeProject({ 'a.txt': lines(), 'sample.txt': markers });
  const { id, branch } = await berth.open(project);
  const { git: api } = berth.api;
  await berth.sh(id, 'git init -q tool; touch tool/x; sed -i s/^1$/session/ a.txt; echo more >> sample.txt');
  writeFiles(project, { 'a.txt': lines({ 1: 'mine' }) });
  commitAll(project);
  expect((await api.update.mutate({ id })).conflicts).toEqual(['a.txt']);
  for (const paths of [['a.txt'], undefined])
    expect((await refusal(api.stage.mutate({ id, paths }))).detail).toBe('a.txt');
  await berth.sh(id, 'git add a.txt');
  expect((await refusal(api.commit.mutate({ id, message: 'Merge' }))).detail).toBe('a.txt');
  await berth.sh(id, 'git commit -qm Merge');
  for (const how of ['branch', 'apply'])
    expect((await refusal(land(id, how))).detail).toBe('a.txt: it has conflict markers');

  await berth.sh(id, 'echo resolved > a.txt');
  await api.commit.mutate({ id, message: 'Resolve', all: true });
  const landed = await berth.cli(['land', id]);
  expect(landed).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('tool: a git repository of its own'),
  });
  expect(filesOn(project, branch)).toEqual(['a.txt', 'sample.txt']);
  expect((await risks(id)).join()).toContain('tool');
});

test("the user's ignore rules, line endings, file modes and signing hold, whatever the session sets", async () => {
  const root = makeProject({
    '.gitignore': '/web/*.secret\n',
    '.gitattributes': '*.txt text\n',
    'web/a.txt': lines(),
  });
  const own = tempFolder();
  const key = path.join(own, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ecdsa', '-N', '', '-f', key]);
  writeFiles(own, { ignore: '\ufeff.env\r\n', signers: `test@localhost ${read(`${key}.pub`)}` });
  const settings = {
    'core.excludesFile': path.join(own, 'ignore'),
    'core.fileMode': 'false',
    'commit.gpgSign': 'true',
    'gpg.format': 'ssh',
    'gpg.ssh.allowedSignersFile': path.join(own, 'signers'),
    'user.signingKey': key,
  };
  for (const setting of Object.entries(settings)) git(root, 'config', ...setting);
  const { id, branch } = await berth.open(path.join(root, 'web'));
  expect(await berth.sh(id, 'echo A=1 > .env; touch x.secret; git status --porcelain')).toBe('');
  await berth.sh(
    id,
    `: > .git/info/exclude; echo '* -text' > .git/info/attributes; git config core.fileMode true
     printf 'one\\r\\n' > b.txt; chmod +x a.txt; git add -A; git commit -qm First; echo later > c.md`,
  );
  const { commit } = await land(id);
  expect(git(root, 'diff', '--summary', 'main', branch)).toBe(
    'create mode 100644 web/b.txt\n create mode 100644 web/c.md',
  );
  expect(git(root, 'cat-file', '-s', `${branch}^:web/b.txt`)).toBe('4');
  expect(git(root, 'log', '--format=%G?', `main..${branch}`)).toBe('G\nG');
  expect((await land(id)).commit).toBe(commit);
  expect((await plan(id)).leftOut.map((each) => each.path)).toEqual(['.env', 'x.secret']);
  expect(await risks(id)).not.toEqual([]);

  rmSync(key);
  await berth.sh(id, 'echo latest > c.md');
  expect((await refusal(land(id))).message).toContain('could not sign');
  expect(git(root, 'rev-parse', branch)).toBe(commit);
});

test('a sparse checkout with CRLF is sparse and LF in the session, and takes the work back as it was', async () => {
  const project = makeProject({ 'in/a.sh': lines(), 'out/b.txt': lines(), 'out/c.txt': 'c\n' });
  git(project, 'config', 'core.autocrlf', 'true');
  git(project, 'sparse-checkout', 'set', 'in');
  const crlf = (text) => text.replaceAll('\n', '\r\n');
  writeFiles(project, { 'in/a.sh': crlf(lines({ 0: 'mine' })) });
  const { id, branch } = await berth.open(project);
  expect(await berth.sh(id, 'ls; cat in/a.sh')).toBe(`in\n${lines({ 0: 'mine' }).trim()}`);
  await berth.sh(id, 'sed -i s/^9$/session/ in/a.sh; mkdir new; echo new > new/d.txt');
  await land(id);
  expect(filesOn(project, branch)).toEqual(['in/a.sh', 'new/d.txt', 'out/b.txt', 'out/c.txt']);
  await berth.sh(id, 'git sparse-checkout disable; sed -i s/^9$/session/ out/b.txt; rm out/c.txt');
  expect((await plan(id)).apply.sparse).toEqual(['out/c.txt']);
  await land(id, 'apply');
  expect([read(project, 'in/a.sh'), read(project, 'out/b.txt')]).toEqual(
    [lines({ 0: 'mine', 9: 'session' }), lines({ 9: 'session' })].map(crlf),
  );
});

test("the fork of an older in-place checkpoint leaves the user's later commits alone", async () => {
  const project = makeProject({ 'a.txt': lines(), 'local.txt': '' });
  git(project, 'update-index', '--skip-worktree', 'local.txt');
  writeFiles(project, { 'notes.txt': 'private\n', 'local.txt': 'private\n' });
  const session = await berth.open(project, { inPlace: true });
  const checkpoint = await berth.api.checkpoints.take.mutate({ id: session.id });
  writeFiles(project, { 'a.txt': lines({ 1: 'later' }), 'later.txt': '' });
  git(project, 'add', 'a.txt', 'later.txt');
  git(project, 'commit', '--quiet', '-m', 'Later');
  const { id, branch } = await berth.api.checkpoints.fork.mutate({
    id: session.id,
    checkpoint: checkpoint.id,
  });
  await berth.settled(id);
  await berth.sh(id, 'sed -i s/^9$/fork/ a.txt');
  await land(id);
  expect(git(project, 'diff', '--name-status', `main...${branch}`)).toBe('M\ta.txt');
  await land(id, 'apply');
  expect([read(project, 'a.txt'), git(project, 'status', '--porcelain')]).toEqual([
    lines({ 1: 'later', 9: 'fork' }),
    'M a.txt\n?? notes.txt',
  ]);
});
