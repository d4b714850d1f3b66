import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { ASLEEP, useBerth } from '../support/berth.ts';
import { request } from '../support/http.ts';
import { makeProject, tempFolder } from '../support/project.ts';

const HOUR_MS = 3_600_000;

// The system's clock cannot be set by a test, so Berth's reading of it is moved.
const folder = tempFolder();
const [shift, preload] = [path.join(folder, 'shift'), path.join(folder, 'clock.mjs')];
writeFileSync(shift, '0');
writeFileSync(
  preload,
  `import { readFileSync } from 'node:fs';
  const real = Date.now;
  Date.now = () => real() + Number(readFileSync(${JSON.stringify(shift)}, 'utf8'));`,
);

const berth = useBerth({ env: { NODE_OPTIONS: `--import=${pathToFileURL(preload)}` } });

let shifted = 0;
/** As when the lid is closed: nothing runs, and the clock has moved when it opens. */
function sleep(ms) {
  berth.process.kill('SIGSTOP');
  writeFileSync(shift, String((shifted += ms)));
  berth.process.kill('SIGCONT');
}

let id;
let ports;
beforeAll(async () => {
  const services = { web: { command: 'python3 -m http.server 8000', port: 8000 } };
  ({ id, ports } = await berth.open(makeProject({ 'index.html': 'served', 'berth.json': { services } })));
  await berth.untilListening(id, 8000);
});

const interfaces = () => berth.sh(id, 'grep -c : /proc/net/dev');

test('after a night asleep, time online is over and the same server answers', async () => {
  const server = await berth.sh(id, 'pgrep -x python3');
  await berth.api.sandbox.goOnline.mutate({ id, minutes: 10 });
  expect(await interfaces()).toBe('2');
  sleep(8 * HOUR_MS);
  await expect.poll(interfaces).toBe('1');
  expect((await berth.session(id)).onlineUntil).toBeNull();
  await berth.api.sandbox.start.mutate({ id });
  expect([await berth.sh(id, 'pgrep -x python3'), (await request(ports[0].url)).text]).toEqual([
    server,
    'served',
  ]);
});

test('a clock that is set back keeps no sandbox online or awake for longer', async () => {
  await berth.api.sandbox.goOnline.mutate({ id, minutes: 10 });
  sleep(-HOUR_MS);
  const left = (await berth.session(id)).onlineUntil - (Date.now() + shifted);
  expect(left).toBeLessThanOrEqual(10 * 60_000);
  await berth.api.settings.update.mutate({ turnedAwaySeconds: 1 });
  await expect.poll(async () => (await berth.session(id)).state).toBe(ASLEEP);
});
