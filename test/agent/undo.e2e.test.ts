import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, screenshot } from '../support/browser.ts';
import { NO_MODEL, rowsOf, startTurn, useModel } from '../support/chat.ts';
import { call, say } from '../support/model.ts';
import { makeProject, writeFiles } from '../support/project.ts';
import { untilPhases } from '../support/ways.ts';

const berth = useBerth(NO_MODEL);
const model = useModel(berth);
let session, id, project;

const has = (name) => existsSync(path.join(project, name));
const read = (name) => readFileSync(path.join(project, name), 'utf8');
const shown = async (page) => (await page.locator('.view-lines').innerText()).replaceAll('\u00a0', ' ');

async function open(tab) {
  await berth.api.app.remember.mutate({ key: `${id}/tab`, value: tab });
  return openWorkbench(berth, { session });
}

beforeEach(async () => {
  await berth.removeSessions();
  project = makeProject({ 'notes.txt': 'start\n', 'docs/guide.md': '# Guide\n', 'plan.txt': 'old\n' });
  session = await berth.open(project, { inPlace: true });
  ({ id } = session);
});

test('a double click or a held key allows one command, and the turn is undone and redone', async () => {
  await using page = await open('changes');
  const commands = ['touch one', 'touch two', 'mkdir -p node_modules/new; touch node_modules/new/index.js'];
  model.play(...commands.map((each) => call('run', { command: each })), say('Done.'));
  const turn = await startTurn(berth, id);
  const allow = button(page, 'Allow once');
  const asks = (text) => page.getByRole('region', { name: 'The agent asks' }).getByText(text).waitFor();
  const answers = () => page.evaluate(() => globalThis.answers);
  await page.evaluate(() => {
    globalThis.answers = 0;
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (data) {
      if (String(data).includes('agent.answer')) globalThis.answers++;
      send.call(this, data);
    };
  });

  await allow.click();
  await asks('touch two');
  // However late it comes, the system numbers the second click of a pair, and marks a key that repeats.
  await allow.click({ trial: true });
  await allow.hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  const mod = process.platform === 'darwin' ? 'metaKey' : 'ctrlKey';
  await allow.dispatchEvent('keydown', { key: 'y', code: 'KeyY', [mod]: true, altKey: true, repeat: true });
  await berth.api.files.save.mutate({ id, path: 'mine.txt', text: 'mine', hash: null, encoding: 'utf-8' });
  expect(await answers()).toBe(1);
  expect((await rowsOf(berth, id)).at(-1)).toMatchObject({ title: 'touch two', status: 'asking' });
  await allow.click();
  await asks('mkdir');
  await allow.click();
  await turn.ended();
  expect(await answers()).toBe(3);

  await button(page, 'Undo this turn').click();
  await button(page.getByRole('dialog'), 'Undo turn').click();
  const review = page.getByRole('region', { name: 'Last turn' });
  await button(review, 'Rewind…').waitFor();
  expect(['one', 'two', 'mine.txt'].map(has)).toEqual([false, false, true]);
  await screenshot(page, 'undo-packages');
  await expectAccessible(page);
  await button(review, 'Redo turn').click();
  await button(review, 'Redo turn').waitFor({ state: 'detached' });
  expect(['one', 'two', 'mine.txt'].map(has)).toEqual([true, true, true]);
});

test("two windows on one file keep each other's unsaved text", async () => {
  const stored = async () => {
    const versions = await berth.api.files.unsavedVersions.query({ id });
    const texts = await Promise.all(versions.map((each) => berth.api.files.unsaved.query({ id, ...each })));
    return texts.map((each) => each?.text).sort();
  };
  const type = async (page, text) => {
    await page.locator('.view-lines').click();
    await page.keyboard.press('ControlOrMeta+Home');
    await page.keyboard.insertText(text);
  };
  await using left = await open('files');
  await left.getByRole('treeitem', { name: 'notes.txt' }).click();
  await type(left, 'left ');
  await expect.poll(stored).toEqual(['left start\n']);
  {
    await using right = await open('files');
    await right.getByRole('treeitem', { name: 'notes.txt' }).click();
    await expect.poll(() => shown(right)).toContain('left start');
    await button(right, 'Revert').click();
    await type(right, 'right ');
    await expect.poll(stored).toEqual(['left start\n', 'right start\n']);
  }
  await left.reload();
  await button(left, 'Switch to it').waitFor();
  await expect.poll(() => shown(left)).toContain('left start');
  await screenshot(left, 'other-unsaved');
  await button(left, 'Switch to it').click();
  await expect.poll(() => shown(left)).toContain('right start');
  await button(left, 'Save').click();
  await expect.poll(stored).toEqual(['left start\n']);
  expect(read('notes.txt')).toBe('right start\n');
  await button(left, 'Drop it…').click();
  await button(left.getByRole('dialog'), 'Drop it').click();
  await expect.poll(stored).toEqual([]);
});

test('a folder that is deleted in the tree comes back, and one that is too large asks again', async () => {
  await using page = await open('files');
  const dialog = page.getByRole('dialog');
  const remove = async () => {
    await page.getByRole('treeitem', { name: 'docs' }).click();
    await page.keyboard.press('Delete');
    await button(dialog, 'Delete').click();
  };
  await remove();
  await page.getByRole('treeitem', { name: 'docs' }).waitFor({ state: 'detached' });
  await dialog.waitFor({ state: 'detached' });
  await command(page, 'Undo the last discard or delete');
  await page.getByRole('treeitem', { name: 'docs' }).waitFor();
  await expect.poll(() => read('docs/guide.md')).toBe('# Guide\n');

  await berth.sh(id, 'truncate -s 65M docs/film');
  await remove();
  await dialog.getByRole('checkbox').click();
  await screenshot(page, 'delete-for-good');
  await button(dialog, 'Delete for good').click();
  await expect.poll(() => has('docs')).toBe(false);
});

test("Keep in place names the user's later change, and leaves a file that is made while its dialog is open", async () => {
  model.play();
  model.otherwise = say('Done.');
  await berth.api.ways.start.mutate({ id, text: 'Plan', ways: [{}, {}] });
  const [way] = await untilPhases(berth, id, ['done', 'done']);
  await berth.sh(way.id, 'echo way | tee plan.txt > added.txt');
  writeFiles(project, { 'plan.txt': 'mine\n' });

  await using page = await open('files');
  await button(page, 'Show the ways').click();
  await button(page, 'Keep Way A').click();
  const dialog = page.getByRole('dialog');
  await dialog.getByText('2 files will change in your project folder').waitFor();
  expect(await dialog.getByRole('listitem').allTextContents()).toEqual([
    'plan.txtReplaces your changeChanged',
    'added.txtNew',
  ]);
  await screenshot(page, 'keep-in-place');
  writeFiles(project, { 'late.txt': 'late' });
  await button(dialog, 'Keep Way A').click();
  // If Keep is refused, the dialog stays, and this shows why.
  await expect.poll(() => dialog.allTextContents()).toEqual([]);
  expect(['plan.txt', 'added.txt', 'late.txt'].map(read)).toEqual(['way\n', 'way\n', 'late']);
});
