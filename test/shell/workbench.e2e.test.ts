import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { Berth, useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, screenshot, terminalText } from '../support/browser.ts';
import { makeProject, tempFolder } from '../support/project.ts';

const berth = useBerth();

test('a terminal outlives the dock, another session and a reload, and copies, pastes and finds', async () => {
  const project = makeProject();
  const [session] = await Promise.all([
    berth.open(project, { name: 'One' }),
    berth.open(project, { name: 'Two' }),
  ]);
  await using page = await openWorkbench(berth, {
    session,
    permissions: ['clipboard-read', 'clipboard-write'],
    viewport: { width: 1024, height: 700 },
  });
  const shows = (wanted) => expect.poll(() => terminalText(page)).toMatch(wanted);
  await button(page, 'New terminal').waitFor();
  await page.keyboard.press('Control+J');
  await shows('/workspace');
  await page.keyboard.type("until [ -e go ]; do sleep 0.1; done; printf '\\e[31mneedle%s\\e[0m\\n' 42\n");
  await page.keyboard.press('Control+J');
  await command(page, 'Two');
  await page.getByRole('heading', { name: 'Two' }).waitFor();
  await berth.sh(session.id, 'touch go');
  await command(page, 'One');
  await button(page, 'Terminal 1').click();
  await shows('needle42');

  await page.reload();
  await page.locator('.xterm-fg-1', { hasText: 'needle42' }).waitFor();
  await button(page, 'Terminal 1').click();
  await page.keyboard.press('Control+Shift+F');
  await page.getByLabel('Find in the terminal').fill('needle4');
  await screenshot(page, 'terminal');
  await expectAccessible(page);
  await page.keyboard.press('Escape');
  await page.keyboard.press('Control+Shift+C');
  await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe('needle4');
  await page.keyboard.type('echo pasted-');
  await page.keyboard.press('Control+Shift+V');
  await shows('echo pasted-needle4');

  await page.keyboard.type('; yes\n');
  await shows(/^y\s+y\s+y/);
  await button(page, 'Network: Offline').click();
  await page.getByRole('menuitemradio', { name: /Online/ }).click();
  await button(page, 'Network: Online').waitFor();
  await button(page, 'Terminal 1').click();
  await page.keyboard.press('Control+C');
  await shows('/workspace');
  await page.keyboard.type('exit 5\n');
  await page.getByText('This terminal ended with exit status 5.').waitFor();
});

test('a failed setup is read, mended and rebuilt, and deleting asks about the work', async () => {
  const folder = makeProject({
    'package.json': {},
    'berth.json': { setup: 'echo "<b>no such" "package</b>"; exit 1' },
  });
  const session = await berth.api.sessions.create.mutate({ folder, yes: true, name: 'Broken' });
  await using page = await openWorkbench(berth, { session });
  await page.getByRole('alert').getByText('<b>no such package</b>').waitFor();
  await screenshot(page, 'failed-setup');
  await button(page, 'Edit settings').click();
  await page.getByLabel('Exposed ports').fill('99999');
  await button(page, 'Save').click();
  await page.getByText('"99999" is not a port.').waitFor();
  await expectAccessible(page);
  await page.getByLabel('Exposed ports').fill('');
  await page.getByLabel('Setup', { exact: true }).fill('true');
  await button(page, 'Save').click();
  await button(page, 'Sandbox: Running').waitFor();

  await berth.sh(session.id, 'echo "{ }" > package.json');
  await command(page, 'Rebuild');
  await page.getByRole('dialog').getByText('package.json').waitFor();
  await button(page, 'Connect and rebuild').waitFor();
  await screenshot(page, 'rebuild');
  await button(page, 'Cancel').click();

  await command(page, 'Delete session');
  await page.getByText('It has uncommitted changes.').waitFor();
  await button(page, 'Delete and lose the work').click();
  await page.getByRole('heading', { name: 'Welcome to Berth' }).waitFor();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await expectAccessible(page);
});

test('a missing Podman gives a screen with the cause and the fix, and Check again goes on', async () => {
  const bin = tempFolder();
  await using bare = await new Berth({ env: { PATH: bin } }).start();
  await using page = await openWorkbench(bare);
  await page.getByRole('heading', { name: 'Podman is not installed.' }).waitFor();
  await page.getByText('sudo apt install podman').waitFor();
  await screenshot(page, 'no-podman');
  writeFileSync(path.join(bin, 'podman'), `#!/bin/sh\nPATH='${process.env.PATH}' exec podman "$@"`, {
    mode: 0o755,
  });
  await button(page, 'Check again').click();
  await page.getByRole('heading', { name: 'Welcome to Berth' }).waitFor();
});
