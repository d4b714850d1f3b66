import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { CLI, useBerth } from '../support/berth.ts';
import { makeProject } from '../support/project.ts';

const RUNS = Number(process.env.BERTH_RUNS ?? 1000);
const AT_ONCE = 4;
const BYTES = 10_000_000;
/** A command that is still there this long after its last byte is stuck. */
const STUCK_MS = 30_000;

const berth = useBerth();

async function readSlowly(id) {
  const child = spawn(process.execPath, [CLI, 'exec', id, '--', 'head', '-c', `${BYTES}`, '/dev/zero'], {
    env: berth.env,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  let [bytes, timer] = [0, undefined];
  for await (const chunk of child.stdout) {
    bytes += chunk.length;
    if (bytes === BYTES) timer = setTimeout(() => child.kill('SIGKILL'), STUCK_MS);
    await delay(1);
  }
  const [code, signal] = await exited;
  clearTimeout(timer);
  return signal ? 'stuck' : `code ${code} after ${bytes} bytes`;
}

test(`${RUNS} runs of berth exec to slow readers all end`, { timeout: RUNS * STUCK_MS }, async () => {
  const { id } = await berth.open(makeProject({ 'a.txt': '' }));
  const outcomes = {};
  let started = 0;
  const work = async () => {
    while (started++ < RUNS) {
      const outcome = await readSlowly(id);
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  expect(outcomes).toEqual({ [`code 0 after ${BYTES} bytes`]: RUNS });
});
