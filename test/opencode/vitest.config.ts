import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config.ts';

export default defineConfig({
  test: { ...usual.test, include: ['test/opencode/*.test.ts'], testTimeout: 900_000 },
});
