import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { dialContainer } from '../../src-main/backends/podman/dial.ts';
import { BASE_IMAGE } from '../../src-main/backends/podman/engine/baseImage.ts';
import {
  controlContainer,
  createContainer,
  removeContainer,
} from '../../src-main/backends/podman/engine/containers.ts';
import { Engine } from '../../src-main/backends/podman/engine/engine.ts';
import { labelsFor } from '../../src-main/backends/podman/engine/labels.ts';
import { deleteVolume } from '../../src-main/backends/podman/engine/volumes.ts';
import {
  GuestSocket,
  guestSocketMounts,
  removeGuestSocket,
} from '../../src-main/backends/podman/guestSocket.ts';
import {
  IDLE_COMMAND,
  makeRuntimeVolume,
  runtimeMounts,
  runtimeVolumeName,
  writeKit,
} from '../../src-main/backends/podman/runtime.ts';
import { accessThrough, Handle } from '../../src-main/sandbox/handle.ts';
import { Link } from '../../src-main/sandbox/link.ts';
import { openHome } from '../../src-main/store/home.ts';
import { tempFolder } from '../support/project.ts';

// The source does not lie beside the guest's bundle, as the built program does.
vi.mock('../../src-main/common/installation.ts', () => ({
  distFile: (name) => path.resolve(import.meta.dirname, '../../dist', name),
  resourceFile: (name) => path.resolve(import.meta.dirname, '../../resources', name),
}));

const stack = new AsyncDisposableStack();
let podman;
let volume;
beforeAll(async () => {
  vi.stubEnv('BERTH_HOME', tempFolder('data'));
  podman = await stack.use(new Engine(openHome())).connect();
  volume = runtimeVolumeName(podman.home);
  stack.defer(() => deleteVolume(podman, volume));
  await makeRuntimeVolume(podman, volume, BASE_IMAGE);
});
afterAll(() => stack.disposeAsync());

describe.each([
  ["the host's socket", true],
  ["Podman's exec stream", false],
])('through %s', (_, direct) => {
  let handle;
  let holds = 0;
  beforeAll(async () => {
    const id = direct ? 'direct' : 'exec';
    const name = `berth-${podman.home.id}-${id}`;
    const mounts = [
      ...runtimeMounts(volume, await writeKit(tempFolder('kit'))),
      ...(await guestSocketMounts(podman, id)),
      { kind: 'folder', source: tempFolder(), target: '/workspace' },
    ];
    stack.defer(() => removeGuestSocket(podman.home, id));
    const labels = labelsFor(podman.home, 'temporary');
    await createContainer(podman, {
      name,
      image: BASE_IMAGE,
      command: IDLE_COMMAND,
      labels,
      mounts,
      network: null,
    });
    stack.defer(() => removeContainer(podman, name));
    await controlContainer(podman, name, 'start');
    const socket = direct
      ? stack.adopt(await GuestSocket.open(podman, id), (each) => each.close())
      : undefined;
    const link = stack.adopt(await Link.open(dialContainer(podman, name, socket)), (each) => each.close());
    const hold = () => {
      holds++;
      return { [Symbol.dispose]: () => holds-- };
    };
    handle = new Handle({ ...accessThrough(link, () => ({})), hold });
  });

  const sh = async (script) =>
    (await handle.capture({ argv: ['sh', '-c', script] })).stdout.toString().trim();

  async function listen(onConnection, port = 0) {
    const ending = new AbortController();
    onTestFinished(() => ending.abort());
    return { ...(await handle.listen({ address: '127.0.0.2', port }, onConnection, ending.signal)), ending };
  }

  test('a spawned process has streams and an exit code, and is no hold', async () => {
    const child = handle.spawn({ argv: ['sh', '-c', 'echo first; cat; echo oops >&2; exit 3'] });
    await once(child.stdout, 'readable');
    expect(holds).toBe(0);
    const input = [...Array(500_000).keys()].join();
    child.stdin.end(input);
    const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), child.exited]);
    expect([stdout === `first\n${input}`, stderr, code]).toEqual([true, 'oops\n', 3]);
  });

  test('killing it ends its children too, also while nobody reads its output', async () => {
    const child = handle.spawn({ argv: ['sh', '-c', 'sleep 4321 & yes'] });
    await expect.poll(() => child.stdout.writableNeedDrain).toBe(true);
    child.kill();
    await expect(child.exited).rejects.toMatchObject({ name: 'AbortError' });
    await expect.poll(() => sh('pgrep -x yes; pgrep -fx "sleep 4321"')).toBe('');
  });

  test('an HTTP server on the host serves connections that start inside, large and many at once', async () => {
    const server = http.createServer(async (request, response) => response.end(await text(request)));
    const { port } = await listen((connection) => server.emit('connection', connection));
    expect(holds).toBe(0);
    const post = `curl -s --data-binary @/tmp/body 127.0.0.2:${port} | cmp - /tmp/body && echo same`;
    expect(await sh(`seq 600000 > /tmp/body; for n in $(seq 8); do (${post}) & done; wait`)).toBe(
      Array(8).fill('same').join('\n'),
    );
  });

  test('the host may speak first, and answer after the client has ended', async () => {
    const { port } = await listen(async (connection) => {
      connection.write('first, ');
      let heard = '';
      await once(
        connection.on('data', (chunk) => (heard += chunk)),
        'end',
      );
      connection.end(`then ${heard}`);
    });
    const client = `const s = net.connect({ host: '127.0.0.2', port: ${port}, allowHalfOpen: true }); s.once('data', () => s.end('mine')).pipe(process.stdout)`;
    expect((await handle.capture({ argv: ['node', '-e', client] })).stdout.toString()).toBe(
      'first, then mine',
    );
  });

  test('a port that is taken is refused, and ending a listener frees it and cuts its connections', async () => {
    const arrived = Promise.withResolvers();
    const { port, ending } = await listen(arrived.resolve);
    await expect(listen(() => {}, port)).rejects.toThrow(`cannot listen on 127.0.0.2:${port}`);
    const client = sh(`curl -s 127.0.0.2:${port} || echo cut`);
    await arrived.promise;
    ending.abort();
    expect(await client).toBe('cut');
    await vi.waitFor(() => listen(() => {}, port), { timeout: 60_000 });
  });
});
