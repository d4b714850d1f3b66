import { once } from 'node:events';
import { podman, report, until } from './harness.mjs';

const FILES = 50_000;
const LOG_LINES = 3_000_000;
/** In the desktop app the core shares its thread with menus and input. */
const MAX_STALL_MS = 50;

function* project() {
  const flood = `until [ -e /tmp/flood ]; do sleep 0.1; done; seq ${LOG_LINES}; sleep infinity`;
  yield ['berth.json', { services: { flood: { command: flood } } }];
  for (let index = 0; index < FILES; index++)
    yield [`src/p${index >> 10}/d${index >> 5}/f${index}.js`, `// ${index}\n`];
}

/** The longest time for which the core's event loop does not turn. */
export async function stalls(bench) {
  const { api } = bench;
  async function longestTurn() {
    bench.process.kill('SIGUSR2');
    return JSON.parse(String(await once(bench.process.stdout, 'data')));
  }
  async function measure(what, work) {
    await longestTurn();
    await work();
    const { clock, processor } = await longestTurn();
    report(`Longest stall: ${what}`, clock, 'ms', { atMost: MAX_STALL_MS });
    if (process.env.BERTH_BUSY_MACHINE) report('The same, in processor time', processor, 'ms');
  }
  const { id, container } = await bench.open(await bench.project(project()));
  const inside = (script) => podman('exec', '--workdir=/workspace', container, 'sh', '-c', script);
  const files = `${FILES.toLocaleString('en')} files`;

  await measure(`a first checkpoint of ${files}`, () => api.checkpoints.take.mutate({ id }));
  await inside('find src -type f -exec truncate -s +1 {} + && head -c 200M /dev/urandom > large.bin');
  await measure(`a checkpoint of ${files} changed and 200 MB`, () => api.checkpoints.take.mutate({ id }));
  await inside('rm large.bin');
  await measure(`the status of ${files} changed`, () => api.git.status.query({ id }));
  await measure(`their review`, () => api.git.review.query({ id }));
  await measure(`a flood of ${LOG_LINES.toLocaleString('en')} log lines`, async () => {
    await inside('touch /tmp/flood');
    await until(
      async () => (await api.services.tail.query({ id, service: 'flood', lines: 1 })) === `${LOG_LINES}\n`,
    );
  });
}
stalls.nodeOptions = ['--import', new URL('stallProbe.mjs', import.meta.url).href];
