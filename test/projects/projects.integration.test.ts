import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { ASLEEP, FREEZES, podman, refusal, useBerth } from '../support/berth.ts';
import { request, serve } from '../support/http.ts';
import { testImage } from '../support/images.ts';
import { git, makeProject, tempFolder, writeFiles } from '../support/project.ts';
import { PNPM_WORKSPACE } from '../support/projects.ts';
import { scenario } from '../support/scenario.ts';

// Records every address that Berth's own process dials.
const dialled = path.join(tempFolder(), 'dialled');
writeFileSync(dialled, '');
writeFileSync(
  `${dialled}.mjs`,
  `import { appendFileSync } from 'node:fs';
  import net from 'node:net';
  const { connect } = net.Socket.prototype;
  net.Socket.prototype.connect = function (...args) {
    const { path, host = 'localhost' } = args.flat()[0];
    appendFileSync(${JSON.stringify(dialled)}, (path ? 'socket' : host) + '\\n');
    return connect.apply(this, args);
  };`,
);
const berth = useBerth({
  env: { BERTH_FILE_EVENTS: '1', NODE_OPTIONS: `--import=${pathToFileURL(`${dialled}.mjs`)}` },
});
// Through all of these tests, Berth itself dials nothing but sockets and loopback.
afterAll(() => {
  const addresses = new Set(readFileSync(dialled, 'utf8').trim().split('\n'));
  expect([...addresses].sort()).toEqual(['127.0.0.1', 'socket']);
});
const INTERFACES = 'grep -c : /proc/net/dev';
const troubles = async (id) => (await berth.api.sandbox.troubles.query({ id })).map(({ message }) => message);

describe('a pnpm workspace', () => {
  const hosts = ['node_modules', 'apps/web/node_modules', 'apps/web/.next', 'tools/venv'];
  let folder;
  let session;
  beforeAll(async () => {
    folder = makeProject(PNPM_WORKSPACE);
    writeFiles(folder, Object.fromEntries(hosts.map((way) => [`${way}/pyvenv.cfg`, 'host'])));
    session = await berth.open(folder, { inPlace: true });
  }, 240_000);

  scenario('is run in place, and removed', (step) => {
    step('has a service for each app', async () => {
      expect(session.ports.map(({ port }) => port)).toEqual([3000, 4000]);
      for (const { port, url } of session.ports) {
        await berth.untilListening(session.id, port);
        expect((await request(url)).text).toBe('1h');
      }
    });

    step(
      "leaves the host's installs alone, and pnpm works offline from a store outside the workspace",
      async () => {
        const { id } = session;
        expect(await berth.sh(id, `${INTERFACES}; pnpm --version; pnpm store path`)).toMatch(
          /^1\n10\.18\.0\n\/var\/tmp\/berth\//,
        );
        await berth.sh(
          id,
          'rm packages/words/node_modules/ms; pnpm install --offline --no-lockfile; test -e packages/words/node_modules/ms',
        );
        await berth.sh(
          id,
          hosts.map((way) => `test ! -e ${way}/pyvenv.cfg && touch ${way}/mine`).join(' && '),
        );
        for (const way of hosts) expect(readdirSync(path.join(folder, way))).toEqual(['pyvenv.cfg']);
        expect(git(folder, 'status', '--porcelain')).toBe('');
        await berth.api.sessions.remove.mutate({ id });
        expect(existsSync(path.join(folder, 'apps/api/node_modules'))).toBe(false);
      },
    );
  });
});

describe('an image with musl and BusyBox, and no Node, bash or git', () => {
  let session;
  let port;
  afterEach(() => berth.api.sessions.remove.mutate({ id: session.id, force: true }));
  beforeEach(async () => {
    using free = await serve(() => {});
    ({ port } = free);
    const services = {
      web: { command: 'httpd -f -p $PORT', port },
      // What a download says when it is offline, without asking any name server.
      fetcher: { command: `[ $(${INTERFACES}) = 2 ] && echo fetched || { echo "bad address 'x'"; exit 1; }` },
    };
    const settings = { image: await testImage('musl'), setup: 'touch /installed', memory: 0.2, services };
    session = await berth.open(makeProject({ 'index.html': 'hello', 'berth.json': settings }));
    await berth.untilListening(session.id, port);
  }, 240_000);

  test('runs setup, services and git', async () => {
    const { id, ports } = session;
    expect(await berth.sh(id, 'ls /installed; command -v node || command -v bash || ls /lib/ld-*')).toMatch(
      /^\/installed\n\/lib\/ld-musl/,
    );
    expect((await request(ports[0].url)).text).toBe('hello');
    expect(await berth.sh(id, 'touch new; git status --porcelain')).toBe('?? new');
    expect((await berth.api.sessions.workAtRisk.mutate({ id })).join()).toMatch(/uncommitted/i);
  });

  test.runIf(FREEZES)(
    'an edit on the host is passed on as an event, also one made while it is paused',
    async () => {
      const { id, workspace } = session;
      const file = path.join(workspace, 'index.html');
      const changed = () => berth.sh(id, 'stat -c %z index.html');
      await berth.api.sandbox.pause.mutate({ id });
      writeFileSync(file, 'hello again');
      await berth.api.sandbox.start.mutate({ id });
      // The event is a change of the file's status that leaves its content and time alone.
      await expect
        .poll(async () => (await changed()) > (await berth.sh(id, 'stat -c %y index.html')))
        .toBe(true);
      expect(readFileSync(file, 'utf8')).toBe('hello again');
    },
  );

  test('a failure for lack of network offers time online, which ends by itself, even while paused', async () => {
    const { id } = session;
    await expect
      .poll(() => troubles(id))
      .toEqual(['The service fetcher needs the network, and this session is offline.']);
    expect((await berth.run(id, 'echo Network is unreachable; exit 1')).stderr).toContain(
      `berth online ${id}`,
    );
    expect((await berth.run(id, 'echo Network is unreachable')).stderr).toBe('');

    expect((await berth.cli(['online', id])).code).toBe(0);
    expect([await berth.sh(id, INTERFACES), await troubles(id)]).toEqual(['2', []]);
    await expect
      .poll(() => berth.api.services.tail.query({ id, service: 'fetcher', lines: 3 }))
      .toMatch(/^fetched/m);

    await berth.api.sandbox.pause.mutate({ id });
    await berth.api.sandbox.goOnline.mutate({ id, minutes: 0.01 });
    await expect.poll(async () => (await berth.session(id)).onlineUntil).toBeNull();
    expect((await berth.settled(id)).state).toBe(ASLEEP);
    await berth.api.sandbox.start.mutate({ id });
    expect(await berth.sh(id, INTERFACES)).toBe('1');
  });

  test('a kill for lack of memory is named, with the setting to raise', async () => {
    const { id, limits } = session;
    expect((await berth.run(id, "sh -c 'kill -9 $$'")).stderr).not.toContain('memory');
    // Rootless Podman on cgroup v1 applies no limit, and says so.
    if (limits.memoryBytes === null) return;
    const { code, stderr } = await berth.run(id, 'dd if=/dev/zero of=/dev/null bs=1000M count=1');
    expect(code).toBe(137);
    expect(stderr).toContain('ran out of memory and was killed. The limit is 0.2 GB. Raise "memory"');
    expect((await troubles(id)).join()).toContain('ran out of memory');
  });

  test("one session at a time has a port's real number", async () => {
    const { id } = session;
    const address = `http://localhost:${port}`;
    expect((await berth.cli(['claim', id, String(port)])).stdout.trim()).toBe(address);
    // A callback may come when the sandbox has long been stopped.
    podman('stop', '--time=0', berth.container(id));
    await expect.poll(async () => (await berth.session(id)).state).toBe('stopped');
    expect((await request(address)).text).toContain('hello');
    const other = await berth.api.sessions.create.mutate({ folder: session.project });
    expect((await refusal(berth.api.sandbox.claimPort.mutate({ id: other.id, port }))).message).toContain(
      session.name,
    );
    await berth.api.sandbox.claimPort.mutate({ id: other.id, port, take: true });
    expect((await berth.session(id)).localPorts).toEqual([]);
    await berth.api.sessions.remove.mutate({ id: other.id, force: true });
    await expect(request(address)).rejects.toThrow('ECONNREFUSED');
  });
});

test('what is prepared for offline outlives every session, and stands in when setup cannot download', async () => {
  const setup =
    'if [ -e unplugged ]; then echo getaddrinfo EAI_AGAIN; exit 1; fi; echo fetched > node_modules/it';
  const services = { web: { command: 'test -e vendored && httpd -f -p $PORT', port: 8000 } };
  const folder = makeProject({
    'package.json': {},
    'berth.json': { image: await testImage('musl'), setup, services },
  });
  const { code, stderr } = await berth.cli(['offline', folder, '--yes']);
  expect(stderr).toContain('does not start with no network. The service web ended with exit code 1.');
  expect(code).toBe(1);
  await berth.removeSessions();
  await berth.restart();

  writeFiles(folder, { unplugged: '', 'package-lock.json': {} });
  const failed = await berth.cli(['new', folder]);
  const id = failed.stdout.trim();
  expect(failed.stderr).toContain(`berth resume ${id} --last-good`);
  expect((await berth.api.sandbox.lastGood.query({ id })).changedManifests).toEqual(['package-lock.json']);
  await berth.api.sandbox.start.mutate({ id, lastGood: true });
  await berth.api.projects.forgetOffline.mutate({ folder });
  expect(await berth.sh(id, 'cat node_modules/it')).toBe('fetched');
});
