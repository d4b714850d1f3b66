import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { button, openWorkbench, previewOf, terminalText } from '../support/browser.ts';
import { NO_MODEL, useModel } from '../support/chat.ts';
import { call, say } from '../support/model.ts';
import { keyboardOf, lookAt } from '../support/tour.ts';
import { appOf, paneOf, playWays } from '../support/ways.ts';

const berth = useBerth(NO_MODEL);
const model = useModel();

const retitle = (old, next) =>
  call('edit', { path: 'public/index.html', old: `<h1>${old}`, new: `<h1>${next}` });

test('a new user gets through the product by keyboard alone, on a small screen and at 4K', async () => {
  await using page = await openWorkbench(berth, { viewport: { width: 1024, height: 700 } });
  const { press, type, use, tabTo, command } = keyboardOf(page);
  const look = (name) => lookAt(page, name);
  const dialog = page.getByRole('dialog').or(page.getByRole('alertdialog'));
  async function visit(title, name, ready?) {
    await command(title);
    await dialog.waitFor();
    await ready?.waitFor();
    await look(name);
    await press('Escape');
    await dialog.waitFor({ state: 'detached' });
  }

  await page.getByText('Welcome to Berth').waitFor();
  await look('welcome');
  await use(button(page, /Try the sample/));
  await previewOf(page).getByText('Harbour board').waitFor();
  await look('no-model');

  await press('Control+,');
  await tabTo(page.getByLabel('Server address'));
  await type(model.url);
  await tabTo(page.getByLabel('Model name'));
  await type('scripted');
  await look('settings');
  await press('Escape');
  await button(page, 'Agent and model: scripted').waitFor();

  model.play(
    retitle('Harbour board', 'Quay board'),
    call('run', { command: 'npm test' }),
    say('It says **Quay board** now.'),
  );
  await press('Control+Alt+l');
  await type('Rename the board\n');
  await page.getByText('Quay board', { exact: true }).waitFor();
  await previewOf(page).getByText('Quay board').waitFor();
  await look('turn');

  await press('Control+Shift+M');
  await press('Control+`');
  await page.getByRole('tab', { name: 'Full logs' }).waitFor();
  await look('responsive-and-logs');
  await press('Control+Shift+M');
  await press('Control+`');

  await press('Control+p');
  await type('indexhtml');
  await page.getByRole('option', { name: /index\.html/ }).waitFor();
  await look('quick-open');
  await press('Enter');
  await expect.poll(() => page.locator('.monaco-editor.focused').count()).toBe(1);
  await press('Control+End');
  await type('Ahoy');
  await press('Control+s');
  const [{ id }] = await berth.api.sessions.list.query();
  await expect.poll(() => berth.sh(id, 'tail -c4 public/index.html')).toBe('Ahoy');
  await look('editor');
  await press('Control+Shift+G');
  await page.getByRole('textbox', { name: /Commit message/ }).waitFor();
  await look('source-control');

  await press('Control+j');
  await expect.poll(() => terminalText(page)).toContain('/workspace');
  await type('echo $((6*7))\n');
  await expect.poll(() => terminalText(page)).toContain('42');
  await look('terminal');
  await press('Control+j');

  await press('Control+Alt+2');
  await page.getByText('Ahoy').first().waitFor();
  await look('changes');
  await visit('Land the work', 'land');
  await press('Control+Alt+1');
  await visit('Share preview', 'share');
  await visit('Ports', 'ports');
  await visit('Show all checkpoints', 'checkpoints');
  await visit('Edit settings', 'edit-settings');
  await visit('Restart sandbox', 'restart');
  await visit('New session', 'new-session', page.getByLabel('Setup'));
  await visit('Settings for sandboxes', 'settings-sandboxes');

  playWays(model, {
    Calm: [retitle('Quay board', 'Calm board'), say('Calm.')],
    Bold: [retitle('Quay board', 'Bold board'), say('Bold.')],
  });
  await press('Control+Alt+l');
  await type('Find a better title');
  await press('Control+Alt+Enter');
  for (const [letter, instruction] of Object.entries({ A: 'Calm', B: 'Bold' })) {
    await tabTo(page.getByLabel(`Instruction of way ${letter}`));
    await type(instruction);
  }
  await look('ways');
  await use(button(page, 'Send 2 ways'));
  await appOf(page, 'Way A').getByText('Calm board').waitFor();
  await appOf(page, 'Way B').getByText('Bold board').waitFor();
  await paneOf(page, 'Way B').getByText('Check passed').waitFor();
  await look('compare');
  await use(button(paneOf(page, 'Way B'), /^Keep/));
  await dialog.getByText('index.html').waitFor();
  await look('keep');
  await use(button(dialog, /^Keep/));
  await previewOf(page).getByText('Bold board').waitFor();

  await command('Pause sandbox');
  await page.getByText('Preview paused').waitFor();
  await look('paused');
  await press('Control+Alt+0');
  await page.getByRole('heading', { name: 'Tasks' }).waitFor();
  await look('tasks');
  await command('Show storage');
  await page
    .getByText(/\d [KM]B/)
    .first()
    .waitFor();
  await look('storage');
});
