import { test } from 'vitest';

const SCENARIO_TIMEOUT_MS = 600_000;

/** One test in named steps, for a story in which each step builds on the last. A failure names its step. */
export function scenario(name, declare) {
  const steps = [];
  declare((title, run) => steps.push({ title, run }));
  test(name, { timeout: SCENARIO_TIMEOUT_MS }, async () => {
    for (const { title, run } of steps) {
      try {
        await run();
      } catch (cause) {
        throw new Error(`The step "${title}" failed.`, { cause });
      }
    }
  });
}
