import { afterEach, expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, previewOf, screenshot } from '../support/browser.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();
const project = makeProject(
  {
    'index.html': '<h1 style="height: 90vh">Tides</h1>',
    'berth.json': {
      services: { web: { command: 'python3 -m http.server 8000', port: 8000, frontend: true } },
    },
  },
  { name: 'tides' },
);
const set = (settings) => berth.api.settings.update.mutate(settings);
const reaches = (id, state) => expect.poll(async () => (await berth.session(id)).state).toBe(state);

afterEach(async () => {
  await set({ ...berth.settings, askAfterSeconds: 300, countdownSeconds: 60 });
  await berth.removeSessions();
});

test('a window holds what it shows, asks "Still there?", and wakes a sandbox only when the user turns to it', async () => {
  const session = await berth.open(project, { name: 'Tide table' });
  const { id } = session;
  await using page = await openWorkbench(berth, { session });
  const heading = previewOf(page).getByText('Tides');
  await heading.waitFor();
  await set({ turnedAwaySeconds: 0, closedSeconds: 0, askAfterSeconds: 2, countdownSeconds: 600 });
  await expect.poll(() => berth.api.awake.heldBy.query({ id })).toEqual(['viewer']);
  const card = page.getByRole('alert', { name: 'Still there?' });
  await card.waitFor();
  await screenshot(page, 'still-there');
  const shown = await card.elementHandle();
  await heading.click();
  await shown.waitForElementState('hidden');

  await set({ askAfterSeconds: 0, countdownSeconds: 1 });
  await page.getByText('Preview paused').waitFor();
  await set({ askAfterSeconds: 300 });
  await screenshot(page, 'paused');
  await button(page, 'Start preview').click();
  await reaches(id, 'ready');

  await button(page, 'Settings').click();
  await reaches(id, 'paused');
  await page.getByRole('radio', { name: 'Sandboxes' }).click();
  await page.getByLabel('Awake after you turn away').fill('60');
  await page.keyboard.press('Enter');
  await expect.poll(async () => (await berth.api.settings.get.query()).values.turnedAwaySeconds).toBe(3600);
  await screenshot(page, 'settings');
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await page.getByRole('tab', { name: 'Files' }).click();
  await reaches(id, 'ready');

  await command(page, 'Restart sandbox');
  await button(page.getByRole('dialog'), 'Restart sandbox').click();
  await button(page, 'Sandbox: Stopped').waitFor();
  await page.getByRole('tab', { name: 'Preview' }).click();
  await heading.waitFor();
});

test('tasks are planned, found, dragged and started on the board, within the limit', async () => {
  const running = await berth.open(project, { name: 'Tide table' });
  await berth.api.sessions.create.mutate({
    folder: makeProject(undefined, { name: 'charts' }),
    status: 'backlog',
    name: 'Depth soundings',
    description: 'Import the survey and draw contour lines.',
  });
  await set({ sandboxLimit: 1 });
  await using page = await openWorkbench(berth);
  await button(page, 'Tasks').click();
  const column = (name) => page.getByRole('region', { name, exact: true });
  await page.getByRole('combobox', { name: 'Project' }).click();
  await page.getByRole('option', { name: 'tides' }).click();
  await button(page, 'Depth soundings').waitFor({ state: 'detached' });
  await button(page, 'New task').click();
  await page.getByLabel('Name', { exact: true }).fill('Moon phases');
  await page.getByLabel('Description').fill('Show the moon beside each day.');
  await button(page, 'Add to todo').click();
  await page.getByRole('combobox', { name: 'Project' }).click();
  await page.getByRole('option', { name: 'All projects' }).click();
  await column('Todo').getByText('Moon phases').waitFor();
  await screenshot(page, 'tasks');
  await expectAccessible(page);
  await page.getByLabel('Search tasks').fill('CONTOUR');
  await expect.poll(() => page.locator('.task-name').allInnerTexts()).toEqual(['Depth soundings']);
  await page.locator('.task-card').dragTo(column('Todo'));
  await column('Todo').getByText('Depth soundings').waitFor();
  await page.getByLabel('Search tasks').fill('');

  await button(page, 'Actions for Tide table').click();
  await page.getByRole('menuitem', { name: 'Details' }).click();
  await page.getByText(/^Memory [\d.]+ MB/).waitFor();
  await screenshot(page, 'details');
  await page.keyboard.press('Escape');

  await button(page, 'Moon phases').click();
  expect(await page.getByLabel('Description').inputValue()).toBe('Show the moon beside each day.');
  expect(await page.getByRole('tab', { name: 'Preview' }).count()).toBe(0);
  await screenshot(page, 'task');
  await button(page, 'Start').click();
  const dialog = page.getByRole('dialog', { name: 'Sandbox Limit Reached' });
  expect(await button(dialog, 'Stop 1 Task & Start').isDisabled()).toBe(true);
  await dialog.getByText('tides · berth/tide-table').click();
  await screenshot(page, 'limit');
  await button(dialog, 'Stop 1 Task & Start').click();
  await previewOf(page).getByText('Tides').waitFor();
  expect((await berth.session(running.id)).state).toBe('stopped');

  await button(page, 'Stop sandbox of Moon phases').click();
  await button(page, 'Sandbox: Stopped').waitFor();
  await command(page, 'Show storage');
  await page.getByRole('row', { name: /Moon phases/ }).waitFor();
  await screenshot(page, 'storage');
});
