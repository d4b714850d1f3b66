import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { podman, useBerth } from '../support/berth.ts';
import { request } from '../support/http.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();

const SERVER = `require('http').createServer((request, response) => {
  response.write(request.method + ' ' + request.url + ' ');
  request.pipe(response);
}).listen(3000);
require('net').createServer({ allowHalfOpen: true }, (socket) => {
  socket.write('first, ');
  socket.resume().on('end', () => socket.end('and last'));
}).listen(3001)`;

let id;
let ports;
let socketFile;
afterEach(() => berth.removeSessions());
beforeEach(async () => {
  const services = { web: { command: 'node server.js', port: 3000 } };
  ({ id, ports } = await berth.open(makeProject({ 'berth.json': { services }, 'server.js': SERVER })));
  const [{ Mounts }] = JSON.parse(podman('inspect', berth.container(id)));
  socketFile = path.join(Mounts.find(({ Destination }) => Destination === '/.berth/hatch').Source, 'socket');
});

test("the sandbox cannot replace the host's socket, and gets nothing from it unasked", async () => {
  expect((await berth.run(id, 'ln -sf /elsewhere /.berth/hatch/socket')).stderr).toContain('Read-only');
  const knock = `node -e "net.connect('/.berth/hatch/socket').on('error', () => {}).on('close', () => console.log('closed')).on('data', console.log).write('0'.repeat(64))"`;
  expect(await berth.sh(id, knock)).toBe('closed');
});

describe.each([
  ["the host's socket", true],
  ["Podman's exec stream", false],
])('through %s', (_, open) => {
  beforeEach(async () => {
    if (!open) {
      rmSync(socketFile);
      await berth.run(id, 'pkill -x node; pkill -x berth-guest');
    }
    await berth.untilListening(id, 3001);
  });

  test('a request whose body is there before its connection to the app arrives whole', async () => {
    await expect.poll(async () => (await request(ports[0].url)).text).toBe('GET / ');
    for (const body of ['{"a":1}', 'é'.repeat(2000), [...Array(1_000_000).keys()].join()]) {
      const { text } = await request(`${ports[0].url}/boats`, { method: 'POST', body });
      expect(text === `POST /boats ${body}`).toBe(true);
    }
  });

  test('a server may speak first, and answer after the client has ended', async () => {
    const { port } = new URL(await berth.api.preview.expose.mutate({ id, port: 3001, kind: 'tcp' }));
    const socket = net.connect({ host: '127.0.0.1', port, allowHalfOpen: true });
    await once(socket, 'readable');
    // Beside the listener: the held stream, and this connection.
    const sockets = readFileSync('/proc/net/unix') + (await berth.sh(id, 'cat /proc/net/unix'));
    expect(sockets.split(socketFile).length - 1 > 2).toBe(open);
    expect(await text(socket.end())).toBe('first, and last');
  });
});

test('deleting the session removes its socket', async () => {
  await berth.api.sessions.remove.mutate({ id, force: true });
  expect(existsSync(path.dirname(socketFile))).toBe(false);
});
