import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { beforeAll, expect } from 'vitest';
import { WebSocket } from 'ws';
import { expectAccessible } from '../support/axe.ts';
import { refusal, useBerth } from '../support/berth.ts';
import { browser, button, openWorkbench, screenshot, WAIT_MS } from '../support/browser.ts';
import { NO_MODEL, turn, useModel } from '../support/chat.ts';
import { request, serve } from '../support/http.ts';
import { call, say } from '../support/model.ts';
import { makeProject } from '../support/project.ts';
import { scenario } from '../support/scenario.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);

// Its CORS list names only the frontend on localhost, and it tells what it was sent.
const API = `require('http').createServer((request, response) => {
  if (request.headers.origin === 'http://localhost:5173') response.setHeader('access-control-allow-origin', request.headers.origin);
  response.end(request.url === '/seen' ? JSON.stringify(request.headers) : 'From port ' + process.env.PORT);
}).listen(process.env.PORT)`;

const MAIN = `import { createRoot } from 'react-dom/client';
import { App } from './App.jsx';
createRoot(document.getElementById('root')).render(<App />);
fetch('http://localhost:3000/').then((reply) => reply.text()).then((text) => document.body.append(text));`;

let session;
let link;
beforeAll(async () => {
  const services = {
    web: { command: 'npm run dev', port: 5173, frontend: true },
    api: { command: 'node server/api.cjs', port: 3000 },
    admin: {
      command:
        "node -e \"http.createServer((_, r) => r.end('Admin area')).listen(7000); http.createServer((_, r) => r.end('PRIVATE')).listen(9229)\"",
      port: 7000,
      frontend: true,
    },
  };
  const files = {
    'berth.json': { setup: 'npm ci', services, ports: [9229] },
    'server/api.cjs': API,
    'server/keys.ts': 'export const key = "PRIVATE"',
    'notes.md': 'PRIVATE',
    Secretfile: 'PRIVATE',
    'public/words.json': '"public words"',
    'src/main.jsx': MAIN,
  };
  session = await berth.open(makeProject(files, { fixture: 'vite-react' }), { name: 'Harbour board' });
  await Promise.all([5173, 3000, 7000].map((port) => berth.untilListening(session.id, port)));
});

async function visit(url = link) {
  const context = await (await browser()).newContext({
    viewport: { width: 375, height: 667 },
    hasTouch: true,
    isMobile: true,
  });
  context.setDefaultTimeout(WAIT_MS);
  const page = await context.newPage();
  await page.goto(url);
  return {
    page,
    app: page.frameLocator('iframe[title="App"]'),
    [Symbol.asyncDispose]: () => screenshot(page, 'last').finally(() => context.close()),
  };
}

/** Requests as a visitor who has opened the link. */
async function holder(url = link) {
  const cookie = (await request(url)).headers['set-cookie'][0].split(';')[0];
  const get = (path, headers = {}) =>
    request(url, { path, headers: { cookie, ...headers } }).catch(() => ({ status: 0, text: '' }));
  return Object.assign(get, { cookie });
}

const isListening = (port) =>
  new RegExp(`:${Number(port).toString(16).toUpperCase().padStart(4, '0')} 0+:0000 0A`).test(
    readFileSync('/proc/net/tcp', 'utf8'),
  );

scenario('a session is shared, visited, woken, revoked and shared again through a tunnel', (step) => {
  step('a visitor on a phone gets the app with its API, hot reload and a frontend switcher', async () => {
    await using owner = await openWorkbench(berth, { session });
    await button(owner, 'Share preview').click();
    await owner.getByRole('combobox', { name: 'Network address' }).click();
    await owner.getByRole('option', { name: /^127\.0\.0\.1/ }).click();
    await owner.getByText('Only this computer can reach it.').waitFor();
    await button(owner, 'Create share link').click();
    await owner.getByText('Not opened yet').waitFor();
    link = await owner.getByLabel('Share link').inputValue();
    await screenshot(owner, 'share');
    await expectAccessible(owner);

    await using visitor = await visit();
    const { page, app } = visitor;
    await app.getByText('From port 3000').waitFor();
    await app.getByText('Count is 0').click();
    await owner.getByText(/^Last opened/).waitFor();
    await berth.sh(session.id, 'sed -i s/Hello/Ahoy/ src/App.jsx');
    await app.getByText('Ahoy Vite').waitFor();
    await app.getByText('Count is 1').waitFor();
    await screenshot(page, 'visitor');
    await expectAccessible(page);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);

    const secret = link.split('/').at(-1);
    const known = await app
      .locator('body')
      .evaluate(async () =>
        [
          top.location.href,
          top.document.referrer,
          document.cookie,
          await (await fetch('http://localhost:3000/seen')).text(),
        ].join(),
      );
    expect(known).toContain('"host":"localhost:3000"');
    expect(known).not.toMatch(new RegExp(`${secret}|berth-share`));

    await button(page, 'admin').click();
    await app.getByText('Admin area').waitFor();
  });

  step("a visitor cannot reach the workspace's files, other ports or the API", async () => {
    const get = await holder();
    const { url } = session.ports.find(({ port }) => port === 5173);
    const files = [
      '/notes.md',
      '/Secretfile',
      '/server/keys.ts',
      '/server/keys',
      '/server/keys.js',
      '/@fs/workspace/notes.md',
      '/notes.md?import&raw',
      '/n%6Ftes.md',
    ];
    for (const path of files) {
      // The owner's own preview shows that the dev server would hand it out.
      if (!path.endsWith('.js')) expect((await request(url, { path })).text, path).toContain('PRIVATE');
      expect((await get(path)).text, path).not.toContain('PRIVATE');
    }
    expect((await get('/words.json')).text).toBe('"public words"');
    expect((await get('/__share/port/9229/')).status).toBe(404);
    expect((await get('/__share/port/3000/')).text).toBe('From port 3000');
    expect(
      (
        await get(`/api/file?id=${session.id}&path=notes.md`, {
          authorization: `Bearer ${berth.address.token}`,
        })
      ).text,
    ).not.toContain('PRIVATE');
    expect((await get('/src/main.jsx', { 'service-worker': 'script' })).status).toBe(403);
    expect((await get('/', { host: 'rebound.example' })).status).toBe(404);
    for (const path of ['/', '/__share/', '/words.json'])
      expect((await request(link, { path })).status).toBe(404);

    const { origin } = new URL(link);
    // A server that takes no WebSocket answers as to a plain request, which must not get past the guard.
    for (const path of ['/notes.md', '/__share/port/3000/seen']) {
      const socket = new WebSocket(origin.replace('http', 'ws') + path, {
        origin,
        headers: { cookie: get.cookie },
      });
      expect((await once(socket, 'error'))[0].message).toBe('socket hang up');
    }
  });

  step('the link survives a restart; a visit wakes the sandbox, or says why not', async () => {
    await berth.restart();
    expect((await berth.cli(['share', session.id])).stdout).toBe(`${link}\n`);
    const other = await berth.open(makeProject());
    await berth.api.settings.update.mutate({ sandboxLimit: 1 });
    await using visitor = await visit();
    const { page, app } = visitor;
    await page.getByText('The preview is busy').waitFor();
    await berth.api.sessions.remove.mutate({ id: other.id });
    await Promise.all([page.getByText('Starting preview').waitFor(), button(page, 'Try again').click()]);
    await app.getByText('Ahoy Vite').waitFor();

    await berth.api.settings.update.mutate({ turnedAwaySeconds: 0 });
    await expect.poll(() => berth.api.awake.heldBy.query({ id: session.id })).toEqual(['viewer']);
    await berth.api.settings.update.mutate(berth.settings);

    model.play(
      call('publish', { title: 'Notes', kind: 'report', content: '# What **changed**' }),
      say('Done.'),
    );
    await turn(berth, session.id);
    await berth.api.sessions.setStatus.mutate({ id: session.id, status: 'completed' });
    await button(page, 'Artifacts').click();
    await page.getByRole('heading', { name: 'What changed' }).waitFor();
    await button(page, 'App').click();
    await page.getByText('This work is finished').waitFor();
    expect((await refusal(berth.api.share.create.mutate({ id: session.id }))).message).toContain(
      'Only todo and active',
    );
    await berth.api.sessions.setStatus.mutate({ id: session.id, status: 'active' });
    await app.getByText('Ahoy Vite').waitFor();

    const { origin } = new URL(link);
    const headers = { cookie: (await holder()).cookie };
    const token = /wsToken = "([^"]+)"/.exec(
      (await request(session.ports.find(({ port }) => port === 5173).url, { path: '/@vite/client' })).text,
    )[1];
    const socket = new WebSocket(`${origin.replace('http', 'ws')}/?token=${token}`, 'vite-hmr', {
      origin,
      headers,
    });
    await once(socket, 'message');
    const [, revoked] = await Promise.all([
      once(socket, 'close'),
      berth.cli(['share', session.id, '--revoke']),
    ]);
    expect(revoked).toMatchObject({ code: 0, stderr: '' });
    await page.getByText('This link is not available').waitFor();
    expect(await page.locator('iframe').count()).toBe(0);
    expect(isListening(new URL(link).port)).toBe(false);
  });

  step(
    "through a tunnel's one address each link leads to its own session, and guessing is cut off",
    async () => {
      const free = await serve(() => {});
      free[Symbol.dispose]();
      await berth.api.settings.update.mutate({
        publicAddress: 'https://demo.example',
        tunnelPort: free.port,
      });
      expect(isListening(free.port)).toBe(false);
      const todo = await berth.api.sessions.create.mutate({ folder: makeProject(), status: 'todo' });
      const [mine, theirs] = await Promise.all(
        [session, todo].map(({ id }) => berth.api.share.create.mutate({ id })),
      );
      expect(mine).toMatch(/^https:\/\/demo\.example\/__share\/link\/[\w-]{32}$/);
      const local = (url) => `http://127.0.0.1:${free.port}${new URL(url).pathname}`;
      expect((await request(local(link))).status).toBe(404);

      const [asMine, asTheirs] = await Promise.all([mine, theirs].map((url) => holder(local(url))));
      const answer = await asMine('/words.json', { host: 'demo.example' });
      expect([answer.text, answer.headers['cache-control']]).toEqual(['"public words"', 'private, no-cache']);
      expect((await asTheirs('/words.json')).status).toBe(404);

      for (let guess = 0; guess < 10; guess++) await request(`${local(mine)}${guess}`);
      expect([(await request(local(mine))).status, (await asMine('/words.json')).status]).toEqual([429, 200]);
      await berth.api.share.revoke.mutate({ id: session.id });
      expect((await asMine('/words.json')).status).toBe(404);
    },
  );
});
