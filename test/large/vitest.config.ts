import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.ts';

/** Checks that take minutes, or download hundreds of megabytes. */
export default defineConfig({
  test: {
    ...base.test,
    include: ['test/large/*.check.ts'],
    testTimeout: 900_000,
    expect: { poll: { timeout: 300_000 } },
  },
});
