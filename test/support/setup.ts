import * as fc from 'fast-check';
import { beforeAll } from 'vitest';

// Seeded, so that a failure repeats. BERTH_SEED explores other cases.
fc.configureGlobal({ seed: Number(process.env.BERTH_SEED ?? 20_261_231) });

// With the usual run, this one puts every two tests of a file in both orders.
if (process.env.BERTH_TEST_ORDER === 'reversed') {
  const reverse = (suite) => suite.tasks?.reverse().forEach(reverse);
  // biome-ignore lint/correctness/noEmptyPattern: Vitest reads the fixtures that a hook needs from this pattern
  beforeAll(({}, file) => reverse(file));
}
