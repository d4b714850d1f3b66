import { spawn } from 'node:child_process';
import { hash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { CLI, FREEZES, podman, refusal, useBerth } from '../support/berth.ts';
import { request, serve, startRequest } from '../support/http.ts';
import { openWebApp, replyWith, webApp } from '../support/webApp.ts';

const berth = useBerth();
const PANE = { 'sec-fetch-dest': 'iframe', 'sec-fetch-mode': 'navigate', 'sec-fetch-site': 'cross-site' };
const TAB = { ...PANE, 'sec-fetch-dest': 'document', 'sec-fetch-site': 'none' };
let app;
let id;
let web;
let api;

afterEach(() => berth.removeSessions());
beforeEach(async () => {
  app = await openWebApp(berth, webApp(8000, { any: { command: 'node server.js 0.0.0.0', port: 3000 } }));
  [id, web, api] = [app.id, app.url(), app.url(8000)];
});

const echo = async (url, options?) => JSON.parse((await request(url, options)).text);
const state = async () => (await berth.session(id)).state;
const stateOf = async (name) =>
  (await berth.api.services.list.query({ id })).find((each) => each.name === name).state;
const socketTo = (url, route, origin?) => {
  const { host, port } = new URL(url);
  return new WebSocket(`ws://127.0.0.1:${port}${route}`, { origin, headers: { host } });
};

describe('the proxy', () => {
  test('reaches servers on ::1, 127.0.0.1 and 0.0.0.0, with Host and path as they came', async () => {
    for (const port of [5173, 8000, 3000]) {
      const seen = await echo(app.url(port), { path: '/a/../echo?q=%2F&b=[1]' });
      expect(seen).toMatchObject({
        port,
        url: '/a/../echo?q=%2F&b=[1]',
        headers: { host: new URL(app.url(port)).host },
      });
    }
  });

  test('carries large uploads, ranges and large headers', async () => {
    const body = randomBytes(48 * 1024 * 1024);
    const sent = await echo(`${web}/echo`, { method: 'PUT', body, headers: { expect: '100-continue' } });
    expect(sent.hash).toBe(hash('sha256', body));
    expect(await request(`${web}/range`, { headers: { ...PANE, range: 'bytes=2-5' } })).toMatchObject({
      status: 206,
      text: '2345',
    });
    const headers = { 'set-cookie': Array(2).fill('a'.repeat(7000)) };
    expect((await request(web + replyWith({ headers }), { maxHeaderSize: 1e5 })).headers).toMatchObject(
      headers,
    );
  });

  test('changes no byte of what is not shown as a page', async () => {
    const body = '<!doctype html><img src="http://localhost:8000/a.png">';
    expect((await request(web + replyWith({ body }))).text).toBe(body);
    const shown = (await request(web + replyWith({ body }), { headers: PANE })).text;
    expect(shown.replace(/<script data-berth.*<\/script>/s, '|')).toBe(
      `<!doctype html>|<img src="${api}/a.png">`,
    );
  });

  test('keeps redirects to exposed ports in the session, and leaves others', async () => {
    const redirected = async (location) =>
      (await request(web + replyWith({ status: 302, headers: { location } }))).headers.location;
    for (const host of ['localhost', '127.0.0.1', '[::1]', '0.0.0.0'])
      expect(await redirected(`http://${host}:8000/a%2Fb?c=d#e`)).toBe(`${api}/a%2Fb?c=d#e`);
    for (const other of ['http://localhost:9999/a', 'https://example.test/?to=http://localhost:8000', '/a'])
      expect(await redirected(other)).toBe(other);
  });

  test.each([
    ['text/event-stream', ''],
    ['text/html', ''],
    ['text/html', 'gzip'],
    ['text/html', 'br'],
  ])('streams %s %s with its headers first, and closes it upstream on an abort', async (type, encoding) => {
    const call = startRequest(`${web}/stream?type=${type}&encoding=${encoding}`, { headers: PANE }).end();
    const [response] = await once(call, 'response');
    let got = '';
    response.on('data', (chunk) => (got += chunk)).on('error', () => {});
    for (const part of ['<!doctype html>', '<p>one</p>', 'two']) {
      await request(`${web}/push?text=${part}`);
      await expect.poll(() => got.endsWith(part)).toBe(true);
    }
    call.destroy();
    await expect.poll(async () => (await request(`${web}/open`)).text).toBe('0');
  });

  test('closes upstream what is aborted before its answer, and sockets too', async () => {
    const silent = startRequest(`${web}/stream?type=text/html&silent`)
      .on('error', () => {})
      .end();
    const [waiting, open] = [socketTo(web, '/never').on('error', () => {}), socketTo(web, '/', web)];
    expect(String((await once(open, 'message'))[0])).toBe('socket on 5173');
    await expect.poll(async () => (await request(`${web}/open`)).text).toBe('3');
    silent.destroy();
    waiting.terminate();
    open.terminate();
    await expect.poll(async () => (await request(`${web}/open`)).text).toBe('0');
  });

  test('a client that resets its connection hurts nothing', async () => {
    const log = () => readFileSync(path.join(berth.home, 'berth.log'), { encoding: 'utf8', flag: 'a+' });
    const logged = log();
    const socket = socketTo(web, '/').on('error', () => {});
    const [upgraded] = await once(socket, 'upgrade');
    const [streamed] = await once(
      startRequest(`${web}/stream?type=text/html`, { headers: PANE }).end(),
      'response',
    );
    for (const each of [upgraded, streamed]) each.on('error', () => {}).socket.resetAndDestroy();
    await expect.poll(async () => (await request(`${web}/open`)).text).toBe('0');
    expect(log()).toBe(logged);
  });

  test("refuses a foreign Host, and another site's writes and sockets", async () => {
    const status = async (options) => (await request(`${web}/echo`, options)).status;
    expect(await status({ headers: { host: `rebound.test:${new URL(web).port}` } })).toBe(421);
    for (const origin of [
      'http://other.test',
      'null',
      'http://other.localhost:20000',
      new URL(berth.url).origin,
    ]) {
      expect(await status({ method: 'POST', headers: { origin } })).toBe(403);
      expect((await once(socketTo(web, '/', origin), 'error'))[0].message).toContain('403');
    }
    expect(await status({ method: 'POST', headers: { origin: web } })).toBe(200);
    expect(
      await status({ method: 'POST', headers: { origin: 'null', 'sec-fetch-site': 'same-origin' } }),
    ).toBe(200);
    expect(await status({ headers: PANE })).toBe(200);
  });

  test('names a sibling port as a CORS list would, and presents a port as localhost on request', async () => {
    const call = await request(`${api}/echo`, { headers: { origin: web } });
    expect(call.headers['access-control-allow-origin']).toBe(web);

    expect((await request(`${api}/picky`, { headers: PANE })).status).toBe(403);
    const refusing = async () =>
      (await berth.api.preview.ports.query({ id }))
        .filter((each) => each.refusesHost)
        .map(({ port }) => port);
    await expect.poll(refusing).toEqual([8000]);
    expect((await berth.cli(['expose', id, '8000', '--as-localhost'])).stdout).toBe(`${api}\n`);
    expect((await request(`${api}/picky`, { method: 'POST', headers: { origin: api } })).text).toContain(
      'Accepted',
    );
    expect(
      (await request(`${api}/picky`, { method: 'POST', headers: { origin: 'http://localhost:8000' } })).text,
    ).toContain('Another site');
    expect(await refusing()).toEqual([]);
  });

  test('allows only a host that cannot break out of the policy or name this computer', async () => {
    for (const host of ['*', 'a.test; script-src *', 'localhost:8000', '127.1:80', '0x7f.0.0.1', ''])
      expect((await refusal(berth.api.preview.allowHost.mutate({ id, host }))).code).toBe('invalid');
  });
});

describe('services', () => {
  test('a server that dies mid-reply cuts that reply off, and shows its exit code', async () => {
    const [response] = await once(startRequest(`${api}/stream?type=text/plain`).end(), 'response');
    const body = expect(text(response)).rejects.toThrow('aborted');
    await expect(request(`${api}/die`)).rejects.toThrow();
    await body;
    await expect.poll(() => stateOf('api')).toEqual({ kind: 'exited', code: 7 });
    expect(await request(api)).toMatchObject({ status: 502, text: 'Nothing is listening on port 8000.' });
    await berth.api.services.restart.mutate({ id, name: 'api' });
    await expect.poll(async () => (await request(api)).status).toBe(200);
  });

  test('a restart ends every process first, also those that hide or ignore SIGTERM', async () => {
    const settings = await berth.api.sessions.settings.query({ id });
    const command = `echo "found $(cat /proc/*/comm | grep -c '^sleep')"; env -i setsid sleep 999 & (trap '' TERM; exec sleep 999) & wait`;
    await berth.api.sessions.edit.mutate({
      id,
      settings: { ...settings, services: { ...settings.services, stubborn: { command } } },
    });
    const sleepers = () => berth.sh(id, "cat /proc/*/comm | grep -c '^sleep' || true");
    await expect.poll(sleepers).toBe('2');
    await berth.api.services.restart.mutate({ id, name: 'stubborn' });
    const found = async () =>
      (await berth.api.services.tail.query({ id, service: 'stubborn', lines: 50 })).match(/^found \d+/gm);
    await expect.poll(found).toEqual(['found 0', 'found 0']);

    await berth.api.services.stop.mutate({ id, name: 'any' });
    expect(await stateOf('any')).toEqual({ kind: 'stopped' });
    expect((await request(app.url(3000))).status).toBe(502);
    expect(await stateOf('web')).toEqual({ kind: 'running' });
    expect(await refusal(berth.api.services.stop.mutate({ id, name: 'constructor' }))).toMatchObject({
      code: 'not-found',
    });
  });

  test('berth logs prints one source or all, and follows', async () => {
    await expect(request(`${api}/die`)).rejects.toThrow();
    await expect.poll(() => stateOf('api')).toEqual({ kind: 'exited', code: 7 });
    await berth.api.services.stop.mutate({ id, name: 'any' });
    expect((await berth.cli(['logs', id, 'web', '-n', '1'])).stdout).toBe('Listening on 5173\n');
    expect((await berth.cli(['logs', id])).stdout).toMatch(
      /^setup \| .*api \| Ended with exit code 7\..*any \| Stopped/s,
    );
    expect(await berth.cli(['logs', id, 'wbe'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('web, api'),
    });

    const follower = spawn(process.execPath, [CLI, 'logs', id, 'web', '--follow'], { env: berth.env });
    using _ = { [Symbol.dispose]: () => follower.kill() };
    let printed = '';
    follower.stdout.on('data', (chunk) => (printed += chunk));
    await expect.poll(() => printed).toContain('Listening');
    await request(`${web}/broken`);
    await expect
      .poll(() => printed)
      .toBe('$ node server.js ::1\nListening on 5173\nTypeError: the order has no total\n');
  });
});

describe('ports', () => {
  const exchange = async (url, sent) => text(net.connect(Number(new URL(url).port), '127.0.0.1').end(sent));
  const RAW = 'GET /open HTTP/1.0\r\n\r\n';

  test('a new port is listed with its process, and carries plain TCP until it is removed', async () => {
    const script = "require('net').createServer((s) => { s.write('hello '); s.pipe(s); }).listen(5432)";
    await berth.sh(id, `node -e "${script}" >/dev/null 2>&1 &`);
    await berth.untilListening(id, 5432);
    expect(await berth.api.preview.ports.query({ id })).toContainEqual(
      expect.objectContaining({ port: 5432, exposed: null, process: expect.stringContaining('node -e') }),
    );
    const url = (await berth.cli(['expose', id, '5432', '--tcp'])).stdout.trim();
    expect(url).toMatch(/^tcp:\/\/127\.0\.0\.1:\d+$/);
    const payload = randomBytes(2_000_000).toString('hex');
    expect((await exchange(url, payload)) === `hello ${payload}`).toBe(true);
    expect(
      await exchange(url, 'POST / HTTP/1.1\r\nOrigin: http://other.test\r\n\r\n').catch(() => ''),
    ).not.toContain('POST');

    await berth.api.preview.remove.mutate({ id, port: 5432 });
    await expect(exchange(url, '')).rejects.toThrow('ECONNREFUSED');
    expect((await refusal(berth.api.preview.remove.mutate({ id, port: 5173 }))).code).toBe('conflict');
  });

  test.runIf(FREEZES)('only a visit wakes a paused sandbox', async () => {
    podman('pause', berth.container(id));
    await expect.poll(state).toBe('paused');
    const background = [{}, PANE, { ...TAB, 'x-berth-pane': '1' }, { ...TAB, 'sec-purpose': 'prefetch' }];
    for (const headers of background) expect((await request(web, { headers })).status).toBe(503);
    expect((await once(socketTo(web, '/'), 'error'))[0].message).toContain('503');
    await request(`${web}/__berth/viewing`, { method: 'POST' });
    expect(await state()).toBe('paused');
    expect((await request(web, { headers: TAB })).text).toContain('<h1>Orders');
  });

  test('after a restart of Berth the numbers and logs are there, and a TCP client wakes the sandbox', async () => {
    await berth.api.preview.expose.mutate({ id, port: 8000, asLocalhost: true });
    const tcp = await berth.api.preview.expose.mutate({ id, port: 3000, kind: 'tcp' });
    const before = (await berth.session(id)).ports;
    await berth.restart();
    expect(await berth.session(id)).toMatchObject({ state: 'stopped', ports: before });
    expect((await request(web)).text).toContain('The sandbox is stopped');
    expect(await berth.api.services.tail.query({ id, service: 'web', lines: 9 })).toContain(
      'Listening on 5173',
    );
    expect(await exchange(tcp, RAW)).toMatch(/^HTTP\/1.1 200/);
    await berth.untilListening(id, 8000);
    expect((await echo(`${api}/echo`)).headers.host).toBe('localhost:8000');
  });

  test('a configured port that cannot be mapped fails the sandbox and says why', async () => {
    await berth.stop();
    const hostPort = Number(new URL(web).port);
    using _ = await serve((_request, response) => response.end(), hostPort);
    await berth.start();
    await refusal(berth.api.sandbox.start.mutate({ id }));
    expect(await berth.session(id)).toMatchObject({
      state: 'failed',
      problem: {
        message: `Port 5173 cannot be mapped to ${hostPort} on this computer: another program is using it.`,
      },
    });
    await berth.api.preview.remap.mutate({ id });
    await berth.api.sandbox.start.mutate({ id });
    web = await berth.api.preview.url.query({ id, port: 5173 });
    expect(await berth.api.preview.url.query({ id, port: 8000 })).toBe(api);
    await expect.poll(async () => (await request(web)).status).toBe(200);
  });

  test('mode none exposes nothing', async () => {
    await berth.api.sandbox.setNetwork.mutate({ id, mode: 'none' });
    expect((await berth.session(id)).ports).toEqual([]);
    await expect(request(web)).rejects.toThrow('ECONNREFUSED');
    expect((await refusal(berth.api.preview.expose.mutate({ id, port: 5173 }))).code).toBe('conflict');
  });
});
