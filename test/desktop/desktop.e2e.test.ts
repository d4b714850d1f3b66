import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { spawn as spawnInTerminal } from 'node-pty';
import { expect, onTestFinished, test } from 'vitest';
import { CLI, useBerth } from '../support/berth.ts';
import { button, screenshot, terminalText } from '../support/browser.ts';
import { describeDesktop, desktopEnv, ELECTRON, openDesktop } from '../support/desktop.ts';
import { makeProject, tempFolder } from '../support/project.ts';

const berth = useBerth();

test('where Electron cannot start, berth says why in one line and serves the browser', async () => {
  const env = {
    ...process.env,
    BERTH_HOME: tempFolder(),
    DISPLAY: ':99',
    BERTH_ELECTRON: '/no/such/electron',
  };
  const child = spawn(process.execPath, [CLI], { env });
  const [[why], [url]] = await Promise.all(
    [child.stderr, child.stdout].map((input) => once(createInterface({ input }), 'line')),
  );
  expect(why).toMatch(/^The desktop app cannot start \(.*ENOENT\), so Berth is served to your browser\.$/);
  expect((await fetch(url)).headers.get('content-security-policy')).toContain("default-src 'none'");
  child.kill();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('in a terminal, the browser is opened with a link that gives the token once', async () => {
  const bin = tempFolder();
  writeFileSync(
    `${bin}/xdg-open`,
    `#!/bin/sh\necho "$1" > "${bin}/draft" && mv "${bin}/draft" "${bin}/link"`,
    {
      mode: 0o755,
    },
  );
  const folder = tempFolder();
  const env = { ...berth.env, PATH: `${bin}:${process.env.PATH}`, DISPLAY: '', WAYLAND_DISPLAY: '' };
  const terminal = spawnInTerminal(process.execPath, [CLI, folder], { env });
  onTestFinished(() => terminal.kill());
  await expect.poll(() => existsSync(`${bin}/link`)).toBe(true);
  const link = readFileSync(`${bin}/link`, 'utf8').trim();
  expect(link).not.toContain(berth.address.token);

  const visit = () => fetch(link, { redirect: 'manual' });
  expect((await visit()).headers.get('location')).toBe(`${berth.url}&folder=${encodeURIComponent(folder)}`);
  expect((await visit()).status).toBe(410);
  expect((await fetch(new URL('/api/ticket', link), { method: 'POST' })).status).toBe(401);
});

describeDesktop('the desktop shell', () => {
  test('runs the sample in a confined window and webview, once, and remembers its size', async () => {
    {
      await using desktop = await openDesktop(berth);
      const { page } = desktop;
      await button(page, /Try the sample/).click();
      await page.locator('webview').waitFor();
      const [{ ports }] = await berth.api.sessions.list.query();
      const preview = await desktop.preview(ports[0].url);
      await button(preview, /Depart/)
        .first()
        .waitFor();
      await button(page, 'New terminal').click();
      await expect.poll(() => terminalText(page)).toContain('/workspace');
      await screenshot(page, 'desktop');

      const powers = () => [typeof require, typeof process, typeof window.berthDesktop];
      expect(await page.evaluate(powers)).toEqual(['undefined', 'undefined', 'object']);
      expect(await preview.evaluate(powers)).toEqual(['undefined', 'undefined', 'undefined']);
      const permission = async (name) => (await navigator.permissions.query({ name })).state;
      for (const each of [page, preview])
        expect(await each.evaluate(permission, 'geolocation')).toBe('denied');
      expect(await preview.evaluate(permission, 'clipboard-read')).toBe('denied');

      // Even with the token, a previewed page cannot use the API.
      const reachesApi = ({ port, token }) =>
        new Promise((resolve) =>
          Object.assign(new WebSocket(`ws://127.0.0.1:${port}/api`, `berth.${token}`), {
            onopen: () => resolve(true),
            onerror: () => resolve(false),
          }),
        );
      expect([
        await page.evaluate(reachesApi, berth.address),
        await preview.evaluate(reachesApi, berth.address),
      ]).toEqual([true, false]);

      const folder = makeProject({ 'a.txt': '' }, { name: 'second' });
      const again = await berth.cli([folder], {
        env: { ...(await desktopEnv(berth)), BERTH_ELECTRON: ELECTRON },
      });
      expect(again).toMatchObject({ code: 0, stdout: '', stderr: '' });
      expect(await page.getByLabel('Folder', { exact: true }).inputValue()).toBe(folder);

      await page.evaluate(() => window.resizeTo(1100, 720));
      await expect.poll(() => page.evaluate(() => outerWidth)).toBe(1100);
    }
    await using desktop = await openDesktop(berth);
    await expect.poll(() => desktop.page.evaluate(() => outerWidth)).toBe(1100);
  });
});
