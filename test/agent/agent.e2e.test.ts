import { beforeAll, expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { button, openWorkbench, previewOf, screenshot } from '../support/browser.ts';
import { NO_MODEL, turn, useModel } from '../support/chat.ts';
import { describeDesktop, openDesktop } from '../support/desktop.ts';
import { call, say } from '../support/model.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);
let session;

beforeAll(async () => {
  session = await berth.open(makeProject({}, { fixture: 'vite-react', name: 'my-app' }));
});

const lastMessage = () => model.requests[0].messages.findLast(({ role }) => role === 'user').content;

test('from Pick to a message, an edit, a hot update and Last turn; then from an error to its fix', async () => {
  await berth.sh(session.id, 'echo mine > notes.txt');
  await using page = await openWorkbench(berth, { session });
  const [preview, chat] = [previewOf(page), page.getByRole('region', { name: 'Chat' })];
  await chat.getByText('Preview ready').waitFor();
  await preview.getByRole('button').click();
  const clicked = await preview.getByRole('button').innerText();

  await button(page, 'Pick').click();
  await expect
    .poll(() => preview.locator('body').evaluate((body) => getComputedStyle(body).cursor))
    .toBe('crosshair');
  await preview.getByRole('heading', { name: 'Hello Vite' }).click();
  await button(page.getByRole('region', { name: 'Picked element' }), 'Add to chat').click();
  await button(chat, 'h1 in App').waitFor();
  const box = chat.getByRole('textbox');
  await expect.poll(() => box.evaluate((element) => element === document.activeElement)).toBe(true);
  await page.keyboard.type('Greet the harbour');
  await screenshot(page, 'agent-picked');

  model.play(
    // The script knows the file only from what Pick sent.
    () =>
      call('edit', {
        path: /Source: ([^:\n]+)/.exec(lastMessage())[1],
        old: 'Hello Vite',
        new: 'Hello harbour',
      }),
    () =>
      preview
        .getByText('Hello harbour')
        .waitFor()
        .then(() => call('page', {})),
    say('The heading now greets the harbour.'),
  );
  await page.keyboard.press('Enter');
  await chat.getByText('1 file changed').waitFor();
  const [width, height] = await preview.locator('body').evaluate(() => [innerWidth, innerHeight]);
  expect(lastMessage()).toContain(`Greet the harbour\n\n[Preview shows / at ${width}x${height}]`);
  expect(model.results().at(-1)).toMatch(/Console errors: none[\s\S]*Hello harbour/);
  // The count survived, so the page was updated and not loaded again.
  expect(await preview.getByRole('button').innerText()).toBe(clicked);
  await screenshot(page, 'agent-updated');

  await button(chat, 'Review').click();
  const review = page.getByRole('region', { name: 'Last turn' });
  await review.getByText('harbour').waitFor();
  expect(await review.innerText()).not.toContain('notes.txt');
  await button(review, 'Undo turn').click();
  await button(page.getByRole('dialog'), 'Undo turn').click();
  await button(chat, /in Preview/).click();
  await preview.getByText('Hello Vite').waitFor();
  expect(await chat.getByText('Preview ready').count()).toBe(1);

  await preview.getByRole('button').click();
  await preview.locator('body').evaluate(() => void setTimeout(() => null.moor()));
  await button(page, 'Fix this').click();
  await button(chat, /^Remove .*moor/).waitFor();
  model.play(call('page', {}), say('I see it.'));
  await button(chat, 'Send').click();
  await chat.getByText('I see it.').waitFor();
  expect(lastMessage()).toMatch(/Fix this error[\s\S]*moor[\s\S]*Route: \/\nLast clicks: .*button/);
  expect(model.results().at(-1)).toMatch(/Console errors: .*moor/);
});

describeDesktop('the agent in the desktop app', () => {
  test('gets a screenshot of the page, and its HTML artifact shows', async () => {
    await berth.api.app.remember.mutate({ key: `${session.id}/tab`, value: 'preview' });
    await using desktop = await openDesktop(berth, { session });
    await (await desktop.preview(session.ports[0].url)).getByRole('heading').waitFor();
    await expect.poll(() => button(desktop.page, 'Pick').isEnabled()).toBe(true);
    model.play(
      call('page', { screenshot: true }),
      call('publish', { title: 'Demo', kind: 'html', content: '<h1>Moored</h1>' }),
      say('**Seen.**'),
    );
    await turn(berth, session.id);
    expect(JSON.stringify(model.requests[1].messages.at(-1))).toMatch(/data:image\/png;base64,iVBOR.{1000}/);
    await desktop.page.locator('strong', { hasText: 'Seen.' }).waitFor();
    await button(desktop.page, 'Open Demo').click();
    await desktop.page.frameLocator('iframe[title="Demo"]').getByText('Moored').waitFor();
    await screenshot(desktop.page, 'agent-desktop');
  });
});
