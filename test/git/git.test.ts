import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { nameToBytes } from '../../src-main/common/fileNames.ts';
import { automaticScripts, whyItMayRun } from '../../src-main/git/autoRun.ts';
import { parseRawDiff, parseStatus } from '../../src-main/git/changes.ts';
import { githubUrl } from '../../src-main/git/github.ts';
import { quotePath } from '../../src-main/git/objects.ts';
import { workspacePath } from '../../src-main/guest/workspacePath.ts';
import { parseSettings, rulesBelow, settingsText } from '../../src-main/repository/cloneSettings.ts';
import { guardsSecrets, parseFilters } from '../../src-main/repository/filters.ts';
import { look, writeAll } from '../../src-main/repository/workingTree.ts';
import { git, tempFolder, writeFiles } from '../support/project.ts';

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
    fc.asyncProperty(names, names, async (from, to) => {
      const status = await parseStatus(
        nameToBytes(`2 R. N... 100644 100644 100644 ${id} ${id} R100 ${to}\0${from}\0? ${from}\0`),
      );
      expect(status).toMatchObject({ staged: [{ path: to, oldPath: from }], unstaged: [{ path: from }] });
      const diff = await parseRawDiff(
        nameToBytes(`:100644 100644 ${id} ${id} R90\0${from}\0${to}\0` + `1\t2\t\0${from}\0${to}\0`),
      );
      expect(diff).toMatchObject([{ path: to, oldPath: from, added: 1, removed: 2 }]);
    }),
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
      writeFiles(folder, { config: settingsText(parseSettings(`user.name\nGlobal\0${row}\0`)) });
      const args = ['config', '--file', path.join(folder, 'config'), '--null', '--list'];
      expect(execFileSync('git', args, { encoding: 'utf8' })).toBe(`${row}\0`);
    }),
  );
});

test('ignore rules mean the same to git after they are rewritten for a subfolder', async () => {
  const [whole, part] = [tempFolder(), tempFolder()];
  for (const folder of [whole, part]) git(folder, 'init', '--quiet');
  const names = ['x', 'y', 'a', 'b', 'x/y', 'b/x', 'y/a/x'];
  const ignored = (folder, rules, prefix) => {
    writeFiles(folder, { '.gitignore': rules });
    const { stdout } = spawnSync('git', [
      '-C',
      folder,
      'check-ignore',
      ...names.map((name) => prefix + name),
    ]);
    return stdout.toString().replaceAll(new RegExp(`^${prefix}`, 'gm'), '');
  };
  // A rule that ends in a folder on the way would ignore the project itself, which a clone has no use for.
  const pattern = fc
    .tuple(
      fc.constantFrom('', '!'),
      fc.constantFrom('', '/', '**/', 'a/', '/a/.b/', '*/.b/', 'a/*/', 'a/**/', '**/.b/', 'c/', '/*/*/x/'),
      fc.constantFrom('x', 'y', 'x/', 'x/y'),
    )
    .map((parts) => parts.join(''));
  await fc.assert(
    fc.property(
      fc.array(pattern, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('\n', '\r\n'),
      (lines, end) => {
        const rules = lines.join(end) + end;
        expect(ignored(part, rulesBelow(rules, 'a/.b/'), '')).toBe(ignored(whole, rules, 'a/.b/'));
      },
    ),
    { numRuns: 150 },
  );
});

test('git reads any quoted path back as it was', async () => {
  const folder = tempFolder();
  const name = fc.string({
    unit: fc.constantFrom('a', ' ', '"', '\\', '\n', 'é', '\u{10ffe9}'),
    minLength: 1,
  });
  await fc.assert(
    fc.property(name, (each) => {
      writeFileSync(Buffer.concat([Buffer.from(`${folder}/`), nameToBytes(each)]), '');
      const id = execFileSync('git', ['hash-object', '--stdin-paths'], {
        cwd: folder,
        input: `${quotePath(each)}\n`,
      });
      expect(id.toString()).toMatch(/^e69de29/);
    }),
    { numRuns: 40 },
  );
});

test.each([
  ['git-crypt', '"git-crypt" clean', true],
  ['crypt', '.git/crypt/transcrypt clean', true],
  ['x', '/usr/bin/sops --encrypt /dev/stdin', true],
  ['x', 'age -r KEY', true],
  ['strip-secrets', 'sed s/a/b/', true],
  ['lfs', 'git-lfs clean -- %f', false],
  ['nbstripout', '"/home/me/crypto/.venv/bin/python" -m nbstripout', false],
  ['image', 'manage-encoding --package', false],
])('whether the filter %s, %s, guards secrets: %s', (name, clean, guards) => {
  const filters = parseFilters(`file:.git/config\0filter.${name}.clean\n${clean}\0`);
  expect(filters.get(name)).toEqual({ clean, files: ['.git/config'] });
  expect(guardsSecrets(name, filters.get(name))).toBe(guards);
});
