import { appendFileSync } from 'node:fs';
import path from 'node:path';
import { podman, report, run, time } from './harness.mjs';

const FILES = 20_000;
const CHANGED = 2000;
const CARRIED = 300;
const COMMITS = 100;

const nameOf = (index) => `src/d${Math.floor(index / 100)}/f${index}.js`;

/** Each row is one run of the whole command. */
export async function landing(bench) {
  const project = await bench.project(
    Array.from({ length: FILES }, (_, index) => [nameOf(index), `// ${index}\n`]),
  );
  for (let index = FILES - CARRIED; index < FILES; index++)
    appendFileSync(path.join(project, nameOf(index)), 'mine\n');
  const { id, container } = await bench.open(project);
  await run('git', ['-C', project, 'checkout', '--quiet', '.']);
  const inside = (script) => podman('exec', '--workdir=/workspace', container, 'sh', '-c', script);
  const land = async (what, ...options) =>
    report(what, await time(() => bench.cli('land', id, ...options)), 'ms');

  await inside(`echo edit >> ${nameOf(0)}`);
  await land(`Landing one edit, with ${CARRIED} carried changes that you have taken back`);
  const commit = 'git -c user.name=Bench -c user.email=bench@localhost commit --quiet --message=Work';
  await inside(`for n in $(seq ${COMMITS}); do echo $n >> ${nameOf(1)}; ${commit} ${nameOf(1)}; done`);
  await land(`Landing ${COMMITS} commits`);
  await inside(`for folder in $(seq ${CHANGED / 100}); do sed -i s/$/edited/ src/d$folder/*; done`);
  await land(`Landing ${CHANGED.toLocaleString('en')} more changed files`);
  await land('Applying them', '--apply');
}
