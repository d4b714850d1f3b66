import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { useBerth } from '../support/berth.ts';
import { openWorkbench } from '../support/browser.ts';
import { makeProject } from '../support/project.ts';

const berth = useBerth();
// Writing and deleting the full size takes too long for every run of the suite.
const FILES = process.env.BERTH_MEASURE ? 50_000 : 5000;
const [FLAT, LAST] = [FILES / 5, FILES - 1];

/** With BERTH_MEASURE set, prints the median of five runs. Nothing is asserted about it. */
async function measured(name, work) {
  const times = [];
  let result;
  for (let run = 0; run < (process.env.BERTH_MEASURE ? 5 : 1); run++) {
    const start = performance.now();
    result = await work();
    times.push(performance.now() - start);
  }
  if (process.env.BERTH_MEASURE) console.log(`${name}: ${Math.round(times.sort((a, b) => a - b)[2])} ms`);
  return result;
}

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

  expect(await measured('Status', () => git.status.query({ id }))).toMatchObject({
    unstaged: [{ path: nameOf(LAST) }],
  });
  if (process.env.BERTH_MEASURE)
    await measured('git status alone', () => berth.sh(id, 'git --no-optional-locks status -s -uall'));
  expect(await measured('Review', () => git.review.query({ id }))).toMatchObject({ added: 1 });
  expect(
    await measured(`A folder of ${FLAT} files`, () => api.list.query({ id, path: 'flat' })),
  ).toHaveLength(FLAT);
  expect((await measured('Search', () => api.search.query({ id, query: 'needle' }))).matches).toHaveLength(1);
  const find = () => api.find.query({ id, query: `mod${LAST}` });
  await measured('Quick open, first key', () => api.remove.mutate({ id, path: 'nothing' }).then(find));
  expect((await measured('Quick open, further keys', find))[0]).toBe(nameOf(LAST));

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
