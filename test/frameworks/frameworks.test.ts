import { expect, test, vi } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { button, openWorkbench, previewOf, screenshot, WAIT_MS } from '../support/browser.ts';
import { request } from '../support/http.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();

const served = (setup, command, port) => ({
  'berth.json': { setup, services: { web: { command, port, frontend: true } } },
});

/** Picks an element, and gives what the card says of it. */
async function pick(page, element) {
  await button(page, 'Pick').click();
  await vi.waitUntil(
    () => element.evaluate((each) => getComputedStyle(each).cursor === 'crosshair'),
    WAIT_MS,
  );
  await element.click();
  return page.getByRole('region', { name: 'Picked element' }).innerText();
}

const browserErrors = async (id) =>
  (await berth.api.services.tail.query({ id, service: 'browser', lines: 200 })).match(/^\[error\].*/gm);

test.concurrent('a first answer that takes two minutes is not cut off', async () => {
  const slow = `node -e "require('http').createServer((_, r) => setTimeout(() => r.end('done'), 125000)).listen(3000)"`;
  const { id, ports } = await berth.open(makeProject(served('', slow, 3000)));
  await berth.untilListening(id, 3000);
  // A viewer's hold, so that it is not paused for being idle.
  const watching = setInterval(() => request(`${ports[0].url}/__berth/viewing`, { method: 'POST' }), 10_000);
  expect((await request(ports[0].url).finally(() => clearInterval(watching))).text).toBe('done');
});

test.concurrent('Next.js hydrates, runs a server action and reloads hot', async () => {
  const session = await berth.open(makeProject({}, { fixture: 'next' }));
  await using page = await openWorkbench(berth, { session });
  const app = previewOf(page);
  await button(app, 'Count is 0').click();
  await button(app, 'Sign in').click();
  await app.getByText('Signed in as guest').waitFor();
  await berth.sh(session.id, "sed -i 's/Count is/Clicks:/' app/Counter.jsx");
  await button(app, 'Clicks: 1').waitFor();
  await button(page, 'Refresh').click();
  await button(app, 'Clicks: 0').waitFor();
  await app.getByText('Signed in as guest').waitFor();
  expect(await pick(page, button(app, 'Clicks: 0'))).toMatch(/Counter\s+app\/Counter\.jsx:8/);
  await screenshot(page, 'framework-next');
  expect(await browserErrors(session.id)).toBeNull();
});

test('Vite with React names the component and line of a picked element', async () => {
  const session = await berth.open(makeProject({}, { fixture: 'vite-react' }));
  await using page = await openWorkbench(berth, { session });
  await previewOf(page).getByText('Count is 0').click();
  expect(await pick(page, previewOf(page).getByText('Hello Vite'))).toMatch(/App\s+src\/App\.jsx:8/);
  await button(page, 'src/App.jsx:8').click();
  await page.locator('.view-line', { hasText: 'Hello' }).waitFor();
  expect(await browserErrors(session.id)).toBeNull();
});

test('Vite with Vue and Svelte reloads hot, and names their files', async () => {
  const project = makeProject({
    ...served(
      'npm install vite vue @vitejs/plugin-vue svelte @sveltejs/vite-plugin-svelte',
      'npx vite',
      5173,
    ),
    'package.json': { type: 'module' },
    'vite.config.js': `import vue from '@vitejs/plugin-vue'; import { svelte } from '@sveltejs/vite-plugin-svelte';
      export default { plugins: [vue(), svelte()] };`,
    'index.html':
      '<!doctype html><div id="a"></div><div id="b"></div><script type="module" src="/main.js"></script>',
    'main.js': `import { createApp } from 'vue'; import { mount } from 'svelte';
      import One from './One.vue'; import Two from './Two.svelte';
      createApp(One).mount('#a'); mount(Two, { target: document.querySelector('#b') });`,
    'One.vue': '<template><h1>From Vue</h1></template>',
    'Two.svelte': '\n<h2>From Svelte</h2>',
  });
  const session = await berth.open(project);
  await using page = await openWorkbench(berth, { session });
  await previewOf(page).getByText('From Svelte').waitFor();
  await berth.sh(session.id, "sed -i 's/From/Still/' One.vue Two.svelte");
  expect(await pick(page, previewOf(page).getByText('Still Vue'))).toMatch(/One\s+One\.vue/);
  expect(await pick(page, previewOf(page).getByText('Still Svelte'))).toMatch(/Two\s+Two\.svelte:2/);
});
