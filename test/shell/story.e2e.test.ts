import { readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { button, openWorkbench, previewOf, screenshot, terminalText } from '../support/browser.ts';
import { git, makeProject } from '../support/project.ts';

const berth = useBerth();

async function changeHeading(page, word) {
  await page.getByRole('tab', { name: 'Files' }).click();
  await page.getByRole('treeitem', { name: 'src' }).click();
  await page.getByRole('treeitem', { name: 'App.jsx' }).click();
  await page.locator('.view-line', { hasText: 'Hello' }).click();
  await page.keyboard.press('End');
  for (const _ of '</h1>') await page.keyboard.press('ArrowLeft');
  await page.keyboard.insertText(` ${word}`);
  await screenshot(page, 'editor');
  await button(page, 'Save').click();
  await page.getByRole('tab', { name: 'Preview' }).click();
}

async function runTests(page) {
  await button(page, 'New terminal').click();
  await expect.poll(() => terminalText(page)).toContain('/workspace');
  await page.keyboard.type('npm test\n');
  await expect.poll(() => terminalText(page)).toMatch(/pass 1\s+. fail 0/);
}

// Both begin at the welcome screen.
beforeEach(() => berth.removeSessions());

test('two sessions of an unmodified Vite project are edited, previewed and tested side by side', async () => {
  const project = makeProject({}, { fixture: 'vite-react', name: 'my-app' });
  await using one = await openWorkbench(berth);
  await button(one, /Open a folder/).waitFor();
  await screenshot(one, 'welcome');
  await button(one, /Open a folder/).click();
  await one.getByRole('combobox', { name: 'Folder' }).fill(project);
  await one.keyboard.press('Enter');
  expect(await one.getByLabel('Setup').inputValue()).toBe('npm ci');
  expect(await one.getByLabel('Command').inputValue()).toBe('npm run dev');
  await one.getByLabel('Name', { exact: true }).fill('First');
  await screenshot(one, 'new-session');
  await button(one, 'Approve and start').click();
  await one.getByLabel('Setup output').getByText('npm ci').waitFor();
  await screenshot(one, 'preparing');
  await previewOf(one).getByText('Count is 0').click();

  await using two = await openWorkbench(berth);
  await button(two, 'New session in my-app').click();
  await two.getByLabel('Name', { exact: true }).fill('Second');
  await button(two, 'Start session').click();
  await two.getByRole('heading', { name: 'Second' }).waitFor();
  await previewOf(two).getByText('Count is 0').click();

  await changeHeading(one, 'one');
  await previewOf(one).getByText('Hello Vite one').waitFor();
  await changeHeading(two, 'two');
  await previewOf(two).getByText('Hello Vite two').waitFor();
  // The count lives in the page's memory, so neither page was reloaded, by its own edit or the other's.
  expect(await previewOf(one).locator('main').innerText()).toMatch(/^Hello Vite one\s+Count is 1$/);
  expect(await previewOf(two).locator('main').innerText()).toMatch(/^Hello Vite two\s+Count is 1$/);

  await runTests(one);
  await runTests(two);
  await screenshot(one, 'story');

  const [first, second] = await berth.api.sessions.list.query();
  expect([first.ports[0].port, second.ports[0].port]).toEqual([5173, 5173]);
  expect(new URL(first.ports[0].url).hostname).not.toBe(new URL(second.ports[0].url).hostname);
  expect(readFileSync(path.join(first.workspace, 'src/App.jsx'), 'utf8')).toContain(
    '<h1>Hello Vite one</h1>',
  );
  expect(git(project, 'status', '--porcelain', '--ignored')).toBe('');

  // The second session installed nothing, yet Vite can optimise again over the sealed packages.
  await berth.sh(second.id, 'npx vite optimize --force && test -f node_modules/.vite/deps/react.js');
  await berth.sh(second.id, 'npm ci --offline && test -d node_modules/vite');
  await berth.sh(first.id, 'test -d node_modules/vite');
});

test('one click on the sample gives a live preview with its API', async () => {
  await using page = await openWorkbench(berth);
  await button(page, /Try the sample/).click();
  await previewOf(page)
    .getByRole('button', { name: /Depart/ })
    .first()
    .waitFor();
  await button(page, 'Network: Offline').waitFor();
  await screenshot(page, 'sample');
});
