import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect } from 'vitest';
import { ROOT } from './project.ts';
import { withSteadyNetwork } from './steadyNetwork.ts';

/** Bounds a hang, like the time-outs in vitest.config.ts. */
export const WAIT_MS = Number(process.env.BERTH_WAIT_MS ?? 60_000);

let launched: ReturnType<typeof chromium.launch> | undefined;
afterAll(async () => (await launched)?.close());

export function browser() {
  if (!process.env.BERTH_CHROMIUM)
    throw new Error('BERTH_CHROMIUM is not set. Run the tests with `npm test`.');
  launched ??= chromium.launch({
    ...withSteadyNetwork(process.env.BERTH_CHROMIUM),
    // The last replaces Playwright's own list, which switches off the partitioned storage that users' frames have.
    args: ['--disable-gpu', '--disable-quic', '--disable-features=Translate'],
  });
  return launched;
}

/** The workbench in a browser profile of its own. Disposing it fails the test if the workbench threw or broke its CSP. */
export async function openWorkbench(berth, { session = undefined, ...options } = {}) {
  if (session) await berth.api.app.remember.mutate({ key: 'selected', value: session.id });
  // Without a GPU, a spinner costs a whole core.
  const context = await (await browser()).newContext({
    viewport: { width: 1440, height: 900 },
    reducedMotion: 'reduce',
    ...options,
  });
  context.setDefaultTimeout(WAIT_MS);
  const page = await context.newPage();
  const errors = [];
  const { origin } = new URL(berth.url);
  page.on('pageerror', (error) => error.stack?.includes(origin) && errors.push(error.stack));
  page.on('console', (message) => {
    if (/Content Security Policy/.test(message.text()) && message.location().url.startsWith(origin))
      errors.push(message.text());
  });
  await page.goto(berth.url);
  return Object.assign(page, {
    async [Symbol.asyncDispose]() {
      // What a failed test was looking at.
      await screenshot(page, 'last').catch(() => {});
      await context.close();
      expect(errors).toEqual([]);
    },
  });
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: typeof name === 'string' });

export const previewOf = (page) => page.frameLocator('iframe[title="Preview"]:visible');

export const terminalText = async (page) =>
  (await page.locator('.xterm-rows').innerText()).replaceAll('\u00a0', ' ');

/** Runs a command from the palette. */
export async function command(page, title) {
  await page.keyboard.press('ControlOrMeta+Shift+P');
  await page.getByRole('combobox', { name: 'Command palette' }).fill(title);
  await page.getByRole('option', { name: title }).first().click();
}

/** With BERTH_SCREENSHOTS set, saves the page in light and dark under test-results/. */
export async function screenshot(page, name) {
  if (!process.env.BERTH_SCREENSHOTS) return;
  mkdirSync(path.join(ROOT, 'test-results'), { recursive: true });
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
    );
    await page.screenshot({
      path: path.join(ROOT, 'test-results', `${name}-${colorScheme}.png`),
      animations: 'disabled',
    });
  }
}
