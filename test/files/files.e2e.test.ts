import { existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { expectAccessible } from '../support/axe.ts';
import { podman, useBerth } from '../support/berth.ts';
import { button, command, openWorkbench, screenshot } from '../support/browser.ts';
import { git, makeProject, ROOT, writeFiles } from '../support/project.ts';

const berth = useBerth();

const APP = `import { render } from 'not-installed';
import { tides } from './tides.ts';

// The harbour's board.
export function board(berths: number): string {
  const free = berths - 3;
  const next = tides.at(0);
  return render({ free, next });
}

export const open = true;
export const name = 'Harbour';
export const depth = 12;
`;
const SCRIPT = '<script>top.document.title = "ran"; document.write("ran")</script>';

let session;
let project;
const inside = (name) => path.join(session.workspace, name);
const read = (name) => readFileSync(inside(name), 'latin1');
const row = (page, name) => page.getByRole('treeitem', { name, exact: typeof name === 'string' });
const shown = async (page) => (await page.locator('.view-lines').innerText()).replaceAll('\u00a0', ' ');
const references = async () =>
  (await berth.api.app.preferences.query())[`${session.id}/draft`]?.references ?? [];

async function goTo(page, query) {
  await page.keyboard.press('ControlOrMeta+P');
  await page.getByRole('combobox', { name: 'Go to file' }).fill(query);
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

async function edit(page, query, text) {
  await goTo(page, query);
  await page.locator('.monaco-editor.focused').waitFor();
  await page.keyboard.insertText(text);
}

async function open(tab, options = {}) {
  await berth.api.app.remember.mutate({ key: `${session.id}/tab`, value: tab });
  return openWorkbench(berth, { session, ...options });
}

beforeEach(async () => {
  await berth.removeSessions();
  project = makeProject(
    {
      '.gitignore': 'logs/\n',
      'README.md': `# Harbour\n\nSee [the app](src/app.ts) and \`npm test\`.\n\n![Logo](icon.png) ![Far](https://example.invalid/x.png)\n\n- [x] Moor\n\n${SCRIPT}\n`,
      'icon.png': readFileSync(path.join(ROOT, 'resources/icons/icon.png')),
      'mark.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">${SCRIPT}<circle cx="15" cy="15" r="15"/></svg>`,
      'page.html': `<link rel="stylesheet" href="src/page.css"><h1>Page</h1>${SCRIPT}`,
      'src/page.css': 'h1 { color: rgb(1, 2, 3) }\n',
      'src/app.ts': APP,
      'legacy.txt': Buffer.from('caf\xe9\r\nsecond\nthird', 'latin1'),
      'notes.txt': 'aaaa\n',
      'data.bin': Buffer.of(1, 0, 2, 0, 3),
    },
    { name: 'harbour' },
  );
  session = await berth.open(project, { name: 'Tide board' });
});

test('the editor keeps bytes, follows the disk, and loses no unsaved text', async () => {
  await using page = await open('files');
  await row(page, 'legacy.txt').waitFor();
  await edit(page, 'legacy:2', '日');
  await button(page, 'Windows-1252').waitFor();
  await button(page, 'Save').click();
  await page.getByText('Windows-1252 cannot hold “日” on line 2').waitFor();
  await button(page, 'Revert').click();
  await expect.poll(() => shown(page)).not.toContain('日');
  await edit(page, 'legacy:2', '€');
  await page.keyboard.press('ControlOrMeta+S');
  await expect.poll(() => read('legacy.txt')).toBe('caf\xe9\r\n\x80second\nthird');
  await button(page, 'Windows-1252').click();
  await page.getByRole('radio', { name: 'Convert to this' }).click();
  await page.getByRole('combobox', { name: 'Encoding' }).click();
  await page.getByRole('option', { name: 'UTF-8' }).click();
  await screenshot(page, 'encoding');
  await button(page, 'Convert and save').click();
  await button(page, 'UTF-8').waitFor();
  expect(readFileSync(inside('legacy.txt'), 'utf8')).toBe('café\r\n€second\nthird');

  await row(page, 'notes.txt').click();
  await expect.poll(() => shown(page)).toContain('aaaa');
  await berth.sh(session.id, 'echo bbbb > notes.txt; touch -d @1000 notes.txt');
  await expect.poll(() => shown(page)).toContain('bbbb');
  await edit(page, 'notes:1', 'mine ');
  await page.reload();
  await expect.poll(() => shown(page)).toContain('mine bbbb');

  writeFileSync(inside('notes.txt'), 'cccc\n');
  utimesSync(inside('notes.txt'), 1000, 1000);
  const conflict = page.getByRole('region', { name: 'Conflict' });
  await conflict.getByText('cccc').waitFor();
  await conflict.getByText('mine bbbb').waitFor();
  await button(page, 'Save').click();
  await page.getByText('so it was not saved').waitFor();
  await screenshot(page, 'conflict');
  await expectAccessible(page);

  await expect.poll(() => berth.api.files.unsavedPaths.query({ id: session.id })).toEqual(['notes.txt']);
  await berth.restart('SIGKILL');
  await page.goto(berth.url);
  await conflict.getByText('mine bbbb').waitFor();
  await button(page, 'Keep both…').click();
  await button(page, 'Save a copy').click();
  await row(page, 'notes.mine.txt').waitFor();
  expect([read('notes.txt'), read('notes.mine.txt')]).toEqual(['cccc\n', 'mine bbbb\n']);

  await edit(page, 'notes.mine:1', 'frozen ');
  const { mtimeMs } = statSync(inside('notes.mine.txt'));
  podman('pause', berth.container(session.id));
  await page.locator('.monaco-editor').waitFor({ state: 'detached' });
  podman('unpause', berth.container(session.id));
  await expect.poll(() => shown(page)).toContain('frozen mine');
  await button(page, 'Revert').click();
  await expect.poll(() => berth.api.files.unsavedPaths.query({ id: session.id })).toEqual([]);
  expect(statSync(inside('notes.mine.txt')).mtimeMs).toBe(mtimeMs);
});

test('the tree, search and previews', async () => {
  writeFiles(session.workspace, {
    'logs/big.log': `${'a line of a long log file, forty bytes.\n'.repeat(525_000)}the end\n`,
  });
  await using page = await open('files');
  await page.locator('[aria-description="ignored"]', { hasText: 'logs' }).click();
  await row(page, 'big.log').click();
  await page.locator('.view-line', { hasText: 'long' }).first().click();
  await page.keyboard.press('ControlOrMeta+End');
  await expect.poll(() => shown(page)).toContain('the end');
  await button(page, 'Close big.log').click();

  await page.getByRole('searchbox', { name: 'Search the tree' }).fill('css');
  await expect.poll(() => page.getByRole('treeitem').allInnerTexts()).toEqual(['src', 'page.css']);
  await page.keyboard.press('Escape');
  await row(page, 'src').click();
  await button(page, 'New file').click();
  await page.keyboard.type('tides.ts\n');
  await page.locator('.monaco-editor.focused').waitFor();
  await page.keyboard.insertText('export const tides = [1];');
  await row(page, 'tides.ts').click({ button: 'right' });
  await screenshot(page, 'tree-menu');
  await page.getByRole('menuitem', { name: 'Rename' }).click();
  await page.getByRole('textbox', { name: 'Path' }).waitFor();
  await page.keyboard.type('waves\n');
  await row(page, 'waves.ts').dragTo(row(page, 'notes.txt'));
  await page.locator('.file-path', { hasText: /^waves.ts$/ }).waitFor();
  await button(page, 'Save').click();
  await expect.poll(() => read('waves.ts')).toBe('export const tides = [1];');
  await row(page, 'waves.ts').click();
  await page.keyboard.press('Delete');
  await button(page, 'Delete').click();
  await expect.poll(() => existsSync(inside('waves.ts'))).toBe(false);

  const desktop = makeProject({ 'photos/deep/one.txt': 'dropped' }, { repository: false });
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  const { x, y } = await row(page, 'src').boundingBox();
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files: [path.join(desktop, 'photos')], dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop'])
    await browser.send('Input.dispatchDragEvent', { type, x: x + 30, y: y + 10, data });
  await row(page, 'photos').waitFor();
  expect(read('src/photos/deep/one.txt')).toBe('dropped');

  await page.keyboard.press('ControlOrMeta+Shift+F');
  await page.getByRole('searchbox', { name: 'Search in files' }).fill('free');
  await row(page, /return render/).click();
  await page.getByText('Ln 8, Col 3').waitFor();
  const colourOf = (word) =>
    page
      .locator('.view-line span span', { hasText: word })
      .first()
      .evaluate((span) => getComputedStyle(span).color);
  await expect.poll(async () => (await colourOf('return')) === (await colourOf('render'))).toBe(false);
  await page.keyboard.press('Shift+ArrowDown');
  await screenshot(page, 'search');
  await button(page, 'Add to chat').click();
  await expect.poll(references).toEqual([
    {
      kind: 'code',
      path: 'src/app.ts',
      startLine: 8,
      endLine: 9,
      text: 'return render({ free, next });\n}',
    },
  ]);
  expect(await page.locator('.squiggly-error').count()).toBe(0);

  await button(page, 'File tree').click();
  const preview = async (name) => {
    await row(page, name).click();
    await page.locator('.file-path', { hasText: name }).waitFor();
    await page.getByRole('radio', { name: 'Preview' }).click();
  };
  await preview('README.md');
  await page.getByRole('img', { name: 'Logo' }).waitFor();
  expect(await page.locator('.rendered :is(script, img[src^="http"])').count()).toBe(0);
  await screenshot(page, 'markdown');
  await expectAccessible(page);
  await preview('mark.svg');
  await page.getByText('40 × 30').waitFor();
  await preview('page.html');
  const frame = page.frameLocator('iframe[title="Rendered page"]');
  expect(
    await frame
      .getByRole('heading')
      .evaluate((heading) => [getComputedStyle(heading).color, origin, document.body.textContent]),
  ).toEqual(['rgb(1, 2, 3)', 'null', 'Page']);
  expect(await page.title()).not.toBe('ran');
  await row(page, 'icon.png').click();
  await page.getByRole('img', { name: 'icon.png' }).waitFor();
  await row(page, 'data.bin').click();
  await page.getByText('This is a binary file').waitFor();
  rmSync(inside('data.bin'));
  await page.getByText('This file does not exist').waitFor();
});

test('work is reviewed, staged by hunk, committed and landed, in a small window', async () => {
  await berth.sh(
    session.id,
    'git reset -q --hard; git clean -qfd; git mv notes.txt log.txt; chmod +x page.html; echo "use node" > .envrc',
  );
  writeFileSync(
    inside('src/app.ts'),
    APP.replace('berths - 3', 'berths - moored').replace('depth = 12', 'depth = 14'),
  );
  await using page = await open('changes');
  const card = page.getByRole('article', { name: 'src/app.ts' });
  await card.locator('mark', { hasText: 'moored' }).hover();
  await button(card, 'Comment on line 6').click();
  await page.keyboard.type('Where is moored from?\n');
  await expect.poll(references).toContainEqual({
    kind: 'comment',
    path: 'src/app.ts',
    side: 'new',
    line: 6,
    code: '  const free = berths - moored;',
    comment: 'Where is moored from?',
  });
  await page.getByText('Renamed from notes.txt').waitFor();
  await page.getByText('Changed from a plain file to an executable file').waitFor();
  await card.locator('code span[style]', { hasText: 'const' }).first().waitFor();
  await screenshot(page, 'review');
  await button(page, 'Side by side').click();
  await card.locator('.diff-pair').first().waitFor();
  await screenshot(page, 'review-split');
  await expectAccessible(page);
  await button(page, 'Side by side').click();

  await card.getByRole('checkbox', { name: 'Viewed' }).click();
  await page.getByText('1 of 4 viewed').waitFor();
  await berth.sh(session.id, 'sed -i s/14/15/ src/app.ts');
  await card.locator('mark', { hasText: '15' }).waitFor();
  await page.getByText('0 of 4 viewed').waitFor();

  await page.setViewportSize({ width: 1024, height: 700 });
  await command(page, 'Show Source Control');
  await row(page, 'app.ts src, modified').click();
  await button(page, 'Stage hunk').nth(1).waitFor();
  await screenshot(page, 'source-control');
  await expectAccessible(page);
  await button(page, 'Stage hunk').first().click();
  await expect.poll(() => button(page, 'Discard hunk').count()).toBe(1);
  await button(page, 'Discard hunk').click();
  await button(page.getByRole('dialog'), 'Discard').click();
  await page.getByText('This file has no unstaged changes').waitFor();
  await button(page, 'Undo').click();
  await expect.poll(() => read('src/app.ts')).toContain('depth = 15');
  await page.getByRole('textbox', { name: 'Commit message' }).fill('Count moored boats');
  await button(page, 'Commit').click();
  await page.getByRole('list', { name: 'History' }).getByText('Count moored boats').waitFor();
  expect(await berth.sh(session.id, 'git show HEAD:src/app.ts')).toMatch(/moored.*depth = 12/s);

  await page.getByRole('tab', { name: 'Changes' }).click();
  await button(page, 'Land').click();
  await page
    .getByRole('list', { name: /may run by themselves/ })
    .getByText('.envrc')
    .waitFor();
  await screenshot(page, 'land');
  await button(page, 'Land as a branch').click();
  await page.getByText(`Landed as ${session.branch}`).waitFor();
  expect(git(project, 'show', `${session.branch}:src/app.ts`)).toMatch(/moored.*depth = 15/s);
});

test('in place, a repository can be started, Stage and Commit say why they are off, and GitHub opens', async () => {
  const folder = makeProject({ 'a.txt': 'a\n' }, { repository: false });
  await using page = await openWorkbench(berth, { session: await berth.open(folder) });
  await page.getByRole('tab', { name: 'Changes' }).click();
  await button(page, 'Start a repository').click();
  await page.getByRole('article', { name: 'a.txt' }).waitFor();
  await command(page, 'Show Source Control');
  await page.getByText('.git is read-only to the sandbox').waitFor();
  await page.getByText('No commits yet').waitFor();
  expect([await button(page, 'Commit').isDisabled(), await button(page, 'Stage all').isDisabled()]).toEqual([
    true,
    true,
  ]);
  await screenshot(page, 'in-place');

  await page.getByRole('tab', { name: 'Preview' }).click();
  expect(await button(page, 'Open on GitHub').count()).toBe(0);
  git(folder, 'remote', 'add', 'origin', 'https://github.com/owner/name.git');
  await page.reload();
  // The address is noted and not opened. With no branch checked out, gh is not asked either.
  writeFileSync(path.join(folder, '.git/HEAD'), `${'1'.repeat(40)}\n`);
  await page.evaluate(() => {
    window.open = (url) => void (window.opened = url);
  });
  await button(page, 'Open on GitHub').click();
  await expect.poll(() => page.evaluate(() => window.opened)).toBe('https://github.com/owner/name');
});
