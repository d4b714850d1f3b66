import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, previewOf, screenshot } from '../support/browser.ts';
import { NO_MODEL, turn, useModel } from '../support/chat.ts';
import { call, say } from '../support/model.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);

test('the timeline rewinds a session in place after asking, Preview follows, and it is undone and forked', async () => {
  const web = { command: 'python3 -m http.server 8000', port: 8000, frontend: true };
  const project = makeProject({ 'index.html': '<h1>Harbour</h1>', 'berth.json': { services: { web } } });
  const session = await berth.open(project, { inPlace: true, name: 'Shop' });
  const script = 'echo "<h1>Lagoon</h1>" > index.html; touch style.css';
  model.play(call('run', { command: script }), say('It is a lagoon now.'));
  await turn(berth, session.id, 'Rename the page', { options: { yes: true } });

  await using page = await openWorkbench(berth, { session, viewport: { width: 1024, height: 700 } });
  const [chat, dialog] = [page.getByRole('region', { name: 'Chat' }), page.getByRole('dialog')];
  await previewOf(page).getByText('Lagoon').waitFor();
  await button(chat, 'Take a checkpoint').click();
  await dialog.getByLabel('Name').fill('Looks good');
  await page.keyboard.press('Enter');
  await chat.getByText('Looks good').waitFor();
  await screenshot(page, 'timeline');

  await button(chat, 'Rewind to here').first().click();
  await dialog.getByText('2 files in your folder will change').waitFor();
  expect(await dialog.getByRole('listitem').allTextContents()).toEqual([
    'index.htmlChanged',
    'style.cssDeleted',
  ]);
  await screenshot(page, 'rewind');
  await button(dialog, 'Rewind').click();
  await previewOf(page).getByText('Harbour').waitFor();
  expect(readFileSync(path.join(project, 'index.html'), 'utf8')).toBe('<h1>Harbour</h1>');
  await expect.poll(() => chat.getByRole('textbox').inputValue()).toBe('Rename the page');
  expect(await chat.getByText('It is a lagoon now.').count()).toBe(0);
  await screenshot(page, 'rewound');

  await button(chat, /^Undo: Rewound/).click();
  await button(dialog, 'Undo rewind').click();
  await chat.getByText('It is a lagoon now.').waitFor();
  await previewOf(page).getByText('Lagoon').waitFor();
  await expectAccessible(page);

  await command(page, 'Show all checkpoints');
  await dialog.getByText('Each session keeps').waitFor();
  await screenshot(page, 'checkpoints');
  await button(dialog.getByRole('listitem').filter({ hasText: 'Rename the page' }), 'Fork from here').click();
  await page.getByRole('heading', { name: 'Shop fork' }).waitFor();
  await previewOf(page).getByText('Harbour').waitFor();
  await screenshot(page, 'forked');
});
