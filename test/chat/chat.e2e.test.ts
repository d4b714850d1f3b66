import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { beforeEach, expect, test } from 'vitest';
import { ChatStore } from '../../src-main/store/chat.ts';
import { expectAccessible } from '../support/axe.ts';
import { useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, screenshot } from '../support/browser.ts';
import { NO_MODEL, PNG, turn, useModel } from '../support/chat.ts';
import { call, refuse, say } from '../support/model.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth(NO_MODEL);
const model = useModel();
let session, other;

const box = (page) => page.getByRole('textbox', { name: 'Message', exact: true });
const log = (page) => page.getByRole('log', { name: 'Conversation' });

beforeEach(async () => {
  await berth.removeSessions();
  const files = {
    'src/tide.js': 'export function tide(hour) {\n  return hour % 12;\n}\n',
    'README.md': '# Tides\n',
  };
  [session, other] = await Promise.all([
    berth.open(makeProject(files, { name: 'tides' }), { inPlace: true }),
    berth.open(makeProject(files, { name: 'charts' }), { name: 'Elsewhere' }),
  ]);
});

test('from no model to a reviewed turn, with chips, a question, a queue and a retry', async () => {
  await berth.api.agent.models.save.mutate({ url: '', model: '' });
  await using page = await openWorkbench(berth, { session });
  await page.getByText('The agent needs a model').waitFor();
  await screenshot(page, 'chat-no-model');
  await box(page).fill('Make the tide turn every six hours in ');
  await page.keyboard.press('Enter');
  await page.getByText('No model is set up.').waitFor();
  expect(await box(page).inputValue()).toContain('every six hours');

  await button(page, 'Open Settings').click();
  await page.getByLabel('Server address').fill(`127.0.0.1:${model.port}`);
  await page.getByLabel('Key', { exact: true }).fill('sk-typed');
  await button(page, 'List models').click();
  await page.getByRole('combobox', { name: 'Models on this server' }).click();
  await page.getByRole('option', { name: 'scripted', exact: true }).click();
  model.play(({ messages }) => call('read', { path: messages[0].content.split(' ').at(-1) }));
  await button(page, 'Test tool calling').click();
  await page.getByText('The model calls tools.').waitFor();
  expect(model.seen.at(-1).headers.authorization).toBe('Bearer sk-typed');
  expect(await page.getByLabel('Key', { exact: true }).inputValue()).toBe('');
  await screenshot(page, 'chat-settings');
  await expectAccessible(page);
  await button(page, 'Close').click();

  await box(page).click();
  await page.keyboard.press('ControlOrMeta+End');
  await page.keyboard.type('@tid');
  await page.getByRole('option', { name: /tide.js/ }).waitFor();
  await screenshot(page, 'chat-mention');
  await page.getByRole('option', { name: /tide.js/ }).click();
  await page
    .locator('.composer input[type=file]')
    .setInputFiles({ name: 'sketch.png', mimeType: 'image/png', buffer: PNG });
  for (const type of ['paste', 'drop']) {
    await box(page).evaluate((element, type) => {
      const data = new DataTransfer();
      data.items.add(new File([`words by ${type}`], `${type}.txt`));
      const init = { clipboardData: data, dataTransfer: data, bubbles: true, cancelable: true };
      element.dispatchEvent(type === 'paste' ? new ClipboardEvent(type, init) : new DragEvent(type, init));
    }, type);
  }
  await button(page, 'paste.txt').waitFor();
  await button(page, 'sketch.png').waitFor();
  await button(page, 'Remove drop.txt').click();

  model.play(
    [
      { reasoning: 'The period is twelve now.' },
      ...call('plan', { steps: ['Change the period', 'Check it', 'Report'], done: 1 }),
    ],
    call('read', { path: 'src/tide.js' }),
    [
      ...say('The period is **12** hours. I will halve it.'),
      ...call('edit', { path: 'src/tide.js', old: '12', new: '6' }),
    ],
    call('run', {
      command: 'echo checking the tide; until [ -e /tmp/go ]; do sleep 0.05; done; date > checked.txt',
    }),
    refuse(500, 'The model ran out of memory'),
    say(
      'The tide now turns every six hours:\n\n```js\ntide(7) // 1\n```\n\n- changed [`tide.js`](src/tide.js:2)\n- ran a check',
    ),
    say('You are welcome.'),
  );
  await button(page, 'Send').click();
  await button(page, 'Allow once').waitFor();
  expect(JSON.stringify(model.requests[0])).toMatch(
    /hours in src\/tide.js.*hour % 12.*words by paste.*image_url/,
  );
  expect(JSON.stringify(model.requests[0])).not.toContain('words by drop');
  expect(await page.getByRole('list', { name: 'Goes with the message' }).count()).toBe(0);
  expect(await page.getByText('The period is twelve now.').count()).toBe(0);
  await page.getByRole('img', { name: 'Needs an answer' }).waitFor();
  await box(page).fill('Thank you');
  await page.keyboard.press('Enter');
  await page.getByRole('list', { name: 'Queued messages' }).getByText('Thank you').waitFor();
  await screenshot(page, 'chat-asking');
  await expectAccessible(page);
  await button(page, 'Allow once').click();
  await log(page).getByText('checking the tide', { exact: true }).waitFor();
  await berth.sh(session.id, 'touch /tmp/go');

  await page.getByText('The model ran out of memory').waitFor();
  await page.setViewportSize({ width: 1024, height: 700 });
  await screenshot(page, 'chat-failed-small');
  await page.setViewportSize({ width: 1440, height: 900 });
  await button(page, 'Retry').click();
  await log(page).getByText('You are welcome.').waitFor();
  await button(page, 'Reasoning').click();
  await page.getByText('The period is twelve now.').waitFor();

  await button(log(page), 'Review').last().click();
  const review = page.getByRole('region', { name: 'Last turn' });
  await review.getByText('checked.txt').waitFor();
  await screenshot(page, 'chat-last-turn');
  await expectAccessible(page);
  await berth.sh(session.id, 'echo mine >> checked.txt');
  await button(review, 'Undo turn').click();
  await button(page.getByRole('dialog'), 'Undo turn').click();
  await review.getByRole('status').getByText('checked.txt').waitFor();
  await screenshot(page, 'chat-undone');
  expect(readFileSync(path.join(session.workspace, 'src/tide.js'), 'utf8')).toContain('% 12');
  expect(existsSync(path.join(session.workspace, 'checked.txt'))).toBe(true);
});

test('model output and artifacts run nothing in the workbench and load nothing; other sessions notify', async () => {
  await berth.api.agent.models.save.mutate({ url: model.url, model: 'scripted' });
  await using page = await openWorkbench(berth, { session });
  await box(page).waitFor();
  const beacon = `${model.url}/beacon`;
  const script = `fetch('${beacon}').catch(() => document.body.append('Origin ' + origin + ', no network'))`;
  const markdown = `# Findings\n\n![chart](${beacon}) <img src="${beacon}" onerror="window.ran=1"> <script>window.ran=1</script> [link](javascript:window.ran=1)\n\n| Port | Depth |\n|---|---|\n| North | 4 m |\n\n- [x] Sounded\n- [ ] Charted`;
  model.play(
    call('publish', { title: 'Report', kind: 'report', content: markdown }),
    call('publish', {
      title: 'Chart',
      kind: 'image',
      content:
        '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="80"><circle cx="40" cy="40" r="30"/></svg>',
    }),
    call('publish', {
      title: 'Demo',
      kind: 'html',
      content: `<body><img src="${beacon}" alt=""><script>${script}</script>`,
    }),
    say(markdown),
  );
  expect(await page.getByRole('tab', { name: 'Artifacts' }).count()).toBe(0);
  await turn(berth, other.id, 'Publish');
  await page.getByText('“Elsewhere” has finished.').waitFor();
  await page.getByRole('img', { name: 'Turn ended' }).waitFor();
  await button(page.locator('.toasts'), 'Show').click();

  await log(page).getByRole('heading', { name: 'Findings' }).waitFor();
  await berth.api.sandbox.pause.mutate({ id: other.id });
  await button(page, 'Open Demo').click();
  await page.frameLocator('iframe[title="Demo"]').getByText('Origin null, no network').waitFor();
  await page.getByRole('tab', { name: 'Chart' }).click();
  await expect.poll(() => page.locator('.artifact-picture').evaluate((image) => image.naturalWidth)).toBe(80);
  await page.getByRole('tab', { name: 'Report' }).click();
  await page.getByRole('article').getByRole('cell', { name: 'North' }).waitFor();
  await screenshot(page, 'chat-artifacts');
  await expectAccessible(page);
  const [saved] = await Promise.all([page.waitForEvent('download'), button(page, 'Save a copy').click()]);
  expect([saved.suggestedFilename(), readFileSync(await saved.path(), 'utf8')]).toEqual([
    'Report.md',
    markdown,
  ]);
  expect(await page.locator('.markdown :is(img, script, a)').count()).toBe(0);
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
  expect(model.seen.map(({ url }) => url)).not.toContain('/v1/beacon');
});

test('a chat of 5,000 messages draws only its end, and scrolls back without a jump', async () => {
  await berth.api.agent.models.save.mutate({ url: model.url, model: 'scripted' });
  const db = new Sqlite(`${berth.home}/berth.db`);
  const store = new ChatStore(db);
  db.transaction(() => {
    for (let n = 1; n <= 5000; n++)
      store.add(session.id, { kind: 'text', text: n === 4990 ? '> '.repeat(6000) : `Message **${n}**.` });
  }).immediate();
  db.close();
  await using page = await openWorkbench(berth, { session });
  await log(page).locator('strong', { hasText: '5000' }).waitFor();
  const rows = page.locator('.chat-row');
  expect(await rows.count()).toBe(80);

  const oldest = log(page).getByText('Message 4921.');
  await oldest.scrollIntoViewIfNeeded();
  const { y } = await oldest.boundingBox();
  await expect.poll(() => rows.count()).toBe(160);
  model.play(say('A late reply\n\nof two paragraphs'));
  await turn(berth, session.id);
  await log(page).getByText('of two paragraphs').waitFor();
  expect((await oldest.boundingBox()).y).toBeCloseTo(y, -1);

  await command(page, 'Write to the agent');
  await expect.poll(() => box(page).evaluate((element) => element === document.activeElement)).toBe(true);
  await button(page, 'Go to the latest').click();
  await button(page, 'Go to the latest').waitFor({ state: 'detached' });
});
