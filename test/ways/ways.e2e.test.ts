import { existsSync, readFileSync } from 'node:fs';
import { beforeEach, expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { refusal, useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, previewOf, screenshot } from '../support/browser.ts';
import { NO_MODEL, rowsOf, useModel } from '../support/chat.ts';
import { describeDesktop, openDesktop } from '../support/desktop.ts';
import { call, refuse, say } from '../support/model.ts';
import { makeProject } from '../support/project.ts';
import { appOf, paneOf, playWays, press, untilPhases, waysOf } from '../support/ways.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);

const APP = `import { useState } from 'react';
import { label } from './label.js';

export function App() {
  const [count, setCount] = useState(0);
  const [name, setName] = useState('');
  const [loud, setLoud] = useState(false);
  return (
    <main style={{ height: 3000 }}>
      <h1>Hello Vite</h1>
      <button type="button" onClick={() => setCount(count + 1)}>{label(count)}</button>
      <button type="button" onClick={() => setCount(0)}>Reset</button>
      <input aria-label="Name" value={name} onChange={(event) => setName(event.target.value)} />
      <label><input type="checkbox" checked={loud} onChange={() => setLoud(!loud)} /> Loud</label>
      <p>Ahoy {name}{loud ? '!' : '.'}</p>
      <a href="/about">About</a>
      <p>Route {location.pathname}</p>
    </main>
  );
}
`;

beforeEach(async () => {
  await berth.removeSessions();
  await berth.api.settings.update.mutate({ sandboxLimit: null });
});

const edit = (path, old, next) => call('edit', { path: `src/${path}`, old, new: next });
const sessionIds = async () => (await berth.api.sessions.list.query()).map(({ id }) => id);
const scrolled = (app) => app.locator('body').evaluate(() => scrollY);

test('three ways run as apps, follow what is done in one, and one is kept', async () => {
  const session = await berth.open(
    makeProject({ 'src/App.jsx': APP }, { fixture: 'vite-react', name: 'my-app' }),
  );
  const { id } = session;
  playWays(model, {
    'Be calm': [edit('App.jsx', 'Hello Vite', 'Calm harbour'), say('It is calm.')],
    'Be bold': [
      edit('App.jsx', '<h1>Hello Vite</h1>', '<h1>Bold harbour</h1>\n<button type="button">Extra</button>'),
      say('It is bold.'),
    ],
    'Be rash': [
      edit(
        'label.js',
        'export const label = (count) => `Count is',
        "console.error('Adrift');\nexport const label = (count) => `Clicks:",
      ),
      say('It is rash.'),
    ],
  });
  await using page = await openWorkbench(berth, { session });
  await page.getByRole('textbox', { name: 'Message' }).fill('Greet the harbour');
  await button(page, 'Send several ways').click();
  await button(page, 'Add a way').click();
  for (const [letter, instruction] of Object.entries({ A: 'Be calm', B: 'Be bold', C: 'Be rash' }))
    await page.getByLabel(`Instruction of way ${letter}`).fill(instruction);
  await page.getByLabel('Model of way B').click();
  await page.getByRole('option', { name: 'scripted-large' }).click();
  await screenshot(page, 'ways-dialog');
  await button(page, 'Send 3 ways').click();

  const names = ['Way A', 'Way B', 'Way C'];
  const [a, b, c] = names.map((name) => appOf(page, name));
  const [paneA, paneB, paneC] = names.map((name) => paneOf(page, name));
  await paneA.getByText('Be calm').waitFor();
  await screenshot(page, 'ways-starting');
  await paneA.getByText('Check passed').waitFor();
  await paneB.getByText('Check passed').waitFor();
  await paneC.getByText('Check failed').waitFor();
  const shown = () =>
    Promise.all(
      [a.getByText('Calm harbour'), b.getByText('Bold harbour'), button(c, 'Clicks: 0')].map((each) =>
        each.waitFor(),
      ),
    );
  await shown();
  // A dev server's first start can add errors of its own, so they are counted on a fresh load.
  const first = await page.locator('iframe[title="Way C"]').elementHandle();
  await button(page, 'Reload all panes').click();
  await first.waitForElementState('hidden');
  await shown();
  await paneC.getByText('1 browser error').waitFor();
  expect(await paneB.innerText()).toMatch(
    /scripted-large[\s\S]*No browser errors\s+1 file\s+\+2\s+−1\s+\d+ s/,
  );
  const asked = model.requests.map(
    (each) => `${each.model} ${/Be (calm|bold|rash)/.exec(JSON.stringify(each.messages))[1]}`,
  );
  expect(new Set(asked)).toEqual(new Set(['scripted calm', 'scripted-large bold', 'scripted rash']));
  expect(await page.getByRole('navigation', { name: 'Sessions' }).getByRole('listitem').count()).toBe(1);

  // B has another button ahead of it, and C has other words on it.
  await press(page, button(a, 'Count is 0'));
  await button(b, 'Count is 1').waitFor();
  await button(c, 'Clicks: 1').waitFor();
  await press(page, b.getByLabel('Name'));
  await page.keyboard.type('Skipper');
  await press(page, b.getByText('Loud'));
  for (const app of [a, b, c]) await app.getByText('Ahoy Skipper!').waitFor();
  await press(page, button(b, 'Extra'));
  await paneA.getByText('No “Extra” button here').waitFor();
  await button(a, 'Count is 1').waitFor();
  await screenshot(page, 'ways-compare');
  await expectAccessible(page);
  await page.mouse.wheel(0, 400);
  await expect.poll(() => scrolled(c)).toBe(400);

  await press(page, a.getByRole('link', { name: 'About' }));
  for (const app of [a, b, c]) await app.getByText('Route /about').waitFor();
  await expect.poll(() => page.getByRole('combobox', { name: 'Address' }).inputValue()).toBe('/about');

  await button(page, 'Mirroring').click();
  await page.getByRole('menuitemradio', { name: 'Mirror nothing' }).click();
  await press(page, button(a, 'Count is 0'));
  await press(page, button(a, 'Count is 1'));
  await command(page, 'Mirror everything');
  // C speaks up while the user is in A. Acts arrive in order, so any that got through would show below.
  await c.locator('body').evaluate(() => {
    const target = {
      tag: 'button',
      names: [{ by: 'words', name: 'Count is 0', nth: 0 }],
      nth: 0,
      of: 2,
      shown: true,
    };
    parent.postMessage({ type: 'acted', act: { kind: 'click', target, x: 0, y: 0 } }, '*');
  });
  await press(page, a.getByText('Loud'));
  await b.getByText('Ahoy !').waitFor();
  expect(await b.getByText('Count is').innerText()).toBe('Count is 0');

  await page.getByRole('radio', { name: 'Overlay' }).click();
  const [under, over] = [page.locator('iframe[title="Way A"]'), page.locator('iframe[title="Way B"]')];
  await expect.poll(async () => (await under.boundingBox()).width).toBeGreaterThan(1000);
  const box = await under.boundingBox();
  expect(await over.boundingBox()).toEqual(box);
  const onTop = () =>
    page.evaluate(
      ({ x, y, width }) => document.elementFromPoint(x + width / 4, y + 99).closest('section').ariaLabel,
      box,
    );
  expect(await onTop()).toBe('Way A');
  await page.getByRole('slider').hover();
  await page.mouse.down();
  await page.mouse.move(box.x + 60, box.y + 300, { steps: 3 });
  await page.mouse.up();
  await expect.poll(onTop).toBe('Way B');
  // No frame was loaded again.
  await button(a, 'Count is 2').waitFor();
  await screenshot(page, 'ways-overlay');

  await page.getByRole('radio', { name: 'Diff' }).click();
  await expect
    .poll(() => paneOf(page, 'Diff').innerText())
    .toMatch(/1 file differs[\s\S]*Calm harbour[\s\S]*Bold harbour/);
  await screenshot(page, 'ways-diff');
  await page.getByRole('radio', { name: 'Side by side' }).click();

  await button(page, 'Keep Way B').click();
  await page.getByRole('dialog').getByText('App.jsx').waitFor();
  await screenshot(page, 'ways-keep');
  await button(page.getByRole('dialog'), 'Keep Way B').click();
  await previewOf(page).getByText('Bold harbour').waitFor();
  await page.getByRole('region', { name: 'Chat' }).getByText('It is bold.').waitFor();
  await expect.poll(sessionIds).toEqual([id]);

  await command(page, 'Compare: Before and after');
  await appOf(page, 'Before').getByText('Hello Vite').waitFor();
  await appOf(page, 'After').getByText('Bold harbour').waitFor();
  await screenshot(page, 'ways-before');

  await page.getByRole('radio', { name: 'All sizes' }).click();
  const sizes = ['Phone', 'Tablet', 'Desktop'].map((name) => appOf(page, name));
  for (const app of sizes) await app.getByText('Route /about').waitFor();
  expect(await Promise.all(sizes.map((app) => app.locator('body').evaluate(() => innerWidth)))).toEqual([
    393, 820, 1280,
  ]);
  // Playwright's own click does not allow for a frame's scale.
  const phone = await page.locator('iframe[title="Phone"]').boundingBox();
  const inner = await button(sizes[0], 'Count is 0').evaluate((each) =>
    each.getBoundingClientRect().toJSON(),
  );
  const [x, y] = [
    phone.x + ((inner.x + 20) * phone.width) / 393,
    phone.y + ((inner.y + 10) * phone.width) / 393,
  ];
  await page.mouse.move(x, y);
  await paneOf(page, 'Phone').locator('.compare-threshold').waitFor({ state: 'detached' });
  await sizes[0].locator('body').evaluate(() => new Promise(requestAnimationFrame));
  await page.mouse.click(x, y);
  await button(sizes[0], 'Count is 1').waitFor();
  await page.mouse.wheel(0, 300);
  await expect.poll(() => scrolled(sizes[2])).toBeGreaterThan(0);
  // They share one server, so the click stayed in its pane.
  expect(await sizes[2].getByText('Count is').innerText()).toBe('Count is 0');
  await screenshot(page, 'ways-sizes');
  await button(page, 'Back to the session').click();
  await expect.poll(sessionIds).toEqual([id]);

  const undo = (await berth.api.checkpoints.list.query({ id })).findLast(({ reason }) => reason === 'undo');
  await berth.api.checkpoints.rewind.mutate({ id, checkpoint: undo.id });
  expect(await berth.sh(id, 'cat src/App.jsx')).toBe(APP.trim());
  expect(JSON.stringify(await rowsOf(berth, id))).not.toContain('It is bold.');
});

describeDesktop('Compare in the desktop app', () => {
  test('mirrors a click from one webview to the other', async () => {
    const session = await berth.open(
      makeProject({
        'index.html': `<!doctype html><button onclick="this.textContent = 'Pressed'">Press</button>`,
        'berth.json': { services: { web: { command: 'python3 -m http.server 8000', port: 8000 } } },
      }),
    );
    const { id } = session;
    await berth.api.app.remember.mutate({ key: `${id}/compare`, value: 'before' });
    await berth.api.checkpoints.take.mutate({ id });
    await using desktop = await openDesktop(berth, { session });
    const { page } = desktop;
    await expect.poll(async () => (await sessionIds()).length).toBe(2);
    const copy = (await sessionIds()).find((each) => each !== id);
    await expect.poll(async () => (await berth.session(copy)).state).toBe('ready');
    const [before, after] = [
      await desktop.preview((await berth.session(copy)).ports[0].url),
      await desktop.preview(session.ports[0].url),
    ];
    await button(before, 'Press').waitFor();
    // Chromium drops input for a page that it has not drawn yet, so the pointer moves until the page has it.
    const isPointedAt = async () => {
      const inner = await button(after, 'Press').boundingBox();
      const outer = await page.locator('webview[title="After"]').boundingBox();
      await page.mouse.move(outer.x + inner.x + 12, outer.y + inner.y + 10);
      await page.mouse.move(outer.x + inner.x + 10, outer.y + inner.y + 10);
      return button(after, 'Press').evaluate((each) => each.matches(':hover'));
    };
    await expect.poll(isPointedAt).toBe(true);
    await page.mouse.down();
    await page.mouse.up();
    await button(after, 'Pressed').waitFor();
    await button(before, 'Pressed').waitFor();
    await button(page, 'Back to the session').click();
    await expect.poll(sessionIds).toEqual([id]);
  });
});

test('in place and at the limit: ways queue, outlast a failure and a restart, and Keep asks first', async () => {
  await berth.api.settings.update.mutate({ sandboxLimit: 2 });
  const project = makeProject({ 'berth.json': { check: 'test -f good' } });
  const { id } = await berth.open(project, { inPlace: true });
  const held = Promise.withResolvers();
  playWays(model, {
    first: [async (...args) => (await held.promise)(...args), say('Nothing to do.')],
    second: [call('write', { path: 'good', content: 'a\nb\n' }), say('Done.')],
  });
  const start = (...instructions) =>
    berth.api.ways.start.mutate({
      id,
      text: 'Go',
      ways: instructions.map((instruction) => ({ instruction })),
    });
  const keep = (way, confirmed?) => berth.api.ways.keep.mutate({ id, way: way.id, confirmed });
  expect((await refusal(start('first'))).message).toBe('A message can go 2 to 4 ways.');
  await start('first', 'second');
  expect((await refusal(start('first', 'second'))).message).toBe('This session has ways already.');

  const [first] = await untilPhases(berth, id, ['working', 'queued']);
  expect((await refusal(keep(first))).message).toBe('Way A has no finished work to keep.');
  held.resolve(refuse(400, 'No.'));
  const [, second] = await untilPhases(berth, id, ['failed', 'done']);
  expect(second).toMatchObject({ size: { files: 1, added: 2, removed: 0 }, check: { passed: true } });
  expect((await berth.session(id)).state).toBe('ready');

  await berth.restart();
  await berth.api.settings.update.mutate({ sandboxLimit: 2 });
  expect((await waysOf(berth, id))[1]).toEqual(second);
  await berth.api.ways.retry.mutate({ id, way: first.id });
  expect((await untilPhases(berth, id, ['done', 'done']))[0].check.passed).toBe(false);

  // Keep needs both places, and the first way has one.
  expect((await refusal(keep(second))).detail).toContain('good');
  expect(existsSync(`${project}/good`)).toBe(false);
  await keep(second, true);
  expect(readFileSync(`${project}/good`, 'utf8')).toBe('a\nb\n');
  expect(await sessionIds()).toEqual([id]);

  const [checkpoint] = await berth.api.checkpoints.list.query({ id });
  await berth.api.ways.showBefore.mutate({ id, checkpoint: checkpoint.id });
  await berth.api.sessions.remove.mutate({ id, force: true });
  await expect.poll(sessionIds).toEqual([]);
});
