import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { button, openWorkbench, screenshot } from '../support/browser.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();

test('a failed setup offers to retry with the files that it did not get', async () => {
  const folder = makeProject({
    '.gitignore': '.env',
    '.env': 'KEY=1',
    'berth.json': { setup: 'cp .env /seen' },
  });
  const session = await berth.api.sessions.create.mutate({
    folder,
    yes: true,
    overrides: { copy: ['.env'] },
  });
  await using page = await openWorkbench(berth, { session });
  await page.getByText('Setup ran without .env').first().waitFor();
  await screenshot(page, 'setup-without-copies');
  await button(page, 'Retry with .env').first().click();
  await expect.poll(async () => (await berth.session(session.id)).state).toBe('ready');
  expect(await berth.sh(session.id, 'cat /seen')).toBe('KEY=1');
});
