import { expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { useBerth } from '../support/berth.ts';
import { button, openWorkbench, screenshot } from '../support/browser.ts';
import { git, makeProject } from '../support/project.ts';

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

test('the New session dialog gives plain text and production secrets only when they are ticked', async () => {
  const files = { '.gitignore': '.env*', '.env.production': 'LIVE', '.env.live': 'LIVE', 'key.txt': 'plain' };
  const folder = makeProject({ ...files, '.gitattributes': 'key.txt filter=crypt' }, { name: 'vault' });
  for (const direction of ['clean', 'smudge'])
    git(folder, 'config', `filter.crypt.${direction}`, 'tr a-z n-za-m');
  git(folder, 'add', '--renormalize', '.');
  git(folder, 'commit', '--quiet', '--message', 'Encrypt');
  const session = await berth.open(folder);
  expect(await berth.sh(session.id, 'cat key.txt')).toBe('cynva');

  await using page = await openWorkbench(berth, { session });
  const plainText = page.getByRole('checkbox', {
    name: 'Give the session the plain text of encrypted files',
  });
  async function start(name, choose) {
    await button(page, 'New session in vault').click();
    await page.getByLabel('Name', { exact: true }).fill(name);
    expect(await plainText.isChecked()).toBe(false);
    await choose();
    await screenshot(page, `new-session-${name}`);
    await button(page, 'Start session').click();
    await page.getByRole('heading', { name, exact: true }).waitFor();
    const { id } = (await berth.api.sessions.list.query()).find((each) => each.name === name);
    await berth.settled(id);
    return id;
  }
  expect(await berth.sh(await start('Plain', () => plainText.click()), 'cat key.txt')).toBe('plain');
  const inPlace = await start('Here', async () => {
    await page.getByRole('radio', { name: 'In place' }).click();
    await page.getByRole('checkbox', { name: '.env.live' }).click();
    expect(await plainText.count()).toBe(0);
    await expectAccessible(page);
  });
  expect(await berth.sh(inPlace, 'grep -l LIVE .env.*')).toBe('.env.live');
});
