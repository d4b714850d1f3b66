import { readFileSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { chromium } from 'playwright-core';
import { ROOT } from '../support/tools.mjs';
import { get, IMAGE, medians, podman, report, time, until } from './harness.mjs';

const MODULES = 1000;

function* viteApp() {
  for (const name of ['package.json', 'package-lock.json', '.gitignore'])
    yield [name, readFileSync(path.join(ROOT, 'test/fixtures/vite-react', name), 'utf8')];
  const numbers = Array.from({ length: MODULES }, (_, index) => index);
  yield ['index.html', '<script type="module" src="/main.js"></script>'];
  yield [
    'main.js',
    `${numbers.map((index) => `import './m/${index}.js';`).join('\n')}\ndocument.title = 'loaded';`,
  ];
  for (const index of numbers) yield [`m/${index}.js`, `export const value = ${index};`];
}

export async function window(bench) {
  const browser = bench.adopt(await chromium.launch({ executablePath: process.env.BERTH_CHROMIUM }), (each) =>
    each.close(),
  );
  /** In a new profile, so that nothing is cached. */
  const cold = (measure) => async () => {
    const page = await browser.newPage();
    const result = await measure(page);
    await page.context().close();
    return result;
  };

  const [paint] = await medians(
    5,
    cold(async (page) => {
      await page.goto(bench.url);
      await page.getByText('Welcome to Berth').waitFor();
      const painted = await page.waitForFunction(
        () => performance.getEntriesByName('first-contentful-paint')[0]?.startTime,
      );
      return painted.jsonValue();
    }),
  );
  report('First paint of the window, in a browser', paint, 'ms');

  const { id, ports, container } = await bench.open(await bench.project(viteApp()));
  await until(() => get(ports[0].url));
  const copy = path.join(bench.folder, 'copy');
  await podman('exec', container, 'cp', '-r', '/workspace', '/tmp/copy');
  await podman('cp', `${container}:/tmp/copy`, copy);
  const bare = await bench.publish(
    5173,
    `--volume=${copy}:/app`,
    '--workdir=/app',
    '--interactive',
    IMAGE,
    'npx',
    'vite',
    '--host',
  );
  const load = (url) =>
    cold(async (page) => {
      // Chromium drops waiting requests when the peer's new bridge gets an address, and such a load is made again.
      let dropped;
      page.on(
        'requestfailed',
        (request) => (dropped ||= request.failure().errorText.includes('NETWORK_CHANGED')),
      );
      const ms = await time(() => page.goto(url));
      if (dropped) return load(url)();
      if ((await page.title()) !== 'loaded') throw new Error(`${url} did not load.`);
      return ms;
    });
  const [ours, peer] = await medians(5, load(ports[0].url), load(bare.url));
  report('Cold load of a Vite app of 1,000 modules', ours, 'ms', {
    peer,
    beside: 'a published port',
    atMost: 1.3,
  });

  // Written straight to the database: no model could say this much in a benchmark's time.
  const db = bench.adopt(new Sqlite(path.join(bench.home, 'berth.db')), (each) => void each.close());
  const insert = db.prepare(
    "INSERT OR REPLACE INTO chat_rows (session_id, seq, kind, record) VALUES (?, ?, 'text', ?)",
  );
  await bench.api.app.remember.mutate({ key: 'selected', value: id });
  await bench.api.app.remember.mutate({ key: `${id}/tab`, value: 'changes' });
  for (const count of [5000, 50_000]) {
    db.transaction(() => {
      for (let seq = 1; seq <= count; seq++)
        insert.run(id, seq, JSON.stringify({ kind: 'text', text: `Message **${seq}** of the chat.` }));
    })();
    const [ms] = await medians(
      3,
      cold((page) =>
        time(() => page.goto(bench.url).then(() => page.getByText(`Message ${count} of`).waitFor())),
      ),
    );
    report(`Opening a chat of ${count.toLocaleString('en')} messages`, ms, 'ms');
  }
}
