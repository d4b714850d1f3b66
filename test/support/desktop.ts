import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { _electron } from 'playwright-core';
import { afterAll, describe, expect } from 'vitest';
import { WAIT_MS } from './browser.ts';
import { ROOT } from './project.ts';
import { withSteadyNetwork } from './steadyNetwork.ts';

function installedElectron() {
  const named = path.join(ROOT, 'node_modules/electron/path.txt');
  return existsSync(named)
    ? path.join(ROOT, 'node_modules/electron/dist', readFileSync(named, 'utf8'))
    : undefined;
}

export const ELECTRON = process.env.BERTH_ELECTRON || installedElectron();

/** `describe`, skipped with a word why where there is no Electron to run. */
export function describeDesktop(name, body) {
  if (ELECTRON) return describe(name, body);
  console.warn(
    `Skipped the desktop tests "${name}": Electron's binary is not installed, and BERTH_ELECTRON names none.`,
  );
  describe.skip(name, body);
}

let xvfb: ReturnType<typeof spawn> | undefined;
let display: Promise<string> | undefined;
afterAll(() => xvfb?.kill());

/** The environment in which Electron has a display. */
export async function desktopEnv(berth) {
  if (process.platform !== 'linux' || process.env.DISPLAY) return berth.env;
  xvfb ??= spawn('Xvfb', ['-displayfd', '1', '-screen', '0', '1600x1000x24', '-nolisten', 'tcp']);
  display ??= once(xvfb.stdout, 'data').then(([number]) => `:${String(number).trim()}`);
  return { ...berth.env, DISPLAY: await display };
}

export const ELECTRON_ARGS = [ROOT, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []), '--disable-gpu'];

/** The desktop app, attached to a running Berth. */
export async function openDesktop(berth, { session = undefined } = {}) {
  if (session) await berth.api.app.remember.mutate({ key: 'selected', value: session.id });
  const app = await _electron.launch({
    ...withSteadyNetwork(ELECTRON, await desktopEnv(berth)),
    args: ELECTRON_ARGS,
  });
  app.context().setDefaultTimeout(WAIT_MS);
  const page = await app.firstWindow();
  const child = app.process();
  const exited = once(child, 'exit');
  return {
    app,
    page,
    /** The page inside the webview that shows this origin. */
    async preview(url) {
      const find = () => app.windows().find((each) => each.url().startsWith(url));
      await expect.poll(find).toBeDefined();
      return find();
    },
    async [Symbol.asyncDispose]() {
      child.kill();
      await exited;
    },
  };
}
