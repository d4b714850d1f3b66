import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { openWorkbench, screenshot } from '../support/browser.ts';
import { filesOn, lines } from '../support/landing.ts';
import { git, makeProject, writeFiles } from '../support/project.ts';

const berth = useBerth();

test('the Land dialog lists what lands and what stays out, and asks before it takes work back', async () => {
  const project = makeProject({ 'src/app.txt': lines(), 'wip.txt': lines(), '.gitignore': '.env\n' });
  writeFiles(project, { 'wip.txt': lines({ 1: 'draft' }), 'creds.json': '{}', 'src/new.txt': 'new\n' });
  const session = await berth.open(project);
  const { id, branch } = session;
  await berth.sh(
    id,
    'echo more >> src/app.txt; git commit -qam First; touch .env src/added.txt; git init -q tool',
  );
  await using page = await openWorkbench(berth, { session });
  const button = (name) => page.getByRole('button', { name, exact: true });
  const list = (name) => page.getByRole('list', { name, exact: true });
  await page.getByRole('tab', { name: 'Changes' }).click();
  await button('Land').click();
  await list('Lands').getByText('added.txt').waitFor();
  expect(await list('Your earlier changes, as a separate commit').innerText()).toContain('wip.txt');
  expect(await list('Stays out').innerText()).toMatch(/creds\.json.*new\.txt.*tool.*\.env/s);
  await screenshot(page, 'land-list');
  await list('Stays out').getByRole('listitem').filter({ hasText: 'new.txt' }).getByRole('checkbox').click();
  await list('Your earlier changes, as a separate commit').getByText('new.txt').waitFor();
  await button('Land as a branch').click();
  await page.getByText(`Landed as ${branch}`).waitFor();
  expect(filesOn(project, branch)).toEqual([
    '.gitignore',
    'src/added.txt',
    'src/app.txt',
    'src/new.txt',
    'wip.txt',
  ]);

  await berth.sh(id, 'git checkout -qb other HEAD^');
  await page.locator('.session-header').getByText('other', { exact: true }).waitFor();
  await button('Land').click();
  await page
    .getByRole('list', { name: /takes back/ })
    .getByText('app.txt')
    .waitFor();
  expect(await button('Land as a branch').isDisabled()).toBe(true);
  await screenshot(page, 'land-take-back');
  await page.getByRole('checkbox', { name: /Take them back/ }).click();
  await button('Land as a branch').click();
  await expect.poll(() => git(project, 'diff', '--name-only', 'main', branch)).toBe('src/added.txt');
});
