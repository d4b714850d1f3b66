import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { companionCreation } from '../../src-main/backends/podman/engine/companions.ts';
import {
  containerStats,
  controlContainer,
  createContainer,
  inspectContainer,
  removeContainer,
  stopContainer,
} from '../../src-main/backends/podman/engine/containers.ts';
import { Engine } from '../../src-main/backends/podman/engine/engine.ts';
import { imageId } from '../../src-main/backends/podman/engine/images.ts';
import { labelsFor } from '../../src-main/backends/podman/engine/labels.ts';
import { createExactly, initContainer } from '../../src-main/backends/podman/engine/libpod.ts';
import { confined, dockerOptions } from '../../src-main/backends/podman/engine/spec.ts';
import { limitsFor } from '../../src-main/backends/podman/limits.ts';
import { removeEverything } from '../../src-main/backends/podman/reconcile.ts';
import { Berth, FREEZES, podman } from '../support/berth.ts';
import { makeProject, tempFolder } from '../support/project.ts';

const IMAGE = 'localhost/berth-base';

// A Podman service with a secret in its environment, and a relay in front of it that a test can hold up or cut.
const folder = tempFolder();
const [servicePath, relayPath] = ['service', 'relay'].map((name) => path.join(folder, name));
const relay = {
  eventStreams: new Set<net.Socket>(),
  refusesEvents: false,
  held: Promise.resolve(),
  waiting: 0,
};
const server = net.createServer({ allowHalfOpen: true }, async (client) => {
  client.on('error', () => {});
  relay.waiting++;
  await relay.held;
  const upstream = net
    .connect({ path: servicePath, allowHalfOpen: true })
    .on('error', () => client.destroy());
  client.on('close', () => upstream.destroy());
  client.on('data', (chunk) => {
    if (!/^GET \S*\/events/.test(chunk.toString('latin1', 0, 40))) return;
    if (relay.refusesEvents) client.destroy();
    else relay.eventStreams.add(client);
  });
  client.pipe(upstream).pipe(client);
});
let service;

beforeAll(async () => {
  service = spawn('podman', ['system', 'service', '--time=0', `unix://${servicePath}`], {
    env: { ...process.env, http_proxy: 'http://user:hunter2@127.0.0.1:9' },
    stdio: 'ignore',
  });
  await vi.waitFor(() => once(net.connect(servicePath).end(), 'connect'), { timeout: 60_000 });
  await once(server.listen(relayPath), 'listening');
});
afterAll(() => {
  server.close();
  service.kill();
});

async function connect(socket) {
  const data = tempFolder('data');
  const engine = new Engine({ data, named: data, id: path.basename(path.dirname(data)), runtime: folder });
  vi.stubEnv('CONTAINER_HOST', `unix://${socket}`);
  const connection = engine.connect();
  vi.unstubAllEnvs();
  return { engine, connection };
}

describe('a container', () => {
  let engine;
  let connected;
  let spec;
  beforeAll(async () => {
    const opened = await connect(servicePath);
    [engine, connected] = [opened.engine, await opened.connection];
    const source = tempFolder('a, b');
    mkdirSync(path.join(source, 'hidden/secret'), { recursive: true });
    spec = {
      image: await imageId(connected, IMAGE),
      command: ['sleep', 'infinity'],
      labels: labelsFor(connected.home, 'temporary'),
      network: null,
      hosts: ['db'],
      limits: limitsFor(connected.facts, 1),
      mounts: [
        { kind: 'folder', source, target: '/workspace' },
        { kind: 'folder', source, target: '/locked', readOnly: true },
        { kind: 'cover', target: '/workspace/hidden' },
      ],
    };
  });
  afterAll(async () => {
    await removeEverything(connected);
    await engine[Symbol.asyncDispose]();
  });

  const named = (suffix) => `berth-test-${process.pid}-${Date.now()}-${suffix}`;
  const APIS = {
    compatible: (creation) => connected.docker.createContainer(dockerOptions(creation)),
    libpod: (creation) => createExactly(connected.endpoint, creation, connected.facts),
  };
  const INSIDE = `grep -E '^(Cap|NoNewPrivs|Seccomp:|Uid)' /proc/1/status; cat /proc/1/comm /proc/1/oom_score_adj; ls /sys/class/net
    echo hidden: $(ls -A /workspace/hidden 2>&1).; getent hosts db | grep -c ^127.0.0.1; tr '\\0' '\\n' < /proc/1/environ | grep -v ^HOSTNAME | sort
    awk '$2 !~ "^/etc/" { split($4, flags, ",(size|mode|uid|lowerdir)="); print $2, flags[1] }' /proc/mounts | sort; grep Umask /proc/1/status`;
  const SETTINGS =
    'Privileged CapAdd CapDrop SecurityOpt Memory MemorySwap PidsLimit ShmSize Init PidMode IpcMode UTSMode UsernsMode CgroupMode NetworkMode Devices PortBindings';

  /** What Podman says of it and what it sees, when made through each API. */
  async function throughBoth(describe) {
    const results = [];
    for (const [api, create] of Object.entries(APIS)) {
      // Where crun cannot run, only libpod can ask for runc.
      if (api === 'compatible' && connected.facts.ociRuntime) continue;
      const name = named(api);
      await create(describe(name));
      await controlContainer(connected, name, 'start');
      const [{ HostConfig, Config, EffectiveCaps }] = JSON.parse(podman('inspect', name));
      results.push({
        ...Object.fromEntries(SETTINGS.split(' ').map((key) => [key, HostConfig[key]])),
        EffectiveCaps,
        logs: [HostConfig.LogConfig.Type, HostConfig.LogConfig.Size],
        stopTimeout: Config.StopTimeout,
        healthInterval: Config.Healthcheck?.Interval ?? 0,
        systemd: Boolean(Config.SystemdMode),
        inside: podman('exec', name, 'sh', '-c', INSIDE),
      });
      await removeContainer(connected, name);
    }
    expect(results[0]).toEqual(results.at(-1));
    const [found] = results;
    expect(found).toMatchObject({
      Privileged: false,
      Init: true,
      ShmSize: 2 ** 30,
      stopTimeout: 0,
      healthInterval: 0,
      systemd: false,
    });
    if (spec.limits.memoryBytes) expect(found).toMatchObject({ Memory: 2 ** 30, PidsLimit: 4096 });
    for (const line of [
      /NoNewPrivs:\s+1/,
      /Seccomp:\s+2/,
      /Umask:\s+0022/,
      /CapBnd:\s+0+(4eb)?$/m,
      /^podman-init\n500\nlo\nhidden/m,
    ])
      expect(found.inside).toMatch(line);
    expect(found.inside).not.toContain('hunter2');
    expect(found.inside).toMatch(/^\/sys\/fs\/cgroup(\/pids)? ro/m);
    return found;
  }

  test('is confined alike through either API', async () => {
    const { inside } = await throughBoth((name) => confined({ ...spec, name }, connected.facts));
    for (const line of [
      /^\/workspace rw,nosuid,nodev/m,
      /^\/locked ro,nosuid,nodev/m,
      /^\/workspace\/hidden ro/m,
      /^hidden: \.\n1$/m,
    ])
      expect(inside).toMatch(line);
  });

  test('that is a companion is too, and gets its variables as they are', async () => {
    const beside = named('sandbox');
    await createContainer(connected, { ...spec, name: beside });
    await controlContainer(connected, beside, 'start');
    const companion = { ...spec, hosts: undefined, mounts: [], beside, env: { ODD: 'a=b, "c"', EMPTY: '' } };
    const { inside, logs } = await throughBoth((name) =>
      companionCreation({ ...companion, name }, connected.facts),
    );
    expect(inside.split('\n')).toEqual(expect.arrayContaining(['ODD=a=b, "c"', 'EMPTY=']));
    expect(logs).toEqual(['k8s-file', '67.11MB']);
  });

  test('is live from its init until it stops, and is measured while it runs', async () => {
    const name = named('states');
    const live = async () => (await inspectContainer(connected, name)).live;
    await createContainer(connected, { ...spec, name });
    expect(await live()).toBe(false);
    await initContainer(connected.endpoint, name);
    expect(await live()).toBe(true);
    for (const _ of ['once', 'again']) await controlContainer(connected, name, 'start');
    if (FREEZES) expect((await containerStats(connected, name)).memoryBytes).toBeGreaterThan(0);
    for (const _ of ['once', 'again']) await stopContainer(connected, name);
    expect(await live()).toBe(false);
  });

  test('is not made with a folder or an image that is missing', async () => {
    const source = path.join(folder, 'missing');
    const mounts = [{ kind: 'folder', source, target: '/workspace' }];
    await expect(createContainer(connected, { ...spec, name: named('missing'), mounts })).rejects.toThrow(
      'no such file',
    );
    expect(existsSync(source)).toBe(false);
    expect(await imageId(connected, 'f'.repeat(64))).toBeNull();
  });
});

test('a slow engine is waited for, and quitting does not wait for it', async () => {
  const { promise, resolve: release } = Promise.withResolvers<void>();
  Object.assign(relay, { held: promise, waiting: 0 });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const [patient, quitting] = [await connect(relayPath), await connect(relayPath)];
  await using _ = patient.engine;
  try {
    await vi.waitFor(() => expect(relay.waiting).toBe(2), { timeout: 30_000 });
    await vi.advanceTimersByTimeAsync(60_000);
  } finally {
    vi.useRealTimers();
  }
  const cancelled = expect(quitting.connection).rejects.toThrow('aborted');
  await quitting.engine[Symbol.asyncDispose]();
  await cancelled;
  release();
  expect((await patient.connection).facts.version).toMatch(/^\d+\./);
});

describe('a session', () => {
  const berth = new Berth({ env: { CONTAINER_HOST: `unix://${relayPath}` } });
  let id;
  beforeAll(async () => {
    relay.held = Promise.resolve();
    relay.eventStreams.clear();
    await berth.start();
    ({ id } = await berth.open(makeProject({ 'berth.json': {} }), { overrides: { network: 'none' } }));
  });
  afterAll(() => berth[Symbol.asyncDispose]());
  const state = async () => (await berth.session(id)).state;

  test.runIf(FREEZES)(
    'learns what happened while the event stream was down, and follows it again',
    async () => {
      await expect.poll(() => relay.eventStreams.size).toBeGreaterThan(0);
      onTestFinished(() => void (relay.refusesEvents = false));
      relay.refusesEvents = true;
      for (const stream of relay.eventStreams) stream.destroy();
      podman('pause', berth.container(id));
      relay.refusesEvents = false;
      await expect.poll(state).toBe('paused');
      await berth.settled(id);
      podman('unpause', berth.container(id));
      await expect.poll(state).toBe('ready');
    },
  );

  test("starts, with what was installed, when its container's limits are above the host's", async () => {
    await berth.sh(id, 'echo kept > /var/tmp/installed');
    await berth.api.sandbox.stop.mutate({ id });
    // The same container, but for a limit that no kernel grants. The session's labels come with the image.
    const name = berth.container(id);
    const image = podman('commit', '--quiet', name);
    podman('rm', name);
    podman('create', `--name=${name}`, '--network=none', `--ulimit=nofile=${2 ** 32}:${2 ** 32}`, image);
    await berth.api.sandbox.start.mutate({ id });
    expect(await berth.settled(id)).toMatchObject({ state: 'ready', problem: null });
    expect(await berth.sh(id, 'cat /var/tmp/installed')).toBe('kept');
  });
});
