import { beforeAll, expect, test } from 'vitest';
import { FREEZES, podman, useBerth } from '../support/berth.ts';
import { testImage } from '../support/images.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();
const sql = (query, host = 'db') =>
  `/usr/lib/postgresql/15/bin/psql -Atq postgres://shop:secret@${host}/shop -c "${query}"`;
const states = (id) =>
  podman('ps', '--all', '--format={{.State}}', `--filter=label=dev.berth.session=${id}`)
    .split('\n')
    .map((line) => (/^up|running/i.test(line) && !/paused/i.test(line) ? 'running' : line.toLowerCase()));
const log = (id, service) => berth.api.services.tail.query({ id, service, lines: 100 });

let project;
let first;
let second;
beforeAll(async () => {
  const image = await testImage('django');
  const env = { POSTGRES_USER: 'shop', POSTGRES_PASSWORD: 'secret', POSTGRES_DB: 'shop' };
  project = makeProject({
    'berth.json': {
      image,
      companions: { db: { image: await testImage('postgres'), port: 5432, forward: { 5433: 5432 }, env } },
      migrate: sql('create table if not exists runs (id serial); insert into runs default values'),
      services: {
        count: { command: `echo runs=$(${sql('select count(*) from runs')})` },
        late: { command: 'echo started', waitFor: [7000] },
      },
    },
  });
  [first, second] = await Promise.all([
    berth.open(project),
    berth.open(project, { overrides: { network: 'none' } }),
  ]);
}, 240_000);

test('a companion answers on localhost and by name, with or without a network, before services start', async () => {
  for (const { id } of [first, second]) {
    expect(await berth.api.sandbox.troubles.query({ id })).toEqual([]);
    const hosts = ['db', 'localhost', '127.0.0.1:5433'];
    expect(await berth.sh(id, hosts.map((host) => sql('select 1', host)).join(';'))).toBe('1\n1\n1');
    await expect.poll(() => log(id, 'count')).toContain('runs=1');
    await expect.poll(() => log(id, 'db')).toContain('ready to accept connections');
  }
  const [{ HostConfig, Mounts, EffectiveCaps }] = JSON.parse(
    podman('inspect', `${berth.container(first.id)}-db`),
  );
  expect(HostConfig).toMatchObject({ Privileged: false, SecurityOpt: ['no-new-privileges'] });
  expect(HostConfig.NetworkMode).toMatch(/^container:/);
  expect(Mounts.map(({ Type }) => Type)).toEqual(['volume']);
  expect(EffectiveCaps).not.toContain('CAP_NET_RAW');
});

test('a service waits for its port', async () => {
  const { id } = first;
  await expect.poll(() => log(id, 'late')).toContain('Waiting for port 7000');
  expect(await log(id, 'late')).not.toMatch(/^started/m);
  await berth.sh(id, `node -e "net.createServer(() => process.exit()).listen(7000)"`);
  await expect.poll(() => log(id, 'late')).toMatch(/^started/m);
});

test('it pauses and wakes with the sandbox', async () => {
  const { id } = first;
  await berth.api.sandbox.pause.mutate({ id });
  expect(states(id)).toEqual(FREEZES ? ['paused', 'paused'] : [expect.stringMatching(/^exited/)]);
  await berth.api.sandbox.start.mutate({ id });
  expect(states(id)).toEqual(['running', 'running']);
  expect(await berth.sh(id, sql('select 2'))).toBe('2');
});

test("its data is the session's own, survives a restart, a rebuild and a crash, and is migrated once", async () => {
  const { id } = first;
  const rows = sql('select id from runs');
  await berth.sh(id, sql('insert into runs values (42)'));
  expect(await berth.sh(second.id, rows)).toBe('1');
  await berth.api.sandbox.restart.mutate({ id });
  expect(berth.resources().containers.filter((name) => name.includes(id))).toEqual([]);
  await berth.api.sandbox.start.mutate({ id });
  expect(await berth.sh(id, rows)).toBe('1\n42');

  await berth.restart('SIGKILL');
  await berth.api.sessions.setStatus.mutate({ id, status: 'completed' });
  await berth.api.storage.free.mutate();
  await berth.api.sessions.setStatus.mutate({ id, status: 'active' });
  await berth.api.sessions.edit.mutate({ id, rebuild: true });
  expect((await berth.settled(id)).problem).toBeNull();
  expect(await berth.sh(id, rows)).toBe('1\n42');
});

test('a companion or migration that fails is named, and the sandbox is there to mend it', async () => {
  const broken = {
    image: await testImage('musl'),
    port: 6000,
    command: ['sh', '-c', 'echo no luck; exit 3'],
  };
  const { id } = await berth.open(
    makeProject({ 'berth.json': { companions: { cache: broken }, migrate: 'test -e mended' } }),
  );
  const messages = async () => (await berth.api.sandbox.troubles.query({ id })).map(({ message }) => message);
  expect(await messages()).toEqual(['The companion cache ended with exit code 3.']);
  expect(await log(id, 'cache')).toContain('no luck');

  const settings = { ...(await berth.api.sessions.settings.query({ id })), companions: {} };
  await berth.api.sessions.edit.mutate({ id, settings });
  expect(await messages()).toEqual(['The migrate command ended with exit code 1.']);
  await berth.sh(id, 'touch mended');
  await berth.api.sandbox.migrate.mutate({ id });
  expect(await messages()).toEqual([]);
});
