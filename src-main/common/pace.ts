import { setImmediate as nextTurn } from 'node:timers/promises';

/** In the desktop app the core shares its thread with menus and input, so long work goes in steps of about this length. */
const STEP_MS = 8;

let stepBegan: number | undefined;

/** Whether this turn of the event loop has run for long enough. In a long loop: `if (isTurnOver()) await giveWay()`. */
export function shouldYield(): boolean {
  if (stepBegan === undefined) {
    stepBegan = performance.now();
    setImmediate(() => (stepBegan = undefined));
  }
  return performance.now() - stepBegan > STEP_MS;
}

/** Lets timers and input through. After input, the first immediate comes before any timer, so it takes two. */
export async function yieldToEventLoop(): Promise<void> {
  await nextTurn();
  await nextTurn();
}
