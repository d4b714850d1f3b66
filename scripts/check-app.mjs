// Checks a packaged app on this system: node scripts/check-app.mjs EXECUTABLE [--main-job] [--attached]
// It opens a PTY and the window. --main-job, which needs Podman and the image, then takes the sample from start to landing.
// With --attached the app is to join the Berth that runs in BERTH_HOME, as an Electron too old for the core must.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parseArgs, promisify } from 'node:util';
import { chromium } from 'playwright-core';
import { ROOT } from './support/tools.mjs';

const WAIT_MS = 120_000;

const options = { 'main-job': { type: 'boolean' }, attached: { type: 'boolean' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
assert.equal(positionals.length, 1, 'Usage: node scripts/check-app.mjs EXECUTABLE [--main-job] [--attached]');
const executable = path.resolve(positionals[0]);
const scratch = mkdtempSync(path.join(tmpdir(), 'berth-check-'));
const home = values.attached ? process.env.BERTH_HOME : path.join(scratch, 'data');
// BERTH_LAUNCHER keeps a failure out of a dialog that nobody would close.
const env = { ...process.env, BERTH_HOME: home, BERTH_LAUNCHER: 'check' };
const switches = [
  '--disable-gpu',
  '--use-mock-keychain',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

async function run(file, ...args) {
  const running = promisify(execFile)(file, args, { env, timeout: WAIT_MS });
  running.child.stdin.end();
  return (await running).stdout.trim();
}
const berth = (...args) => run(process.execPath, path.join(ROOT, 'dist', 'cli.js'), ...args);

async function until(what, look) {
  let cause;
  for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; await delay(100)) {
    const found = await Promise.try(look).catch((error) => void (cause = error));
    if (found) return found;
  }
  throw new Error(`Waited in vain for ${what}.`, { cause });
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

async function mainJob(context, page) {
  await page.getByRole('button', { name: /Try the sample/ }).click();
  const preview = await until('the preview', () => context.pages().find((each) => each !== page));
  await preview
    .getByRole('button', { name: /Depart/ })
    .first()
    .waitFor();
  console.log('ok  the sample runs in the preview');

  await page.getByRole('button', { name: 'New terminal', exact: true }).click();
  const screen = page.locator('.xterm-rows');
  await screen.getByText('/workspace').first().waitFor();
  await page.locator('.xterm').click();
  await page.keyboard.type("sed -i 's|</main>|<p>Checked</p>&|' public/index.html\n");
  await preview.getByText('Checked', { exact: true }).waitFor();
  console.log('ok  an edit in the terminal reloads the preview');

  const [{ id, project }] = JSON.parse(await berth('ls', '--json'));
  await berth('land', id, '--branch', 'checked');
  assert.match(await run('git', '-C', project, 'show', 'checked:public/index.html'), /<p>Checked<\/p>/);
  console.log('ok  the work lands on a branch');
}

assert.match(await run(executable, ...switches, '--check-terminal'), /42006/);
console.log('ok  a PTY runs a shell');

const port = await freePort();
const app = spawn(executable, [...switches, `--remote-debugging-port=${port}`], {
  env,
  stdio: ['ignore', 2, 2],
});
const exited = once(app, 'exit');
try {
  const connect = () => chromium.connectOverCDP(`http://127.0.0.1:${port}`, { noDefaults: true });
  const [context] = (await until('the app', connect)).contexts();
  context.setDefaultTimeout(WAIT_MS);
  const page = await until('the window', () => context.pages()[0]);
  await page.getByRole('button').first().waitFor();
  assert.equal(await page.evaluate(() => typeof berthDesktop), 'object');
  const { pid } = JSON.parse(readFileSync(path.join(home, 'lease', 'address.json'), 'utf8'));
  assert.equal(pid === app.pid, !values.attached, 'The app itself is to run the core.');
  console.log(
    `ok  the window shows, ${values.attached ? 'attached to a running Berth' : 'and the app runs the core'}`,
  );

  if (values['main-job']) {
    await using sessions = new AsyncDisposableStack();
    sessions.defer(async () => {
      for (const { id } of JSON.parse(await berth('ls', '--json'))) await berth('rm', id, '--force');
    });
    await mainJob(context, page);
  }
  if (!values.attached) {
    await berth('quit');
    await until('the app to end', () => app.exitCode !== null);
    assert.equal(app.exitCode, 0);
    console.log('ok  the app quits');
  }
} finally {
  app.kill();
  await exited;
  rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
}
