// `npm run eval -- [TASK...]`: gives the built-in agent small tasks with your own model, and checks each result.
import { scratchBerth } from './eval/berth.mjs';
import { checkModule, TASKS } from './eval/tasks.mjs';

const TASK_MINUTES = 15;
const MAX_ANSWER_CHARS = 20_000;

const names = process.argv.slice(2);
const { BERTH_MODEL_URL, BERTH_MODEL, BERTH_EVAL_KEY } = process.env;
if (!BERTH_MODEL_URL || !BERTH_MODEL || names.some((name) => !TASKS.some((task) => task.name === name))) {
  console.error(
    'Usage: BERTH_MODEL_URL=http://localhost:11434/v1 BERTH_MODEL=NAME npm run eval -- [TASK...]',
  );
  console.error(`Tasks: ${TASKS.map(({ name }) => name).join(', ')}`);
  process.exit(2);
}

const berth = scratchBerth();
const interrupted = new AbortController();
process.on('SIGINT', () => interrupted.abort());

async function attempt(task) {
  const id = await berth.open(task.files);
  const started = performance.now();
  const signal = AbortSignal.any([interrupted.signal, AbortSignal.timeout(TASK_MINUTES * 60_000)]);
  const turn = await berth.run(['send', id, task.message, '--yes'], { signal });
  const seconds = Math.round((performance.now() - started) / 1000);
  const answer = `:${turn.stdout.slice(-MAX_ANSWER_CHARS)}`;
  const check = await berth.run([
    'exec',
    id,
    '--',
    'node',
    '--input-type=module',
    '-e',
    checkModule(task),
    answer,
  ]);
  await berth.remove(id);
  const why =
    turn.code === 0 ? /^\w*Error.*/m.exec(check.stderr)?.[0] : /^berth: (.*)/m.exec(turn.stderr)?.[1];
  const passed = turn.code === 0 && check.code === 0;
  console.log(
    `${passed ? 'pass' : 'FAIL'}  ${task.name.padEnd(16)}${`${seconds} s`.padStart(6)}  ${why ?? ''}`.trimEnd(),
  );
  return passed;
}

const tasks = TASKS.filter(({ name }) => names.length === 0 || names.includes(name));
let passed = 0;
try {
  if (BERTH_EVAL_KEY) berth.setKey(BERTH_MODEL_URL, BERTH_EVAL_KEY);
  for (const task of tasks) if (!interrupted.signal.aborted && (await attempt(task))) passed++;
} finally {
  await berth.close();
}
console.log(`\n${BERTH_MODEL} passed ${passed} of ${tasks.length}.`);
process.exitCode = passed === tasks.length ? 0 : 1;
