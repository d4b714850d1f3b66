import { existsSync } from 'node:fs';
import path from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { refusal, useBerth } from '../support/berth.ts';
import { filesOn, lines, read } from '../support/landing.ts';
import { commitAll, git, makeProject, writeFiles } from '../support/project.ts';

const berth = useBerth();
afterEach(() => berth.removeSessions());

const land = (id, how = 'branch', more = {}) => berth.api.git.land.mutate({ id, how, ...more });
const plan = (id) => berth.api.git.planLanding.mutate({ id });
const patches = (project, branch) => git(project, 'log', '--patch', `main..${branch}`);

test("the user's own text lands neither under a new name nor in a commit on the way", async () => {
  const project = makeProject({
    'src/a.js': lines(),
    'src/sample.log': 'log\n',
    'config.js': lines(),
    '.env': 'KEY=\n',
  });
  git(project, 'rm', '--quiet', '--cached', '.env');
  writeFiles(project, {
    '.git/info/exclude': '*.log\n.env\n',
    '.env': 'KEY=SECRET\n',
    'config.js': lines({ 1: 'SECRET' }),
    'src/a.js': lines({ 1: 'SECRET' }),
    'src/creds.json': 'SECRET\n',
    'logo.svg': '<svg/>\n',
  });
  const { id, branch } = await berth.open(project);
  await berth.sh(
    id,
    'test ! -e .env && git mv src lib && mv logo.svg lib && git add -A && git commit -qm Move && git checkout -q HEAD^ config.js',
  );
  git(project, 'checkout', 'src/a.js');
  expect((await plan(id)).leftOut.map((each) => each.path)).toEqual(
    expect.arrayContaining(['config.js', 'lib/creds.json']),
  );
  await land(id);
  expect(patches(project, branch)).not.toContain('SECRET');
  expect(filesOn(project, branch)).toEqual(
    expect.arrayContaining(['lib/a.js', 'lib/logo.svg', 'lib/sample.log']),
  );
  await land(id, 'apply');
  expect(
    ['lib/a.js', 'lib/sample.log', 'src/creds.json', 'config.js', '.env'].map((name) => read(project, name)),
  ).toEqual([lines(), 'log\n', 'SECRET\n', lines({ 1: 'SECRET' }), 'KEY=SECRET\n']);
  expect((await refusal(land(id, 'branch', { include: ['nonesuch'] }))).code).toBe('invalid');
});

test('edits of carried lines are applied, and land after the user has committed those and moved on', async () => {
  const project = makeProject({ 'a.js': lines() });
  writeFiles(project, { 'a.js': lines({ 1: '1\nDEBUG', 5: 'draft', 9: '9\nhelper' }) });
  const { id, branch } = await berth.open(project);
  await berth.sh(
    id,
    'sed -i "/DEBUG/d; /helper/d; s/^3$/3\\nhelper/; s/draft/done/" a.js; git commit -qam One',
  );
  const finished = lines({ 3: '3\nhelper', 5: 'done' });
  const { commit } = await land(id);
  expect((await land(id, 'apply')).keptAt).not.toBeNull();
  expect(read(project, 'a.js')).toBe(finished);

  git(project, 'checkout', 'refs/berth/before-apply', '--', 'a.js');
  commitAll(project, 'My draft');
  git(project, 'checkout', '--quiet', '-b', 'other', 'HEAD^');
  expect((await land(id)).commit).toBe(commit);

  git(project, 'checkout', '--quiet', 'main');
  git(project, 'merge', '--quiet', '-X', 'theirs', '--no-edit', branch);
  await berth.api.git.update.mutate({ id });
  await berth.sh(id, 'git checkout -q --theirs . && git commit -qam Merged; echo two > two.txt');
  await land(id);
  expect(git(project, 'diff', '--name-only', 'main', branch)).toBe('two.txt');
});

test.each(['', 'web'])(
  'amending the commit that a session in "%s" started from lands and applies',
  async (folder) => {
    const root = makeProject({ 'web/a.js': lines() });
    writeFiles(root, { 'web/a.js': lines({ 1: 'tpyo' }), 'web/junk.txt': 'junk\n' });
    commitAll(root, 'Last');
    const { id, branch } = await berth.open(path.join(root, folder));
    const amend = (script) =>
      berth.sh(id, `cd /workspace/${folder ? '' : 'web'}; ${script}; git commit -qa --amend --no-edit`);
    for (const script of ['git rm -q junk.txt; sed -i s/tpyo/typp/ a.js', 'sed -i s/typp/typo/ a.js']) {
      await amend(script);
      for (const how of ['branch', 'apply']) await land(id, how);
    }
    expect([read(root, 'web/a.js'), existsSync(path.join(root, 'web/junk.txt'))]).toEqual([
      lines({ 1: 'typo' }),
      false,
    ]);
    expect(git(root, 'rev-parse', `${branch}^`)).toBe(git(root, 'rev-parse', folder ? 'main' : 'main^'));
    expect(git(root, 'log', '--format=%an %s', branch)).not.toMatch(/Berth|Start from/);
  },
);

test('after a rewind, what was landed since is named before it is taken back', async () => {
  const project = makeProject({ 'a.js': lines(), 'b.js': lines() });
  const { id } = await berth.open(project);
  await berth.sh(id, 'sed -i s/^1$/first/ a.js');
  const { id: checkpoint } = await berth.api.checkpoints.take.mutate({ id });
  await berth.sh(id, 'sed -i s/^9$/second/ a.js b.js');
  for (const how of ['branch', 'apply']) await land(id, how);
  await berth.api.checkpoints.rewind.mutate({ id, checkpoint });
  await berth.sh(id, 'sed -i s/^9$/other/ b.js');
  for (const how of ['branch', 'apply']) {
    expect((await refusal(land(id, how))).detail).toBe('a.js\nb.js');
    await land(id, how, { replace: true });
  }
  expect([read(project, 'a.js'), read(project, 'b.js')]).toEqual([
    lines({ 1: 'first' }),
    lines({ 9: 'other' }),
  ]);
});
