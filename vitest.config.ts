import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // Suites that are too slow for `npm test` have commands and configurations of their own.
    include: ['test/**/*.test.ts', '!test/{exits,fixtures,frameworks,large,opencode,package}/**'],
    setupFiles: ['test/support/setup.ts'],
    // These bound a hang. No test relies on them, and none asserts a speed.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: Number(process.env.BERTH_WAIT_MS ?? 60_000), interval: 50 } },
    // Much of the time goes to waiting for Podman, so one more than two cores would suggest.
    maxWorkers: 3,
  },
});
