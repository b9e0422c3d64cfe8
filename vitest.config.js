import { defineConfig } from 'vitest/config';

export default defineConfig({
  // As in the bundle, a Python file is imported as its text.
  plugins: [
    {
      name: 'python-as-text',
      transform: (text, path) => (path.endsWith('.py') ? `export default ${JSON.stringify(text)};` : undefined),
    },
  ],
  test: {
    include: ['test/**/*.test.ts'],
    exclude: ['test/system/**'],
    testTimeout: 180_000,
    hookTimeout: 60_000,
    // Fleets spend much of their time waiting, so even two cores have room for two files at once.
    maxWorkers: 2,
    maxConcurrency: 3,
  },
});
