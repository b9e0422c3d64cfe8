import { defineConfig } from 'vitest/config';

// `--mode readme` and `--mode tour` make pictures in place of running the tests.
export default defineConfig(({ mode }) => ({
  test: {
    include: [`test/system/console/${mode === 'test' ? '*.test' : mode}.ts`],
    testTimeout: mode === 'test' ? 180_000 : 900_000,
    hookTimeout: 60_000,
    maxWorkers: 1,
    maxConcurrency: 2,
    expect: { poll: { timeout: 60_000, interval: 100 } },
  },
}));
