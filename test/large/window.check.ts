import { beforeAll, expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, previewOf, screenshot, terminalText } from '../support/browser.ts';
import { testImage } from '../support/images.ts';
import { makeProject, writeFiles } from '../support/project.ts';
import { djangoProject } from '../support/projects.ts';

const berth = useBerth();
// The first time, this installs Debian's packages.
beforeAll(() => testImage('django'), 600_000);

test('a Django project with PostgreSQL goes from Open a folder to its preview on one approval', async () => {
  const folder = await djangoProject();
  await using page = await openWorkbench(berth);
  await button(page, /Open a folder/)
    .first()
    .click();
  await page.getByRole('dialog').getByRole('combobox').fill(folder);
  await page.keyboard.press('Enter');

  const dialog = page.getByRole('dialog', { name: 'New session' });
  for (const file of ['requirements.txt', 'manage.py', 'compose.yaml', '.devcontainer/devcontainer.json'])
    await dialog.getByText(`from ${file}`).first().waitFor();
  expect(await dialog.getByLabel('Files to copy').inputValue()).toBe('.env');
  await button(dialog, 'Copy .env.production').waitFor();
  const ignored = dialog.getByRole('region', { name: 'Ignored by Berth' });
  expect(await ignored.innerText()).toContain('db: the mount of ./seed, privileged');
  await screenshot(page, 'projects-approval');
  await ignored.scrollIntoViewIfNeeded();
  await screenshot(page, 'projects-approval-end');
  await expectAccessible(page);
  await button(dialog, 'Approve and start').click();

  await previewOf(page)
    .getByRole('heading', { name: /^[1-9]\d* permissions/ })
    .waitFor();
  await previewOf(page).getByText('/workspace/.venv').waitFor();
  const [{ id }] = await berth.api.sessions.list.query();
  expect(await berth.sh(id, 'command -v python; git status --porcelain')).toBe('/workspace/.venv/bin/python');

  await command(page, 'New terminal');
  await expect.poll(() => terminalText(page)).toContain('/workspace');
  // What curl says when it is offline, without asking any name server.
  await page.keyboard.type("command -v python; printf 'Could not %s host\\n' resolve\n");
  await expect.poll(() => terminalText(page)).toContain('/workspace/.venv/bin/python');
  const offer = button(page.getByRole('region', { name: 'Terminals' }), 'Go online for 10 minutes');
  await offer.waitFor();
  await screenshot(page, 'projects-offer');
  await expectAccessible(page);
  await offer.click();
  await page.getByText(/^Online (10:0\d|\d:\d\d)$/).waitFor();
  await offer.waitFor({ state: 'hidden' });
  expect(await berth.sh(id, 'python manage.py showmigrations auth')).toContain('[X] 0001_initial');
  await command(page, 'Claim a localhost port');
  await screenshot(page, 'projects-claim');
  await page.keyboard.press('Escape');
  await command(page, 'Switch the network to Offline');
  await button(page, 'Network: Offline').waitFor();
});

test('a project is prepared for offline, and its environment is offered when setup cannot download', async () => {
  await berth.removeSessions();
  const folder = makeProject(
    {
      'index.html': '<h1>Aboard</h1>',
      'berth.json': {
        image: await testImage('musl'),
        setup: 'if [ -e unplugged ]; then echo getaddrinfo EAI_AGAIN; exit 1; fi',
        services: { web: { command: 'httpd -f -p $PORT', port: 8000, frontend: true } },
        migrate: 'test ! -e unplugged',
      },
    },
    { name: 'shop' },
  );
  const first = await berth.open(folder);
  await using page = await openWorkbench(berth, { session: first, viewport: { width: 1024, height: 700 } });
  await button(page, 'Network: Offline').waitFor();
  await command(page, 'Prepare for offline');
  await button(page, 'Prepare').click();
  const done = page.getByRole('dialog', { name: 'Ready for offline' });
  await done.getByText('web listens on port 8000.').waitFor();
  await expectAccessible(page);
  await button(done, 'Close').click();

  writeFiles(folder, { unplugged: '', 'requirements.txt': '' });
  await berth.api.sessions.create.mutate({ folder, name: 'On the plane' });
  await berth.api.sessions.remove.mutate({ id: first.id, force: true });
  await page.getByText('On the plane').first().click();
  await page.getByText('requirements.txt changed since').waitFor();
  await screenshot(page, 'projects-last-good');
  await button(page, 'Use the last good environment').click();
  await previewOf(page).getByRole('heading', { name: 'Aboard' }).waitFor();
  await button(page, 'Run again').waitFor();
  await screenshot(page, 'projects-migrate');

  await command(page, 'Show storage');
  await button(page, 'Forget shop').waitFor();
  await screenshot(page, 'projects-storage');
  await button(page, 'Forget shop').click();
  await button(page, 'Forget').click();
  await button(page, 'Forget shop').waitFor({ state: 'hidden' });
});
