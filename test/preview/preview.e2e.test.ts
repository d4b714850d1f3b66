import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { podman, refusal, useBerth } from '../support/berth.ts';
import { browser, button, command, screenshot, WAIT_MS } from '../support/browser.ts';
import { describeDesktop, openDesktop } from '../support/desktop.ts';
import { request, serve } from '../support/http.ts';
import { openWebApp, replyWith, webApp } from '../support/webApp.ts';

const berth = useBerth();
/** What reached a server on this computer, which has the same port as the session's API. */
const reachedHost = [];
let host;
let app;
let id;

beforeAll(async () => {
  host = await serve((incoming, response) => {
    reachedHost.push(incoming.url);
    response.writeHead(200, { 'content-type': 'text/html', 'access-control-allow-origin': '*' });
    response.end(incoming.url === '/framing' ? `<iframe src="${app.url()}/strict"></iframe>` : 'outside');
  });
});
afterEach(() => berth.removeSessions());
beforeEach(async () => {
  reachedHost.length = 0;
  const admin = { command: 'node server.js 0.0.0.0', port: 3000, frontend: true };
  app = await openWebApp(berth, webApp(host.port, { admin }));
  id = app.id;
});
afterAll(() => host[Symbol.dispose]());

const workbenchErrors = [];
afterAll(() => expect(workbenchErrors).toEqual([]));

/** From its next start, the server waits for a file named `go`. */
const holdServerUntilGo = () =>
  berth.sh(
    id,
    "mv server.js later.js; echo \"(function wait() { require('fs').existsSync('go') ? require('./later.js') : setTimeout(wait, 20) })()\" > server.js",
  );

const draft = async () => (await berth.api.app.preferences.query())[`${id}/draft`]?.references.at(-1);

/** A workbench, and the previewed page in it: a frame in a browser, a page of its own in the desktop app. */
function driver(open) {
  const it = {
    address: () => it.page.getByRole('combobox', { name: 'Address' }),
    async inner(url = app.url()) {
      const find = () =>
        (it.electron?.windows() ?? it.page.frames()).findLast((each) => each.url().startsWith(url));
      await vi.waitUntil(find, WAIT_MS);
      return find();
    },
    /** Loads a route anew, and gives the page once it shows this text. */
    async go(route, text = 'Module ran', url = undefined) {
      await (await it.inner()).evaluate(() => document.body?.replaceChildren());
      await it.address().fill(route);
      await it.address().press('Enter');
      const inner = await it.inner(url);
      await inner.getByText(text).waitFor();
      return inner;
    },
    async menu(name) {
      await button(it.page, 'More actions').click();
      await it.page.getByRole('menuitem', { name }).click();
    },
  };
  beforeEach(async () => {
    Object.assign(it, await open());
    await (await it.inner()).getByText('Module ran').waitFor();
  });
  afterEach(() => it.close());
  return it;
}

/** What must hold in both hosts. */
function fidelity(it, name) {
  test('modules, assets, forms and workers work, and localhost means the session', async () => {
    const inner = await it.go('/');
    await inner.getByText('Orders – café').waitFor();
    await expect
      .poll(() => inner.evaluate(() => [...document.images].map((each) => each.naturalWidth)))
      .toEqual([12, 12]);
    const seen = await inner.evaluate(async (port) => {
      const api = `localhost:${port}`;
      const message = (source) => new Promise((resolve) => (source.onmessage = ({ data }) => resolve(data)));
      const json = {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        credentials: 'include',
      };
      const xhr = new XMLHttpRequest();
      xhr.open('GET', `http://127.0.0.1:${port}/echo`, false);
      xhr.send();
      const image = Object.assign(new Image(), { src: `http://${api}/dot.svg?2` });
      await image.decode();
      return [
        (await (await fetch(`http://${api}/echo`, json)).json()).port,
        (await (await fetch(new Request(`http://${location.hostname}:${port}/echo`))).json()).port,
        JSON.parse(xhr.response).port,
        await message(new Worker('/worker.js')),
        await message(new WebSocket(`ws://${api}`)),
      ];
    }, host.port);
    expect(seen).toEqual([...Array(4).fill(host.port), `socket on ${host.port}`]);
    // What no script can reroute is stopped.
    await expect(inner.evaluate(`import('http://localhost:${host.port}/app.js')`)).rejects.toThrow();
    await button(inner, 'Post').click();
    await inner.getByText('"method":"POST"').waitFor();
    await button(it.page, 'Back').click();
    await inner.getByText('Module ran').waitFor();
    expect(reachedHost).toEqual([]);
  });

  test('a cookie login works whatever its SameSite value, also when script sets it', async () => {
    const cookies = [
      'a=1; SameSite=Strict; HttpOnly',
      'b=2; samesite=lax',
      'c=3',
      'd=4; Domain=localhost; Path=/',
    ];
    for (const cookie of cookies)
      await it.go(`/login?cookie=${encodeURIComponent(cookie)}`, cookie.slice(0, 3));
    await (await it.inner()).evaluate(
      "document.cookie = 'e=5; SameSite=Strict; Max-Age=9999'; document.cookie = 'b=; Max-Age=0'",
    );
    const inner = await it.go('/me', 'Cookies: a=1; c=3; d=4; e=5');
    const call = `fetch('http://localhost:${host.port}/echo', { credentials: 'include' }).then((reply) => reply.json())`;
    expect((await inner.evaluate(call)).headers.cookie).toContain('a=1');
  });

  test('a service worker serves the page, and a page from its cache still talks to Berth', async () => {
    const inner = await it.go('/');
    await inner.evaluate(async () => {
      const controls = new Promise((resolve) => (navigator.serviceWorker.oncontrollerchange = resolve));
      await navigator.serviceWorker.register('/service-worker.js');
      await controls;
    });
    expect(await inner.evaluate("fetch('/from-worker').then((reply) => reply.text())")).toBe(
      'The service worker answered',
    );
    await button(await it.go('/kept.js'), 'Next page').click();
    await expect.poll(() => it.address().inputValue()).toBe('/page/1?tab=a#top');
    await inner.evaluate(async () => (await navigator.serviceWorker.ready).unregister());
  });

  test('the picker works in a page that forbids framing, whose policy stays in force', async () => {
    const inner = await it.go('/strict');
    await inner.getByText('No inline script').waitFor();
    expect(await inner.evaluate(() => document.images[0].naturalWidth)).toBe(0);
    const pick = button(it.page, 'Pick');
    await pick.click();
    await button(inner, 'Count 0').hover();
    await inner.locator('berth-outline').waitFor();
    await inner.locator('body').press('Escape');
    await expect.poll(() => pick.getAttribute('aria-pressed')).toBe('false');

    await pick.click();
    await expect.poll(() => inner.evaluate(() => getComputedStyle(document.body).cursor)).toBe('crosshair');
    await button(inner, 'Count 0').click();
    const card = it.page.getByRole('region', { name: 'Picked element' });
    await card.getByText('id="count">Count 0').waitFor();
    await button(card, 'li').click();
    await screenshot(it.page, `preview-pick-${name}`);
    await button(card, 'Add to chat').click();
    await expect.poll(draft).toEqual({
      kind: 'element',
      route: '/strict',
      selector: 'li:nth-of-type(1)',
      snippet: '<li><button type="button" id="count">Count 0</button></li>',
    });
  });

  test('an offline page reaches another host only once that is allowed', async () => {
    using outside = await serve((_incoming, response) =>
      response.writeHead(200, { 'access-control-allow-origin': '*' }).end('outside'),
    );
    let calls = 0;
    outside.server.on('request', () => calls++);
    // A name that is not the session's, and that browsers resolve to loopback themselves.
    const other = `cdn.localhost:${outside.port}`;
    const load = `fetch('http://${other}/font').then((reply) => reply.text(), () => 'blocked')`;
    const inner = await it.go('/');
    expect(await inner.evaluate(load)).toBe('blocked');
    await it.page.getByText(`Blocked requests to ${other}`).waitFor();
    await screenshot(it.page, `preview-blocked-${name}`);
    await inner.evaluate(`location.href = 'http://${other}/away'`);
    await it.page.getByText('The page wanted to go to').waitFor();
    expect(calls).toBe(0);

    await it.menu('Outside hosts');
    await button(it.page, `Allow ${other}`).click();
    await expect.poll(() => inner.evaluate(load).catch(() => {})).toBe('outside');
    await screenshot(it.page, `preview-hosts-${name}`);
    await button(it.page, `Remove ${other}`).click();
    await expect.poll(() => inner.evaluate(load).catch(() => {})).toBe('blocked');
    await button(it.page, 'Close').click();
  });

  test('a fault is logged, offered for fixing, and told to the agent from behind another tab', async () => {
    const inner = await it.go('/checkout');
    await inner.evaluate(() => console.log('%c%s items', 'color: red', 3, { a: [1] }));
    await button(inner, 'Pay').click();
    await it.page
      .getByRole('region', { name: 'Error in the page' })
      .getByText('The payment went wrong')
      .waitFor();
    await screenshot(it.page, `preview-fault-${name}`);
    await button(it.page, 'Fix this').click();
    await expect.poll(draft).toMatchObject({
      kind: 'error',
      route: '/checkout',
      clicks: ['button#pay "Pay"'],
      logs: expect.stringContaining('web | TypeError: the order has no total'),
    });
    expect(await berth.api.services.tail.query({ id, service: 'browser', lines: 9 })).toMatch(
      /^3 items {a: \[1\]}\n\[error\] POST \/broken failed with 500\n\[error\] Uncaught .* The payment went wrong/m,
    );

    await it.page.getByRole('tab', { name: 'Files' }).click();
    const found = await berth.api.preview.inspect.query({ id, screenshot: true });
    expect(found).toMatchObject({
      route: '/checkout',
      title: 'Orders',
      failedRequests: ['POST /broken failed with 500'],
    });
    expect(found.outline).toContain('main\n  h1 "Orders – café"\n  Module ran\n');
    expect(found.errors[0]).toContain('The payment went wrong');
    expect(found.screenshot?.slice(0, 8)).toBe(name === 'desktop' ? 'iVBORw0K' : undefined);
    expect(await berth.api.preview.context.query({ id })).toMatchObject({ route: '/checkout', port: 5173 });
    await it.page.getByRole('tab', { name: 'Preview' }).click();
  });

  test('a shortcut in the page shows a device at its true size, without a reload', async () => {
    const inner = await it.go('/');
    const { page } = it;
    const viewport = () => inner.evaluate(() => [innerWidth, innerHeight]);
    await button(page, 'Refresh').focus();
    await page.locator('.preview-frame').focus();
    await button(inner, 'Count 0').click();
    await inner.locator('body').press('ControlOrMeta+Shift+M');
    await button(page, /^Device/).click();
    await screenshot(page, `preview-devices-${name}`);
    await page.getByRole('group', { name: 'Desktop' }).getByText('Desktop 4K').click();
    await expect.poll(viewport).toEqual([3840, 2160]);
    expect((await page.locator('.preview-frame').boundingBox()).width).toBeLessThan(1000);
    await button(page, /^Device/).click();
    await page.getByRole('group', { name: 'Mobile' }).getByText('iPhone SE').click();
    await button(page, 'Rotate').click();
    await expect.poll(viewport).toEqual([667, 375]);
    if (name === 'desktop') {
      await button(page, 'Colour scheme').click();
      await page.getByRole('menuitemradio', { name: 'Dark' }).click();
      const emulated = () => [
        devicePixelRatio,
        navigator.maxTouchPoints,
        matchMedia('(prefers-color-scheme: dark)').matches,
      ];
      await expect.poll(() => inner.evaluate(emulated)).toEqual([2, 5, true]);
    }
    await page.getByLabel('Width', { exact: true }).fill('400');
    await button(page, 'Device: Custom').waitFor();
    await expect.poll(viewport).toEqual([400, 375]);
    const edge = await page.locator('[data-edge="bottom"]').boundingBox();
    await page.mouse.move(edge.x + 9, edge.y + 9);
    await page.mouse.down();
    await page.mouse.move(edge.x + 9, edge.y + 59);
    await page.mouse.up();
    await expect.poll(viewport).toEqual([400, 425]);
    await screenshot(page, `preview-responsive-${name}`);
    await button(page, 'Responsive mode').click();
    await button(page, 'Full preview').click();
    await expect.poll(async () => (await viewport())[0]).toBe(await page.evaluate(() => innerWidth));
    await button(page, 'Exit full preview').click();
    await button(inner, 'Count 1').waitFor();
  });

  test('a paused page goes on where it was, and reloading it wakes nothing', async () => {
    const inner = await it.go('/');
    await button(inner, 'Count 0').click();
    const pause = async () => {
      podman('pause', berth.container(id));
      await it.page.getByText('Preview paused').waitFor();
    };
    await pause();
    await screenshot(it.page, `preview-paused-${name}`);
    await button(it.page, 'Start preview').click();
    await button(inner, 'Count 1').click();
    await pause();
    await inner.evaluate(() => location.reload());
    await inner.getByText('The sandbox is paused').waitFor({ state: 'attached' });
    await button(it.page, 'Start preview').click();
    await inner.getByText('Module ran').waitFor();
  });
}

describeDesktop('in the desktop app', () => {
  const it = driver(async () => {
    const desktop = await openDesktop(berth, { session: app });
    return { page: desktop.page, electron: desktop.app, close: desktop[Symbol.asyncDispose] };
  });
  fidelity(it, 'desktop');

  test("a pop-up opens for the session's own address only, and has no bridge", async () => {
    const inner = await it.go('/');
    using outside = await serve(() => expect.unreachable());
    expect(await inner.evaluate(`open('http://cdn.localhost:${outside.port}/') === null`)).toBe(true);
    await inner.evaluate("void open('/me')");
    const popup = await it.inner(`${app.url()}/me`);
    await popup.getByText('Cookies:').waitFor();
    expect(await popup.evaluate(() => [typeof berthDesktop, typeof require])).toEqual([
      'undefined',
      'undefined',
    ]);
    await popup.close();
  });

  test('Developer tools open for the page', async () => {
    const opened = () => it.page.locator('webview').evaluate((view) => view.isDevToolsOpened());
    await command(it.page, 'Developer tools');
    await expect.poll(opened).toBe(true);
  });
});

describe('in a browser', () => {
  const it = driver(async () => {
    await berth.api.app.remember.mutate({ key: 'selected', value: id });
    const permissions = ['clipboard-read', 'clipboard-write'];
    const context = await (await browser()).newContext({
      viewport: { width: 1440, height: 900 },
      permissions,
    });
    context.setDefaultTimeout(WAIT_MS);
    const page = await context.newPage();
    page.on(
      'pageerror',
      ({ stack }) => stack?.includes(new URL(berth.url).origin) && workbenchErrors.push(stack),
    );
    await page.goto(berth.url);
    return { page, close: () => screenshot(page, 'last').finally(() => context.close()) };
  });
  fidelity(it, 'browser');

  test('no other site can frame a page, and no other frame can speak for it', async () => {
    await using other = await (await browser()).newPage();
    await other.goto(`http://127.0.0.1:${host.port}/framing`);
    await expect.poll(() => other.frames()[1]?.url()).toMatch(/^chrome-error/);

    const inner = await it.go('/');
    await button(inner, 'Count 0').click();
    await inner.evaluate(() => {
      const at = (route) => ({
        type: 'at',
        url: location.origin + route,
        canGoBack: false,
        canGoForward: false,
      });
      const nested = document.body.appendChild(document.createElement('iframe')).contentWindow;
      nested.eval(`top.postMessage(${JSON.stringify(at('/forged'))}, '*')`);
      const newSession = {
        key: 'n',
        code: 'KeyN',
        ctrlKey: true,
        altKey: true,
        metaKey: false,
        shiftKey: false,
      };
      parent.postMessage({ type: 'keys', press: newSession }, '*');
      parent.postMessage({ type: 'at', url: 7 }, '*');
      history.pushState(null, '', '/true');
    });
    await expect.poll(() => it.address().inputValue()).toBe('/true');
    await it.address().click();
    expect(await it.page.getByRole('option').allInnerTexts()).not.toContain('/forged');
    expect(await it.page.getByRole('dialog').count()).toBe(0);
  });

  test('the address bar follows the page and offers recent routes, and each frontend keeps its own', async () => {
    const { page, address } = it;
    const inner = await it.go('/');
    for (let clicks = 0; clicks < 22; clicks++) await button(inner, 'Next page').dispatchEvent('click');
    await expect.poll(() => address().inputValue()).toBe('/page/22?tab=a#top');
    await button(page, 'Back').click();
    await expect.poll(() => address().inputValue()).toBe('/page/21?tab=a#top');
    await button(page, 'Forward').click();
    await expect.poll(() => address().inputValue()).toBe('/page/22?tab=a#top');
    await address().click();
    await screenshot(page, 'preview-routes');
    expect(await page.getByRole('option').count()).toBe(20);
    const recent = page.getByRole('option', { name: '/page/9?' });
    await recent.hover();
    await page.mouse.down();
    // The list stays until the release, which would otherwise go to the page below it.
    expect(await page.getByRole('option').count()).toBe(20);
    await page.mouse.up();
    await expect.poll(() => inner.url()).toContain('/page/9?');

    await button(page, 'Frontend: web').click();
    await page.getByRole('menuitemradio', { name: 'admin' }).click();
    await it.inner(`${app.url(3000)}/`);
    expect(await address().inputValue()).toBe('/');
    await button(page, 'Frontend: admin').click();
    await page.getByRole('menuitemradio', { name: 'web' }).click();
    await it.inner(`${app.url()}/page/9?`);

    const [tab] = await Promise.all([
      page.context().waitForEvent('page'),
      button(page, 'Open in new tab').click(),
    ]);
    await tab.waitForURL(`${app.url()}/page/9?tab=a#top`);
    await tab.close();
  });

  test('a page in a tab of its own says that it is being watched', async () => {
    // A profile of its own: a fake clock takes over every page of one, and stays for the tests that follow.
    await using tab = await (await browser()).newPage();
    tab.setDefaultTimeout(WAIT_MS);
    await tab.clock.install();
    await tab.goto(app.url());
    const [ping] = await Promise.all([
      tab.waitForResponse(/__berth\/viewing/),
      tab.clock.fastForward(20_000),
    ]);
    expect(ping.status()).toBe(204);
  });

  test('an app that accepts only localhost is offered the switch', async () => {
    const inner = await it.go('/picky', 'No.');
    await button(it.page, 'Present as localhost').click();
    await expect.poll(() => inner.isDetached()).toBe(true);
    await button(await it.inner(), 'Send').click();
    await (await it.inner()).getByText('Accepted').waitFor();
  });

  test('a new port is offered, exposed with one click, and listed under Ports', async () => {
    const { page } = it;
    await berth.sh(id, 'PORT=4000 node server.js 127.0.0.1 >/dev/null 2>&1 &');
    await button(page, 'Expose port 4000').click();
    await it.menu('Ports');
    await button(page, 'Copy the address of port 4000').click();
    await page.getByRole('row', { name: /4000.*node server.js 127.0.0.1/ }).waitFor();
    await screenshot(page, 'preview-ports');
    await expectAccessible(page);
    expect((await request(await page.evaluate(() => navigator.clipboard.readText()))).status).toBe(200);
    await button(page, 'Options of port 4000').click();
    await page.getByRole('menuitem', { name: 'Remove' }).click();
    await button(page, 'Close').click();
    await it.address().fill('localhost:4000/orders');
    await it.address().press('Enter');
    await page.getByText('Port 4000 is not exposed').waitFor();
    await button(page, 'Go back').click();
    await button(page.getByRole('status').filter({ hasText: 'port 4000' }), 'Dismiss').click();
  });

  test('a crash is named with its last lines, and the page loads by itself once the server is back', async () => {
    const { page } = it;
    await it.go('/');
    await request(`${app.url()}/die`).catch(() => {});
    await page.getByRole('heading', { name: 'web ended with exit code 7' }).waitFor();
    await page.getByLabel('Last lines of web').getByText('Listening on 5173').waitFor();
    await screenshot(page, 'preview-crash');
    await holdServerUntilGo();
    await button(page, 'Restart web').click();
    await page.getByRole('heading', { name: 'Nothing is listening on port 5173' }).waitFor();
    await berth.sh(id, 'touch go');
    await (await it.inner()).getByText('Module ran').waitFor();
  });

  test('the drawer is resized by its top edge, and stops and starts a service', async () => {
    const { page } = it;
    await button(page, 'Show logs').click();
    const drawer = page.getByRole('region', { name: 'Logs' });
    await drawer.getByRole('tab', { name: 'admin' }).click();
    await button(drawer, 'Stop admin').click();
    await drawer.getByText('Stopped', { exact: true }).waitFor();
    await button(drawer, 'Start admin').click();
    await drawer.getByText('Running').waitFor();
    const { x, y, height } = await drawer.boundingBox();
    await page.mouse.move(x + 200, y - 0.5);
    await page.mouse.down();
    await page.evaluate(
      () => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn))),
    );
    await page.mouse.move(x + 200, y - 100, { steps: 4 });
    await page.mouse.up();
    await expect.poll(async () => (await drawer.boundingBox()).height).toBeGreaterThan(height + 90);
    await drawer.getByRole('tab', { name: 'Full logs' }).click();
    await button(drawer, 'Hide logs').click();
  });

  test('the logs colour, filter, copy and scroll a million lines', async () => {
    const { page } = it;
    const lines = page.getByRole('log', { name: 'Log lines' });
    const settings = await berth.api.sessions.settings.query({ id });
    const flood = String.raw`seq -f 'line %.0f' 1000000; printf 'Found 0 errors\nwarning: slow\nError: broken\n\033[32mgreen\033[0m\n'; exit 3`;
    await berth.api.sessions.edit.mutate({
      id,
      settings: { ...settings, services: { ...settings.services, flood: { command: flood } } },
    });
    await expect
      .poll(() => berth.api.services.tail.query({ id, service: 'flood', lines: 1 }))
      .toContain('exit code 3');
    await berth.api.preview.log.mutate({ id, text: 'From the page\n' });
    await page.keyboard.press('Control+`');
    await lines.getByText('flood').first().waitFor();
    await screenshot(page, 'preview-logs');
    expect(await page.getByRole('tablist', { name: 'Logs' }).innerText()).toBe(
      'Full logs\nSetup\nweb\napi\nadmin\nflood\nBrowser',
    );
    await page.getByRole('tab', { name: 'flood' }).click();
    await page.getByText('Exit code 3', { exact: true }).waitFor();
    const severity = (text) => lines.locator('.log-line', { hasText: text }).getAttribute('data-severity');
    expect(await Promise.all(['0 errors', 'slow', 'broken'].map(severity))).toEqual([
      null,
      'warning',
      'error',
    ]);
    expect(await lines.getByText('green').getAttribute('style')).toContain('--ansi-green');

    await button(page, 'Toggle log filter').click();
    await page.getByText('1,000,006 lines').waitFor();
    await lines.evaluate((list) => (list.scrollTop = list.scrollHeight / 2));
    await lines.getByText('line 500000').waitFor();
    await lines.press('Home');
    await lines.getByText('line 1', { exact: true }).waitFor();
    expect(await lines.locator('.log-line').count()).toBeLessThan(200);
    await page.getByLabel('Filter logs').fill('LINE 77777');
    await page.getByText('11 of 1,000,006 lines').waitFor();
    await button(page, 'Copy logs').click();
    await expect
      .poll(() => page.evaluate(() => navigator.clipboard.readText()))
      .toMatch(/^line 77777\n(line 77777\d\n?){10}$/);
    await lines.getByText('line 777775').selectText();
    await screenshot(page, 'preview-logs-filter');
    await button(page, 'Add to chat').click();
    await expect.poll(draft).toEqual({ kind: 'output', from: 'the flood log', text: 'line 777775' });
  });

  test('a narrow toolbar overflows into More actions, and the pane passes axe', async () => {
    const { page } = it;
    await page.setViewportSize({ width: 1024, height: 700 });
    await page.keyboard.press('Control+`');
    await page.getByRole('tab', { name: 'web' }).click();
    await command(page, 'Responsive mode');
    await button(page, 'Full preview').waitFor({ state: 'detached' });
    await screenshot(page, 'preview-narrow');
    await expectAccessible(page);
    await it.menu('Full preview');
    await button(page, 'Exit full preview').click();

    await it.go('/kept');
    await expect
      .poll(async () => (await berth.api.app.preferences.query())[`${id}/preview/routes/5173`][0])
      .toBe('/kept');
    await page.reload();
    await button(page, 'Rotate').waitFor();
    await it.inner(`${app.url()}/kept`);
  });
});

describeDesktop('the desktop app, started again', () => {
  test("has the session's login, and drops the storage of a session that is gone", async () => {
    {
      await using first = await openDesktop(berth, { session: app });
      const inner = await first.preview(app.url());
      await inner.getByText('Module ran').waitFor();
      await inner.evaluate("document.cookie = 'e=5; SameSite=Strict; Max-Age=9999'");
    }
    const gone = path.join(berth.home, 'window/Partitions/preview-gone');
    mkdirSync(gone, { recursive: true });
    await using desktop = await openDesktop(berth, { session: app });
    const inner = await desktop.preview(app.url());
    await inner.getByText('Module ran').waitFor();
    expect(await inner.evaluate("fetch('/me').then((reply) => reply.text())")).toContain('e=5');
    await expect.poll(() => existsSync(gone)).toBe(false);
  });
});

test('with no window, inspecting says so', async () => {
  await expect
    .poll(async () => (await refusal(berth.api.preview.inspect.query({ id }))).message)
    .toContain('No window');
});

test('a visit to a stopped sandbox shows its page, whose storage no other session sees', async () => {
  await using tab = await (await browser()).newPage();
  await tab.goto(app.url());
  await tab.evaluate("localStorage.setItem('mine', '1'); document.cookie = 'mine=1; Max-Age=999'");
  const stored = () => tab.evaluate(() => [localStorage.getItem('mine'), document.cookie]);
  await holdServerUntilGo();
  await berth.restart();
  await tab.goto(app.url());
  await tab.getByRole('heading', { name: 'Starting preview' }).waitFor();
  await berth.sh(id, 'touch go');
  await tab.getByText('Module ran').waitFor();
  expect(await stored()).toEqual(['1', 'mine=1']);
  await tab.goto((await openWebApp(berth, app.project)).url() + replyWith({ body: 'Another' }));
  expect(await stored()).toEqual([null, '']);
});
