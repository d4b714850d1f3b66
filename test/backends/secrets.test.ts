import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { configWithoutSecrets, withoutUrlSecrets } from '../../src-main/backends/podman/gitSecrets.ts';
import { pathsNamedIn } from '../../src-main/backends/podman/inputs.ts';
import { gitLinkInSandbox } from '../../src-main/backends/podman/mounts.ts';
import { parseGitSettings } from '../../src-main/common/gitConfig.ts';
import { admitted, checkPeer, mayConnect } from '../../src-main/network/peer.ts';
import { isProductionEnv } from '../../src-main/projects/detect/sensitive.ts';
import { judgeDisk } from '../../src-main/protocol/diskRules.ts';

const throughGit = (settings) =>
  parseGitSettings(
    execFileSync('git', ['config', '--file', '-', '--list', '--null'], {
      input: configWithoutSecrets(settings),
      encoding: 'utf8',
    }),
  );

test.each([
  ['https://me:p@ss@host/a.git', 'https://host/a.git'],
  ['HTTPS://token@host:8443/a@b', 'HTTPS://host:8443/a@b'],
  ['https://host/a.git?private_token=x', 'https://host/a.git'],
  ['ssh://git:secret@host:22/a', 'ssh://git@host:22/a'],
  ['ssh://git@host:22/a', 'ssh://git@host:22/a'],
  ['git@host:a/b.git', 'git@host:a/b.git'],
  ['Me <me@host> pull https://t@host/a main', 'Me <me@host> pull https://host/a main'],
])('%s is shown as %s', (url, shown) => {
  expect(withoutUrlSecrets(url)).toBe(shown);
});

test('settings that hold credentials or name programs of the host are dropped', () => {
  const names = `credential.helper credential.https://a.b.username http.extraheader http.https://a.b/.extraheader
    http.proxy http.cookiefile github.token sendemail.smtppass core.askpass core.sshcommand hub.oauthtoken
    core.hookspath filter.git-crypt.required diff.git-crypt.textconv`;
  expect(throughGit(names.split(/\s+/).map((name) => [name, 'x']))).toEqual([]);
});

test('any other setting reaches git unchanged', async () => {
  const text = (...more) => fc.string({ unit: fc.constantFrom(...'a. "\\#;[]=\té', ...more) });
  const setting = fc.tuple(
    text().map((subsection) => `branch.token${subsection}.merge`),
    text('\n'),
  );
  await fc.assert(
    fc.property(fc.array(setting), (settings) => void expect(throughGit(settings)).toEqual(settings)),
    { numRuns: 30 },
  );
});

test('only the user and root may connect, and a closed socket does not pass as root', () => {
  expect([mayConnect(1000, 7, 1000), mayConnect(0, 7, 1000)]).toEqual([true, true]);
  expect([mayConnect(1001, 7, 1000), mayConnect(0, 0, 1000), mayConnect(0, 0, 0)]).toEqual([
    false,
    false,
    false,
  ]);
});

test('many connections of the user at once are all admitted', async () => {
  const verdicts = [];
  await using server = net.createServer((socket) => {
    checkPeer(socket);
    verdicts.push(Promise.resolve(admitted(socket)).finally(() => socket.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const clients = Array.from({ length: 60 }, () => net.connect(server.address().port, '127.0.0.1').resume());
  await Promise.all(clients.map((client) => once(client, 'close')));
  expect(await Promise.all(verdicts)).toEqual(Array(60).fill(true));
});

test('the paths that a script names never leave the workspace', async () => {
  expect(pathsNamedIn('test -f "./a/b.txt" /workspace/c /etc/d', 'sub')).toEqual(
    expect.arrayContaining(['a/b.txt', 'sub/a/b.txt', 'c']),
  );
  await fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a', '.', '..', '/', ' ') }), (text) => {
      for (const file of pathsNamedIn(text, 'sub')) expect(file).not.toMatch(/^\/|(^|\/)\.\.(\/|$)/);
    }),
  );
});

test.each([
  ['it writes the last of the room', [600, 500], 100, true],
  ['it writes so fast that the next look would be too late', [2000, 1200], 800, true],
  ['there is room', [5000, 4900], 100, false],
  ['something else writes', [600, 500], 5, false],
  ['it only overwrites its files', [300, 300], 100, false],
])('is a sandbox filling the disk when %s?', (_, [before, now], written, filling) => {
  const sample = (free, written) => ({
    disk: 'engine',
    size: 2 ** 38,
    free: free * 2 ** 20,
    written: written * 2 ** 20,
  });
  expect(judgeDisk(sample(before, 0), sample(now, written)).filling).toBe(filling);
});

test('env files for production are known by their name or their folder', () => {
  const secret = ['.env.production', 'prod.env', 'deploy/live/.env', '.envs/.production/.django'];
  const other = ['.env', 'products/.env', 'prod/app.js', 'products.db', '.envs/.local/.django'];
  expect([...secret, ...other].filter(isProductionEnv)).toEqual(secret);
});

test("a linked worktree's .git file is replaced only where it names a Windows path", () => {
  expect(gitLinkInSandbox('win32', 'C:\\app\\.git\\worktrees\\fix')).toBe(
    'gitdir: /mnt/c/app/.git/worktrees/fix\n',
  );
  expect(gitLinkInSandbox('darwin', '/app/.git/worktrees/fix')).toBeNull();
});
