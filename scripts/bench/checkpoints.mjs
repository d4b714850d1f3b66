import { medians, podman, report, run, time } from './harness.mjs';

/** 300 MB in 30,000 files, as a large node_modules has. */
const INSTALL = `node -e "
  for (let n = 0; n < 30000; n++) {
    fs.mkdirSync('node_modules/p' + (n >> 5), { recursive: true });
    fs.writeFileSync('node_modules/p' + (n >> 5) + '/' + n + '.js', crypto.randomBytes(10000));
  }"`;

/** The walk of a Node program, as the guest is one. It leaves out folders of the given name, and prints its own milliseconds. */
const WALK = `
  const walk = (folder) => {
    for (const name of fs.readdirSync(folder)) {
      const file = folder + '/' + name;
      if (name !== process.argv[1] && fs.lstatSync(file).isDirectory()) walk(file);
    }
  };
  const start = performance.now();
  walk('/workspace');
  console.log(performance.now() - start);`;

function* project(count) {
  yield ['package.json', { name: 'app' }];
  yield ['berth.json', { setup: INSTALL }];
  for (let index = 0; index < count; index++)
    yield [`src/p${index >> 10}/d${index >> 5}/f${index}.js`, `// ${index}\n`];
}

export async function checkpoints(bench) {
  const stored = async () => Number.parseInt(await run('du', ['-sk', `${bench.home}/snapshots`]), 10);
  for (const count of [2000, 20_000]) {
    const { id, container } = await bench.open(await bench.project(project(count)));
    const take = () => bench.api.checkpoints.take.mutate({ id });
    const files = `${count.toLocaleString('en')} files`;
    let first;
    report(`First checkpoint of ${files}`, await time(async () => (first = await take())), 'ms');
    const edit = (round) =>
      podman('exec', container, 'sh', '-c', `echo ${round} >> /workspace/src/p0/d0/f0.js`);
    const [taken, whole, walk] = await medians(
      9,
      (round) => edit(round).then(() => time(take)),
      ...['', 'node_modules'].map(
        (skip) => async () => Number(await podman('exec', container, 'node', '-e', WALK, skip)),
      ),
    );
    report(`Checkpoint after one edit, ${files}`, taken, 'ms', {
      peer: whole,
      beside: 'a stat walk',
      atMost: 2,
    });
    report('The same', taken, 'ms', { peer: walk, beside: 'a walk without node_modules', atMost: 2 });
    const before = await stored();
    await edit('last');
    await take();
    report(`Its size on disk, ${files}`, (await stored()) - before, 'KB', { atMost: 1000 });
    report(
      `Rewind, ${files}`,
      await time(() => bench.api.checkpoints.rewind.mutate({ id, checkpoint: first.id })),
      'ms',
    );
    const fork = async () => {
      const made = await bench.api.checkpoints.fork.mutate({ id, checkpoint: first.id });
      await bench.api.sandbox.settled.mutate({ id: made.id });
    };
    report(`Fork until ready, ${files}`, await time(fork), 'ms');
  }
}
