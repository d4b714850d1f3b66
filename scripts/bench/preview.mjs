import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';
import { devNull } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { condaPackage } from '../support/tools.mjs';
import { get, IMAGE, medians, report, run, time, until } from './harness.mjs';

const APP = `const [small, large] = [Buffer.alloc(4096, 'x'), Buffer.alloc(64 * 2 ** 20, 'x')];
require('http').createServer((request, response) => response.end(request.url.endsWith('large') ? large : small)).listen(8000);`;

const LOAD_MS = 2000;
const CONNECTIONS = 6;

/** Node's HTTP client would take as much of the processor as the proxy that is measured. */
async function requestsPerSecond(url) {
  const { host, port, pathname } = new URL(url);
  const request = `GET ${pathname} HTTP/1.1\r\nhost: ${host}\r\nconnection: keep-alive\r\n\r\n`;
  let count = 0;
  const end = performance.now() + LOAD_MS;
  /** Asks until the time is up, or the server wants a new connection. */
  const connection = () =>
    new Promise((resolve, reject) => {
      let reply = '';
      const socket = net.connect({ host: '127.0.0.1', port, noDelay: true }).setEncoding('latin1');
      socket.on('error', reject).on('end', () => reject(new Error(`${url} closed the connection.`)));
      socket.on('data', (text) => {
        reply += text;
        if (!reply.startsWith('HTTP/1.1 200')) reject(new Error(`${url} answered ${reply}`));
        if (reply.length < reply.indexOf('\r\n\r\n') + 4 + 4096) return;
        const closes = /^connection: close/im.test(reply);
        [reply, count] = ['', count + 1];
        if (!closes && performance.now() < end) socket.write(request);
        else resolve(socket.destroy());
      });
      socket.write(request);
    });
  const client = async () => {
    while (performance.now() < end) await connection();
  };
  const ms = await time(() => Promise.all(Array.from({ length: CONNECTIONS }, client)));
  return (count / ms) * 1000;
}

/** By curl's own clock. */
async function megabytesPerSecond(url) {
  const { host, port, pathname } = new URL(url);
  const args = [
    '--silent',
    '--noproxy',
    '*',
    '--output',
    devNull,
    '--header',
    `host: ${host}`,
    '--write-out',
    '%{size_download} %{time_total}',
  ];
  const [size, seconds] = (await run('curl', [...args, `http://127.0.0.1:${port}${pathname}large`])).split(
    ' ',
  );
  if (Number(size) !== 64 * 2 ** 20) throw new Error(`${url} sent ${size} bytes.`);
  return 64 / seconds;
}

async function startCodeServer(bench) {
  const bin = path.join(condaPackage('code-server', 'code-server'), 'bin');
  const env = {
    ...process.env,
    PATH: `${bin}:${process.env.PATH}`,
    HOME: bench.folder,
    NODE_NO_WARNINGS: '1',
  };
  const args = ['--auth=none', '--bind-addr=127.0.0.1:0', '--disable-telemetry', '--disable-update-check'];
  const server = spawn(path.join(bin, 'code-server'), args, {
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  bench.defer(() => void process.kill(-server.pid));
  for await (const line of createInterface({ input: server.stdout })) {
    const origin = /listening on (http:\/\/[\d.:]+)/.exec(line)?.[1];
    if (origin) return origin;
  }
  throw new Error('code-server did not start.');
}

export async function preview(bench) {
  const project = await bench.project([
    ['app.cjs', APP],
    ['berth.json', { services: { web: { command: 'node app.cjs', port: 8000 } } }],
  ]);
  const { id, ports } = await bench.open(project);
  const ours = `${ports[0].url}/`;
  const bare = await bench.publish(8000, IMAGE, 'node', '-e', APP);
  const theirs = `${await startCodeServer(bench)}/proxy/${new URL(bare.url).port}/`;
  await until(() => get(ours));

  const [rate, peerRate] = await medians(
    5,
    () => requestsPerSecond(ours),
    () => requestsPerSecond(theirs),
  );
  report('Preview, 4 KB replies on six connections', rate, '/s', {
    peer: peerRate,
    beside: 'code-server',
    atLeast: 5,
  });
  const [speed, peerSpeed] = await medians(
    31,
    () => megabytesPerSecond(ours),
    () => megabytesPerSecond(theirs),
  );
  report('Preview, one 64 MB reply', speed, 'MB/s', { peer: peerSpeed, beside: 'code-server', atLeast: 1 });

  const socketPath = path.join(bench.folder, 'podman.sock');
  bench.adopt(
    spawn('podman', ['system', 'service', '--time=0', `unix://${socketPath}`], { stdio: 'ignore' }),
    (service) => void service.kill(),
  );
  const control = async (action) => {
    const [response] = await once(
      http
        .request({ socketPath, method: 'POST', path: `/v4.0.0/libpod/containers/${bare.name}/${action}` })
        .end(),
      'response',
    );
    if (response.resume().statusCode !== 204) throw new Error(`${action} answered ${response.statusCode}.`);
  };
  await until(() =>
    control('pause')
      .then(() => control('unpause'))
      .then(() => true),
  );
  const visit = { headers: { 'sec-fetch-mode': 'navigate', 'sec-fetch-dest': 'document' }, agent: false };
  const [wake, unpause] = await medians(
    15,
    () => bench.api.sandbox.pause.mutate({ id }).then(() => time(() => get(ours, visit))),
    () => control('pause').then(() => time(() => control('unpause'))),
  );
  report("Wake from frozen to the preview's reply", wake, 'ms', {
    peer: unpause,
    beside: 'a bare unpause',
    atMost: 5,
  });
}
