import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { nameToBytes } from '../../src-main/files/names.ts';
import { automaticScripts, whyItMayRun } from '../../src-main/git/autoRun.ts';
import { parseRawDiff, parseStatus } from '../../src-main/git/changes.ts';
import { settingsText } from '../../src-main/git/clone.ts';
import { ancestorsFor, same } from '../../src-main/git/decide.ts';
import { githubUrl } from '../../src-main/git/github.ts';
import { look, writeAll } from '../../src-main/git/workingTree.ts';
import { workspacePath } from '../../src-main/guest/workspacePath.ts';
import { tempFolder, writeFiles } from '../support/project.ts';

test.each([
  ['https://user:token@github.com/owner/name.git', 'https://github.com/owner/name'],
  ['https://GitHub.com/owner/name.js/', 'https://github.com/owner/name.js'],
  ['git@github.com:owner/name.git', 'https://github.com/owner/name'],
  ['git@github.com-work:owner/name', 'https://github.com/owner/name'],
  ['ssh://git@ssh.github.com:443/owner/name.git', 'https://github.com/owner/name'],
  ['ssh://git@github.example.com:2222/owner/name.git', 'https://github.example.com/owner/name'],
  ['https://example.com/owner/name.git', null],
  ['/srv/github.com/name.git', null],
  ['', null],
])('the remote %s has the page %s', (remote, page) => expect(githubUrl(remote)).toBe(page));

test('files that run by themselves are known in any folder and letter case', () => {
  const flagged = [
    '.husky/pre-commit',
    'apps/web/.VSCode/tasks.json',
    '.envrc',
    'a/.npmrc',
    '.githooks/new\nline',
  ];
  expect([...flagged, 'src/hooks/useThing.ts', 'my.envrc', 'docs/tasks.json'].filter(whyItMayRun)).toEqual(
    flagged,
  );
  expect(Object.keys(automaticScripts('\ufeff{"scripts":{"prepare":"x","build":"y"}}'))).toEqual(['prepare']);
});

test("git's lists are read for any names", async () => {
  const names = fc
    .string({ unit: fc.constantFrom('a', ' ', '\t', '\n', ':', '#', '?', 'é', '\u{10ffe9}'), minLength: 1 })
    .filter((name) => !(name.includes('é') && name.includes('\u{10ffe9}')));
  const id = 'a'.repeat(40);
  await fc.assert(
    fc.property(names, names, (from, to) => {
      const status = parseStatus(
        nameToBytes(`2 R. N... 100644 100644 100644 ${id} ${id} R100 ${to}\0${from}\0? ${from}\0`),
      );
      expect(status).toMatchObject({ staged: [{ path: to, oldPath: from }], unstaged: [{ path: from }] });
      const diff = parseRawDiff(
        nameToBytes(`:100644 100644 ${id} ${id} R90\0${from}\0${to}\0` + `1\t2\t\0${from}\0${to}\0`),
      );
      expect(diff).toMatchObject([{ path: to, oldPath: from, added: 1, removed: 2 }]);
    }),
  );
});

test("applying drops a version of the user's only if the session made it, or a copy is kept", async () => {
  const version = fc.option(fc.constantFrom('1', '2', '3').map((id) => ({ id, mode: '100644' })));
  const versions = fc.record({
    base: version,
    start: version,
    mine: version,
    theirs: version,
    applied: fc.option(version, { nil: undefined }),
  });
  await fc.assert(
    fc.property(versions, (each) => {
      const overwriting = ancestorsFor(each)?.find(({ version }) => same(version, each.mine));
      if (!overwriting || overwriting.replaces || same(each.mine, each.base)) return;
      expect([same(each.mine, each.applied), same(each.start, each.base)]).toEqual([true, true]);
    }),
    { numRuns: 2000 },
  );
});

test('a write that fails takes the earlier ones back', async () => {
  const [root, from] = [tempFolder(), tempFolder()];
  writeFiles(root, { 'deleted/a': 'a', changed: 'old' });
  writeFiles(from, { changed: 'new', 'added/b': 'b' });
  const write = async (name, source) => ({ root, name, from: source, seen: await look(root, name) });
  const writes = await Promise.all([
    write('deleted/a', null),
    write('changed', from),
    write('added/b', from),
    write('missing', from),
  ]);
  await expect(writeAll(writes, tempFolder())).rejects.toThrow('nothing was changed');
  expect(readdirSync(root, { recursive: true }).sort()).toEqual(['changed', 'deleted', 'deleted/a']);
  expect(readFileSync(path.join(root, 'changed'), 'utf8')).toBe('old');
});

test('no way through links and dots ends outside the workspace', async () => {
  const root = tempFolder();
  mkdirSync(path.join(root, 'real'));
  for (const [name, target] of Object.entries({ up: '..', top: '/', inner: 'real', dangling: '../nowhere' }))
    symlinkSync(target, path.join(root, name));
  const ways = fc.array(fc.constantFrom('..', '.', '', 'real', 'up', 'top', 'inner', 'dangling', 'new'), {
    maxLength: 5,
  });
  await fc.assert(
    fc.asyncProperty(ways, async (parts) => {
      const found = await workspacePath(parts.join('/'), root).catch((error) => error.problem.code);
      expect(found.replace(root, 'ROOT')).toMatch(/^(invalid|ROOT(\/(real|new)(\/\w+)*)?)$/);
    }),
  );
});

test('git reads the last value of a carried setting back as it was, and nothing with it', async () => {
  const unit = fc.constantFrom(...'aé "\\\n\r\t#;[]=');
  await fc.assert(
    fc.property(fc.string({ unit }), (value) => {
      const row = `user.name\n${value}`;
      const folder = tempFolder();
      writeFiles(folder, { config: settingsText(`user.name\nGlobal\0${row}\0`) });
      const args = ['config', '--file', path.join(folder, 'config'), '--null', '--list'];
      expect(execFileSync('git', args, { encoding: 'utf8' })).toBe(`${row}\0`);
    }),
  );
});
