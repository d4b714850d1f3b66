import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { makeClone } from '../../src-main/git/clone.ts';
import { refusal, useBerth } from '../support/berth.ts';
import { lines, read } from '../support/landing.ts';
import { commitAll, git, makeProject, tempFolder, writeFiles } from '../support/project.ts';
import { scenario } from '../support/scenario.ts';

// Stands in for the gh program: it answers with the file beside it, if there is one.
const tools = tempFolder('bin');
writeFiles(tools, { gh: `#!/bin/sh\ncat ${tools}/answer\n` });
chmodSync(path.join(tools, 'gh'), 0o755);
const berth = useBerth({ env: { PATH: `${tools}:${process.env.PATH}` } });

/** Every file with its hash, .git included. */
const fingerprint = (folder) =>
  execFileSync('sh', ['-c', 'find . -type f -exec sha256sum {} + | sort'], { cwd: folder, encoding: 'utf8' });
const land = (id, how = 'branch', more = {}) => berth.api.git.land.mutate({ id, how, ...more });
const risks = (id) => berth.api.sessions.workAtRisk.mutate({ id });

test('a private clone starts as the project is, and shares and changes nothing', async () => {
  const project = makeProject({ 'a.txt': 'a', 'gone.txt': '', '.gitignore': '*.log\n' });
  writeFiles(project, {
    'a.txt': 'edited',
    'new.txt': 'new',
    'x.log': '',
    '.env': 'SECRET=1',
    'data/berth.db': 'private',
    '.git/everywhere': '.env\n',
  });
  git(project, 'config', 'core.excludesFile', path.join(project, '.git/everywhere'));
  rmSync(path.join(project, 'gone.txt'));
  const before = fingerprint(project);
  const clone = { path: tempFolder(), branch: 'berth/test', baseBranch: 'main' };
  const home = { data: path.join(project, 'data'), runtime: tempFolder() };
  await makeClone(home, project, clone, ['.env', 'data'], new AbortController().signal);

  expect(readdirSync(clone.path).sort()).toEqual(['.env', '.git', '.gitignore', 'a.txt', 'new.txt']);
  expect(git(clone.path, 'status', '--porcelain', '--branch').split('\n')).toEqual([
    '## berth/test',
    ' M a.txt',
    ' D gone.txt',
    '?? new.txt',
  ]);
  expect(execFileSync('find', [clone.path, '-type', 'f', '-links', '+1'], { encoding: 'utf8' })).toBe('');
  expect(existsSync(path.join(clone.path, '.git/objects/info/alternates'))).toBe(false);
  expect(fingerprint(project)).toBe(before);
});

describe('one session, from first work to deletion', () => {
  let id;
  let project;
  let branch;
  const remote = tempFolder('remote.git');
  const planted = tempFolder('planted');

  beforeAll(async () => {
    project = makeProject({ 'a.txt': lines(), 'wip.txt': lines(), 'gone/b.txt': 'b\n', 'base.txt': lines() });
    writeFiles(project, { 'wip.txt': lines({ 5: 'my draft' }) });
    git(remote, 'init', '--quiet', '--bare');
    git(project, 'remote', 'add', 'origin', remote);
    // As husky sets it up: the user's git looks for hooks among the project's files.
    git(project, 'config', 'core.hooksPath', 'tools/hooks');
    ({ id, branch } = await berth.open(project));
    expect(await risks(id)).toEqual([]);
    // Each of these leaves a mark on the host if it runs there, and in the sandbox if it runs there.
    const mark = `touch ${planted}/ran /tmp/ran-inside 2>/dev/null`;
    await berth.sh(
      id,
      `mkdir -p .git/hooks tools/hooks
       for hook in pre-commit post-commit post-checkout post-merge pre-push reference-transaction post-index-change; do
         printf '#!/bin/sh\\n${mark}; true\\n' | tee tools/hooks/$hook > .git/hooks/$hook; chmod +x tools/hooks/$hook .git/hooks/$hook
       done
       git config core.fsmonitor '${mark}; false'; git config diff.planted.command '${mark}'; git config diff.planted.textconv '${mark}; cat'
       git config filter.planted.clean '${mark}; cat'; git config filter.planted.smudge '${mark}; cat'
       echo '*.txt filter=planted diff=planted' > .gitattributes`,
    );
  });

  scenario('lands, applies, pushes and updates, and runs nothing of the sandbox on the host', (step) => {
    step(
      'berth rm refuses, and berth land names what may run and makes a branch with everything',
      async () => {
        await berth.sh(
          id,
          `sed -i s/^1$/session/ a.txt; git commit -qm 'Committed work' a.txt; git rm -qr gone; echo x > .envrc; ln -s /etc/passwd out; echo '{"scripts":{"postinstall":"node setup.js","test":"x"}}' > package.json; touch setup.js "$(printf 'caf\\351')"`,
        );
        expect(await berth.cli(['rm', id])).toMatchObject({
          code: 3,
          stderr: expect.stringMatching(/uncommitted changes.*has commits/s),
        });
        const inSession = await berth.sh(id, 'git status --porcelain; git rev-parse HEAD');

        const { code, stdout, stderr } = await berth.cli(['land', id]);
        expect([code, stdout]).toEqual([0, `${branch}\n`]);
        for (const name of [
          '.envrc',
          'package.json: postinstall',
          'setup.js',
          'tools/hooks/pre-push',
          '.gitattributes',
          'out: it is a link',
        ])
          expect(stderr).toContain(`  ${name}`);
        expect(stderr.split('run these changed files by itself')[1]).not.toContain('a.txt');
        expect(stderr).toMatch(/modified {2}a\.txt.*separate commit:\n {2}wip\.txt\n/s);
        expect(git(project, 'log', '--format=%an: %s', branch).split('\n')).toEqual([
          expect.stringMatching(/^Test: /),
          'Test: Committed work',
          'Test: Uncommitted changes from before the session',
          'Test: Start',
        ]);
        expect(git(project, 'diff', '--name-status', 'main', branch, '--', '*.txt', '.envrc')).toBe(
          'A\t.envrc\nM\ta.txt\nD\tgone/b.txt\nM\twip.txt',
        );
        expect(git(project, 'status', '--porcelain', '--branch')).toBe('## main\n M wip.txt');
        expect(await berth.sh(id, 'git status --porcelain; git rev-parse HEAD')).toBe(inSession);
        expect(await risks(id)).toEqual([]);
        const first = git(project, 'rev-parse', branch);
        expect((await land(id)).commit).toBe(first);
      },
    );

    step('a conflict changes nothing and names its files; without one, both sides are kept', async () => {
      writeFiles(project, { 'a.txt': lines({ 1: 'mine' }), '.envrc': 'mine too' });
      symlinkSync(planted, path.join(project, 'tools'));
      const before = fingerprint(project);
      const refused = await berth.cli(['land', id, '--apply']);
      expect(refused.code).toBe(3);
      expect(refused.stderr.split('nothing was changed.\n')[1]).toMatch(/^\.envrc\na\.txt\ntools\/hooks\//);
      expect(fingerprint(project)).toBe(before);

      for (const name of ['.envrc', 'tools']) rmSync(path.join(project, name));
      writeFiles(project, { 'a.txt': lines({ 10: 'mine' }) });
      chmodSync(path.join(project, 'a.txt'), 0o600);
      const index = readFileSync(path.join(project, '.git/index'));
      expect((await berth.cli(['land', id, '--apply'])).code).toBe(0);
      expect([read(project, 'a.txt'), statSync(path.join(project, 'a.txt')).mode & 0o777]).toEqual([
        lines({ 1: 'session', 10: 'mine' }),
        0o600,
      ]);
      expect([
        existsSync(path.join(project, 'gone')),
        existsSync(Buffer.from(`${project}/caf\xe9`, 'latin1')),
      ]).toEqual([false, true]);
      expect(readFileSync(path.join(project, '.git/index'))).toEqual(index);
    });

    step("applying again follows the session, and never takes away the user's own draft", async () => {
      await berth.sh(id, 'sed -i s/session/again/ a.txt; rm setup.js; git checkout -q wip.txt');
      expect(await land(id, 'apply')).toMatchObject({ written: 2, keptAt: null });
      expect([read(project, 'a.txt'), read(project, 'wip.txt')]).toEqual([
        lines({ 1: 'again', 10: 'mine' }),
        lines({ 5: 'my draft' }),
      ]);
      await berth.sh(id, 'sed -i "s/^5$/finished draft/" wip.txt');
      const { keptAt } = await land(id, 'apply');
      expect([read(project, 'wip.txt'), `${git(project, 'show', `${keptAt}:wip.txt`)}\n`]).toEqual([
        lines({ 5: 'finished draft' }),
        lines({ 5: 'my draft' }),
      ]);
    });

    step('a push replaces only what the session pushed, and the GitHub page follows', async () => {
      const { git: api } = berth.api;
      expect(await api.remote.query({ id })).toEqual({ name: 'origin', github: null });
      // The address is only read. Pushes still go to the test's own repository.
      git(project, 'config', 'remote.origin.pushurl', remote);
      git(project, 'config', 'remote.origin.url', 'git@github.com:owner/name.git');
      expect(await api.githubPage.mutate({ id })).toBe('https://github.com/owner/name');
      await api.push.mutate({ id });
      expect((await berth.cli(['land', id, '--push'])).code).toBe(0);
      expect(git(remote, 'show', `${branch}:a.txt`)).toContain('again');
      expect(await api.githubPage.mutate({ id })).toBe(`https://github.com/owner/name/tree/${branch}`);
      writeFiles(tools, { answer: 'https://github.com/owner/name/pull/7\n' });
      expect(await api.githubPage.mutate({ id })).toBe('https://github.com/owner/name/pull/7');

      const other = git(
        remote,
        '-c',
        'user.name=T',
        '-c',
        'user.email=t@localhost',
        'commit-tree',
        '-p',
        branch,
        '-m',
        'Elsewhere',
        `${branch}^{tree}`,
      );
      git(remote, 'update-ref', `refs/heads/${branch}`, other);
      const { stamp } = await api.planLanding.mutate({ id });
      await berth.sh(id, 'echo later > later.md');
      expect((await refusal(land(id, 'branch', { expect: stamp }))).code).toBe('stale');
      await land(id);
      expect((await refusal(api.push.mutate({ id }))).message).toContain('could not be pushed');
      expect(git(remote, 'rev-parse', branch)).toBe(other);
    });

    step('an update merges while offline, shows conflicts, and can be aborted', async () => {
      const { git: api } = berth.api;
      const own = (...args) => git(project, '-c', 'core.hooksPath=/dev/null', ...args);
      const reviewed = async () => (await api.review.query({ id })).files.map((each) => each.path);
      expect(await api.update.mutate({ id })).toMatchObject({ upToDate: true });
      writeFiles(project, { 'base.txt': lines({ 0: 'newer' }) });
      own('commit', '-m', 'Newer', 'base.txt');
      expect(await api.update.mutate({ id })).toMatchObject({ upToDate: false, conflicts: [] });
      expect(await berth.sh(id, 'head -1 base.txt; cat later.md')).toBe('newer\nlater');
      expect(await reviewed()).not.toContain('base.txt');

      writeFiles(project, { 'later.md': 'theirs\n', 'other.md': '' });
      own('add', 'later.md', 'other.md');
      own('commit', '-m', 'Conflicting');
      await berth.sh(id, 'echo latest > later.md');
      expect(await api.update.mutate({ id })).toMatchObject({ committed: true, conflicts: ['later.md'] });
      expect(await api.status.query({ id })).toMatchObject({
        merging: true,
        unstaged: [{ kind: 'conflict', path: 'later.md' }],
      });
      expect((await refusal(land(id))).detail).toBe('later.md');
      expect((await refusal(api.commit.mutate({ id, message: 'x', all: true }))).code).toBe('conflict');
      await api.abortMerge.mutate({ id });
      expect(await berth.sh(id, 'cat later.md')).toBe('latest');
      expect(await reviewed()).not.toContain('other.md');
    });

    step('nothing that was planted ran on the host, whichever action was used', async () => {
      const { git: api } = berth.api;
      await berth.sh(id, 'echo more >> a.txt; echo more >> wip.txt');
      for (const change of (await api.status.query({ id })).unstaged) await api.diff.query({ id, change });
      await api.discard.mutate({ id, paths: ['wip.txt'] });
      await api.undoDiscard.mutate({ id });
      await api.stage.mutate({ id });
      await api.unstage.mutate({ id, paths: ['wip.txt'] });
      await api.commit.mutate({ id, message: 'More' });
      await api.history.query({ id });
      await berth.sh(id, 'test -e /tmp/ran-inside');
      expect(readdirSync(planted)).toEqual([]);
      // The user's own git does run the hooks that were applied, which shows that the mark can be made.
      git(project, 'branch', 'by-hand');
      expect(readdirSync(planted)).toEqual(['ran']);
    });

    step('a commit with a path into .git is refused, and leaves the project as it was', async () => {
      const before = fingerprint(project);
      await berth.sh(
        id,
        `inner=$(printf '100644 blob %s\\tconfig\\n' $(git rev-parse HEAD:a.txt) | git mktree)
       tree=$(printf '040000 tree %s\\t.Git\\n' $inner | git mktree)
       git reset -q --soft $(git commit-tree -p HEAD -m Bad $tree)`,
      );
      for (const how of ['branch', 'apply'])
        expect((await refusal(land(id, how))).detail).toContain('hasDotgit');
      expect(fingerprint(project)).toBe(before);
      await berth.sh(id, 'git reset -q --soft HEAD^');
    });

    step(
      "the user's commits on the branch stay, and a stopped session lands and can then be deleted",
      async () => {
        const theirs = git(project, 'commit-tree', '-p', branch, '-m', 'By hand', `${branch}^{tree}`);
        git(project, 'update-ref', `refs/heads/${branch}`, theirs);
        expect((await refusal(land(id))).message).toContain('has commits that this session does not');
        expect((await refusal(land(id, 'branch', { branch: 'main' }))).message).toContain('is checked out');
        expect((await refusal(land(id, 'branch', { branch: 'a..b' }))).code).toBe('invalid');
        await berth.restart();
        await land(id, 'branch', { branch: 'second' });
        expect([
          git(project, 'rev-parse', branch),
          git(project, 'show', 'second:later.md'),
          (await berth.session(id)).state,
        ]).toEqual([theirs, 'latest', 'stopped']);
        expect((await berth.cli(['rm', id])).code).toBe(0);
      },
    );
  });
});

describe('other shapes of project', () => {
  test('a subfolder of a linked worktree of a shallow clone', async () => {
    const upstream = makeProject({ 'apps/web/a.txt': lines(), 'outside.txt': 'outside\n' });
    commitAll(upstream);
    const [shallow, worktree] = [tempFolder(), tempFolder('work: tree')];
    git(
      shallow,
      'clone',
      '--quiet',
      '--depth=1',
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@localhost',
      `file://${upstream}`,
      '.',
    );
    git(shallow, 'worktree', 'add', '--quiet', '-b', 'feature', worktree);
    const { id, branch } = await berth.open(path.join(worktree, 'apps/web'));
    await berth.sh(id, 'sed -i s/^1$/session/ a.txt; git commit -qam Inner; echo new > new.txt');
    writeFiles(worktree, { 'apps/web/a.txt': lines({ 10: 'newer' }), 'outside.txt': 'newer\n' });
    commitAll(worktree, 'Newer');
    await berth.api.git.update.mutate({ id });
    await land(id);
    expect(git(shallow, 'diff', '--name-only', 'feature', branch)).toBe('apps/web/a.txt\napps/web/new.txt');
    expect(git(shallow, 'log', '--format=%s', `feature..${branch}`).split('\n').slice(1)).toEqual([
      'Update from feature',
      'Inner',
    ]);
    git(shallow, 'fsck', '--strict');
    await land(id, 'apply');
    expect(git(worktree, 'status', '--porcelain')).toBe('M apps/web/a.txt\n?? apps/web/new.txt');
    expect([read(worktree, 'apps/web/a.txt'), await risks(id)]).toEqual([
      lines({ 1: 'session', 10: 'newer' }),
      [],
    ]);
  });

  test('in place, a subfolder has its history outside and a linked worktree has it inside', async () => {
    const [project, worktree] = [makeProject({ 'web/a.txt': 'a\n' }), tempFolder()];
    git(project, 'worktree', 'add', '--quiet', '-b', 'feature', worktree);
    writeFiles(worktree, { 'web/a.txt': 'b\n' });
    const [inner, linked] = await Promise.all(
      [path.join(project, 'web'), worktree].map((folder) => berth.open(folder, { inPlace: true })),
    );
    const { git: api } = berth.api;
    expect(await api.status.query({ id: inner.id })).toEqual({ kind: 'outside' });
    expect((await refusal(api.start.mutate({ id: inner.id }))).code).toBe('conflict');
    expect(await berth.api.files.find.query({ id: inner.id, query: 'a' })).toEqual(['a.txt']);
    expect(await api.review.query({ id: linked.id })).toMatchObject({
      added: 1,
      files: [{ path: 'web/a.txt' }],
    });
    expect(await berth.cli(['land', linked.id])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('in place'),
    });
  });

  test('a shallow clone with a submodule and committed packages', async () => {
    const library = makeProject({ 'lib.txt': lines() });
    const upstream = makeProject({
      'package.json': {},
      'berth.json': { network: 'none', private: ['my cache'] },
      'node_modules/kept/index.js': '',
    });
    git(upstream, 'submodule', 'add', '--quiet', library, 'vendor/lib');
    commitAll(upstream);
    const project = tempFolder();
    git(
      project,
      'clone',
      '--quiet',
      '--depth=1',
      '--recurse-submodules',
      '-c',
      'user.name=Test',
      '-c',
      'user.email=test@localhost',
      `file://${upstream}`,
      '.',
    );
    const inner = path.join(project, 'vendor/lib');
    const { id, branch } = await berth.open(project);
    await berth.sh(id, 'touch "my cache/built"');
    await expect.poll(() => berth.sh(id, 'git --no-optional-locks status --porcelain')).toBe('');

    writeFiles(inner, { 'newer.txt': '' });
    git(inner, 'add', '.');
    git(inner, '-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '-m', 'Newer');
    commitAll(project);
    expect(await berth.api.git.update.mutate({ id })).toMatchObject({ behind: [] });
    expect(await berth.sh(id, 'git status --porcelain; ls vendor/lib')).toBe('lib.txt\nnewer.txt');

    await berth.sh(id, 'sed -i s/^1$/session/ vendor/lib/lib.txt; echo top > top.txt');
    expect(await risks(id)).toContain('Its submodule vendor/lib has uncommitted changes.');
    expect(await berth.api.files.find.query({ id, query: 'lib.txt' })).toContain('vendor/lib/lib.txt');
    const { files } = await berth.api.git.review.query({ id });
    expect(files.map((each) => each.path)).toEqual(['top.txt', 'vendor/lib', 'vendor/lib/lib.txt']);
    expect(await berth.api.git.diff.query({ id, change: files[2] })).toMatchObject({
      before: lines(),
      after: lines({ 1: 'session' }),
    });
    await land(id);
    expect(git(project, 'diff', '--name-only', 'main', branch)).toBe('top.txt\nvendor/lib');
    expect(git(inner, 'show', `${git(project, 'rev-parse', `${branch}:vendor/lib`)}:lib.txt`)).toContain(
      'session',
    );
    await land(id, 'apply');
    expect([read(inner, 'lib.txt'), read(project, 'top.txt'), await risks(id)]).toEqual([
      lines({ 1: 'session' }),
      'top\n',
      [],
    ]);
  });
});
