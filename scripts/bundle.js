// How the commands are bundled. What a command loads lazily becomes a chunk of its own.
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

export const bundleOptions = {
  absWorkingDir: root,
  entryPoints: readdirSync(`${root}src/cli/entries`).map((file) => `src/cli/entries/${file}`),
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  // The others are optional native helpers that pg and ws look for and do without.
  external: ['libsql', 'pg-native', 'bufferutil', 'utf-8-validate'],
  // Bundled CommonJS packages call require for Node's own modules.
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
  logLevel: 'warning',
};
