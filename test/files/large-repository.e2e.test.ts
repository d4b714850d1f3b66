import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { openWorkbench } from '../support/browser.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();
// `npm run bench -- status` has ten and a hundred times as many.
const FILES = 5000;
const [FLAT, LAST] = [FILES / 5, FILES - 1];

test('a large repository is listed lazily, drawn in part, and searched whole', async () => {
  // On a branch that is not checked out, so only the clone has to write the files.
  const project = makeProject();
  const nameOf = (index) =>
    index < FLAT ? `flat/file${index}.ts` : `packages/p${index % 40}/src/d${index % 1000}/module${index}.ts`;
  const files = Array.from({ length: FILES }, (_, index) => `M 100644 :1 ${nameOf(index)}\n`).join('');
  const input = `blob\nmark :1\ndata 2\nx\n\ncommit refs/heads/large\ncommitter Test <test@localhost> 0 +0000\ndata 0\n${files}`;
  execFileSync('git', ['-C', project, 'fast-import', '--quiet'], { input });
  const session = await berth.open(project, { baseBranch: 'large' });
  const { id } = session;
  const { files: api, git } = berth.api;
  await berth.sh(id, `echo needle >> ${nameOf(LAST)}`);

  expect(await git.status.query({ id })).toMatchObject({ unstaged: [{ path: nameOf(LAST) }] });
  expect(await git.review.query({ id })).toMatchObject({ added: 1 });
  expect(await api.list.query({ id, path: 'flat' })).toHaveLength(FLAT);
  expect((await api.search.query({ id, query: 'needle' })).matches).toHaveLength(1);
  expect((await api.find.query({ id, query: `mod${LAST}` }))[0]).toBe(nameOf(LAST));

  await berth.api.app.remember.mutate({ key: `${id}/tab`, value: 'files' });
  await using page = await openWorkbench(berth, { session });
  await page.getByRole('treeitem', { name: 'flat' }).click();
  await page.getByRole('treeitem', { name: 'file0.ts' }).waitFor();
  await page.keyboard.press('End');
  await page.getByRole('treeitem', { name: `file${FLAT - 1}.ts` }).waitFor();
  expect(await page.getByRole('treeitem').count()).toBeLessThan(100);
  await page.getByRole('searchbox', { name: 'Search the tree' }).fill(`module${LAST}`);
  await page
    .getByRole('treeitem', { name: `module${LAST}.ts` })
    .getByRole('img', { name: 'modified' })
    .waitFor();
});
