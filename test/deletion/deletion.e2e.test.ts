import { expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, screenshot } from '../support/browser.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();

test('the Delete dialog names the work, and Storage restores and empties Recently deleted', async () => {
  const project = makeProject({ '.gitignore': '.env\n' });
  await berth.api.sessions.create.mutate({ folder: project, yes: true, status: 'todo', name: 'Later' });
  const session = await berth.open(project, { name: 'Tide table' });
  const { id } = session;
  await berth.sh(id, 'echo KEY=1 > .env; echo x > notes.md');
  await using page = await openWorkbench(berth, { session });
  const dialog = page.getByRole('dialog');
  await page.getByRole('tab', { name: 'Changes' }).waitFor();
  await command(page, 'Delete session');
  await dialog.getByText('.env').waitFor();
  await screenshot(page, 'delete-work');
  await button(dialog, 'Cancel').click();
  await dialog.waitFor({ state: 'detached' });

  await berth.sh(id, 'rm .env notes.md');
  await command(page, 'Delete session');
  await button(dialog, 'Delete').click();
  await dialog.waitFor({ state: 'detached' });
  await command(page, 'Storage');
  const deleted = page.getByRole('region', { name: 'Recently deleted' });
  await deleted.waitFor();
  await screenshot(page, 'recently-deleted');
  await expectAccessible(page);
  await button(deleted, 'Restore Tide table').click();
  await deleted.waitFor({ state: 'detached' });

  await berth.api.sessions.remove.mutate({ id });
  await button(deleted, 'Empty…').click();
  await button(dialog, 'Empty').click();
  await dialog.waitFor({ state: 'detached' });
  expect(await berth.api.sessions.deleted.query()).toEqual([]);
  expect(berth.container(id)).toBe('');
});
