import { spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, readdirSync, renameSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { Berth, CLI, FREEZES, podman, useBerth } from '../support/berth.ts';
import { request } from '../support/http.ts';
import { makeProject, tempFolder, writeFiles } from '../support/project.ts';

const berth = useBerth();

let id;
beforeAll(async () => {
  const project = makeProject(
    { 'berth.json': { env: { GREETING: 'it\'s "$HOME"\n' } } },
    { name: 'a b: c, ü' },
  );
  const made = await berth.cli(['new', '.', '--yes', '--port', '3000', '--port', '3001'], { cwd: project });
  expect(made.stdout).toMatch(/^[0-9a-f]{8}\n$/);
  id = made.stdout.trim();
});

describe('berth', () => {
  test('ls and show describe a session', async () => {
    const shown = JSON.parse((await berth.cli(['show', id, '--json'])).stdout);
    expect(shown).toMatchObject({
      id,
      state: 'ready',
      status: 'active',
      ports: [{ port: 3000 }, { port: 3001 }],
    });
    expect(shown.ports[0].url).toMatch(/^http:\/\/[a-z0-9-]+\.localhost:\d+$/);
    expect(readdirSync(shown.workspace)).toContain('berth.json');
    expect(JSON.parse((await berth.cli(['ls', '--json'])).stdout)).toEqual([shown]);
    expect((await berth.cli(['ls'])).stdout).toMatch(
      new RegExp(`^${id} .* ready +active +offline .*a b: c, ü$`, 'm'),
    );
  });

  test('exec streams any bytes both ways and gives the exit code', async () => {
    const input = Buffer.concat([randomBytes(5_000_000), Buffer.of(0x10, 0x11, 0x1e)]);
    const { code, bytes, stderr } = await berth.cli(
      ['exec', id, '--', 'sh', '-c', 'cat; printf %s "$GREETING" >&2; exit 42'],
      { input },
    );
    expect([code, stderr, bytes.equals(input)]).toEqual([42, 'it\'s "$HOME"\n', true]);
  });

  test('output that cannot be written is a failure', () => {
    const script = '"$0" "$1" exec "$2" -- echo lost > /dev/full';
    const { status, stderr } = spawnSync('sh', ['-c', script, process.execPath, CLI, id], { env: berth.env });
    expect([status, stderr.toString()]).toEqual([1, expect.stringContaining('The disk is full')]);
  });

  test('exec tells apart a missing command, a signal and its own failure', async () => {
    expect((await berth.cli(['exec', id, '--', 'nonesuch', '--help'])).code).toBe(127);
    expect((await berth.run(id, 'kill -9 $$')).code).toBe(137);
    expect(await berth.cli(['exec', 'nobody', '--', 'true'])).toMatchObject({ code: 125, stdout: '' });
  });

  test('exec returns while what it put in the background goes on; an interrupted one ends all of its own', async () => {
    expect(await berth.sh(id, 'sleep 701 & echo started')).toBe('started');
    const child = spawn(
      process.execPath,
      [CLI, 'exec', id, '--', 'sh', '-c', 'setsid sleep 702 & trap "" TERM; echo go; sleep 703'],
      berth,
    );
    await once(child.stdout, 'data');
    child.kill('SIGINT');
    await expect.poll(() => berth.sh(id, 'pgrep -a -x sleep | grep -o "70[0-9]$"')).toBe('701');
  });

  test.each([
    [['new', '/no/such/folder'], 1, 'does not exist'],
    [['new', '.', '--port', '65536'], 2, 'from 1 to 65535'],
    [['new', '.', '--network', 'fast'], 2, 'offline, online, none'],
    [
      ['new', '.', '--image', 'localhost/no-such-image'],
      1,
      'The image "localhost/no-such-image" is not on this machine',
    ],
    [['new', '.', '--base', 'nowhere'], 1, 'no branch "nowhere"'],
    [['new', 'broken'], 1, 'berth.json, line 2'],
    [['show', 'nobody'], 1, 'There is no session "nobody"'],
    [['frobnicate'], 2, 'neither a command nor a folder'],
  ])('%j is refused clearly and leaves nothing', async (args, code, message) => {
    const left = async () => [
      (await berth.api.sessions.list.query()).map((each) => each.id),
      readdirSync(path.join(berth.home, 'sessions')),
    ];
    const before = await left();
    const result = await berth.cli(args, { cwd: makeProject({ 'broken/berth.json': '{\n"setup" }' }) });
    expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(message) });
    expect(await left()).toEqual(before);
  });

  test('new without --yes shows what the project asks for and runs none of it', async () => {
    const asked = await berth.cli(['new', makeProject({ 'berth.json': { check: 'make \x1b[2Kcheck' } })]);
    expect(asked).toMatchObject({ code: 3, stderr: expect.stringContaining('check: make \\u001b[2Kcheck') });
    expect((await berth.session(asked.stdout.trim())).state).toBe('awaiting-approval');
    expect((await berth.cli(['rm', asked.stdout.trim()])).code).toBe(0);
  });

  test('a tool on a sandbox that the user stopped is a conflict', async () => {
    await berth.api.sandbox.stop.mutate({ id });
    expect(await berth.cli(['cat', id, 'berth.json'])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('The sandbox is stopped.'),
    });
    expect((await berth.cli(['exec', id, '--', 'true'])).code).toBe(125);
    expect((await berth.cli(['resume', id])).code).toBe(0);
  });

  test('an in-place folder that was moved is named, and works again once it is back', async () => {
    const project = makeProject();
    const session = await berth.open(project, { inPlace: true });
    await berth.api.sandbox.stop.mutate({ id: session.id });
    renameSync(project, `${project}-moved`);
    expect(await berth.cli(['resume', session.id])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`${project} does not exist`),
    });
    renameSync(`${project}-moved`, project);
    await berth.api.sandbox.start.mutate({ id: session.id });
    await berth.api.sessions.remove.mutate({ id: session.id });
  });

  test('rm refuses to drop text that is still unsaved in the editor', async () => {
    const keep = (unsaved) => berth.api.files.keepUnsaved.mutate({ id, path: 'draft.txt', unsaved });
    await keep({ text: 'typed', hash: null, encoding: 'utf-8' });
    expect(await berth.cli(['rm', id])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('draft.txt has unsaved text'),
    });
    await keep(null);
  });

  test('every command has help', async () => {
    const { stdout } = await berth.cli(['--help']);
    for (const name of 'serve doctor new ls show exec cat put expose url network rm'.split(' '))
      expect(stdout).toMatch(new RegExp(`^  ${name} `, 'm'));
    expect(await berth.cli(['new', '--help'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('--in-place'),
    });
  });
});

describe('the API', () => {
  const opens = (protocol, headers = {}) =>
    once(
      new WebSocket(`ws://127.0.0.1:${berth.address.port}/api`, protocol, { headers }).on(
        'open',
        function () {
          this.close();
        },
      ),
      'open',
    ).then(
      () => true,
      () => false,
    );

  test('needs the token, its own Host and its own Origin', async () => {
    const { port, token } = berth.address;
    const status = async (headers) =>
      (await request(`http://127.0.0.1:${port}/api/file?id=${id}&path=berth.json`, { headers })).status;
    const authorization = `Bearer ${token}`;
    const origin = (await berth.session(id)).ports[0].url;
    expect(await status({ authorization })).toBe(200);
    expect([await status({}), await status({ authorization: 'Bearer wrong' })]).toEqual([401, 401]);
    for (const foreign of [{ origin }, { origin: 'null' }, { host: `rebound.example:${port}` }]) {
      expect(await status({ authorization, ...foreign })).toBe(403);
      expect(await opens(`berth.${token}`, foreign)).toBe(false);
    }
    expect([await opens(`berth.${token}`), await opens('berth.wrong'), await opens([])]).toEqual([
      true,
      false,
      false,
    ]);
  });

  test('listens on loopback only', async () => {
    const port = berth.address.port.toString(16).toUpperCase().padStart(4, '0');
    const tables = (
      await Promise.all(['tcp', 'tcp6'].map((name) => readFile(`/proc/net/${name}`, 'utf8').catch(() => '')))
    ).join('');
    expect(tables.match(new RegExp(`\\w+(?=:${port} 0+:0000 0A)`, 'g'))).toEqual(['0100007F']);
  });
});

describe('the data folder', () => {
  test('has one holder, to which a second berth serve attaches', async () => {
    const second = await new Berth({ home: berth.home }).start();
    expect(second.url).toBe(berth.url);
    await second.stop();
    expect((await berth.session(id)).state).toBe('ready');
  });

  test('keeps sessions when Berth quits, which stops every sandbox; a command then starts Berth itself', async () => {
    await berth.sh(id, 'echo kept | tee work.txt > /installed');
    await berth.stop();
    const status = () => podman('inspect', '--format={{.State.Status}}', berth.container(id));
    expect(status()).toBe('exited');
    try {
      expect(await berth.cli(['exec', id, '--', 'cat', 'work.txt', '/installed'])).toMatchObject({
        code: 0,
        stdout: 'kept\nkept\n',
      });
    } finally {
      await berth.cli(['quit']);
    }
    expect(status()).toBe('exited');
    await berth.start();
    await berth.api.sandbox.start.mutate({ id });
  });
});

describe('berth doctor', () => {
  test('proves what a session needs, and leaves nothing behind', async () => {
    const { code, stdout } = await berth.cli(['doctor']);
    expect([code, stdout.match(/(?<=^ok +)\w+/gm)?.join(' ')], stdout).toEqual([
      0,
      'Podman Image Container Folder Terminal Port Network Freeze',
    ]);
    expect(stdout).toContain(FREEZES ? 'pauses and wakes' : 'Berth stops an idle sandbox instead');
    expect(stdout).toContain(FREEZES ? 'with limits' : 'cannot limit');
    expect(readdirSync(berth.home).join()).not.toContain('doctor');
    expect(JSON.stringify(berth.resources())).not.toContain('-job-');
  });

  test('stops when it is interrupted, however often, and leaves nothing behind', async () => {
    const child = spawn(process.execPath, [CLI, 'doctor'], {
      env: berth.env,
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    let printed = '';
    child.stdout.on('data', (chunk) => {
      printed += chunk;
      if (printed.includes('Image')) for (const signal of ['SIGINT', 'SIGTERM']) child.kill(signal);
    });
    expect((await once(child, 'close'))[0]).toBe(1);
    expect(printed).not.toContain('Freeze');
    expect(readdirSync(berth.home).join()).not.toContain('doctor');
    expect(JSON.stringify(berth.resources())).not.toContain('-job-');
  });

  test('names the cause and the fix', async () => {
    const bin = tempFolder();
    const doctor = (env) => berth.cli(['doctor'], { env: { CONTAINER_HOST: '', ...env } });
    expect(await doctor({ PATH: bin })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/not installed[\s\S]*install podman/),
    });
    writeFiles(bin, { podman: '#!/bin/sh\necho "cannot find UID in /etc/subuid" >&2; exit 125' });
    chmodSync(path.join(bin, 'podman'), 0o755);
    expect((await doctor({ PATH: bin })).stdout).toMatch(/does not work[\s\S]*cannot find UID[\s\S]*uidmap/);
    expect((await doctor({ CONTAINER_HOST: `unix://${bin}/none.sock` })).stdout).toContain(
      'unset CONTAINER_HOST',
    );
  });
});
