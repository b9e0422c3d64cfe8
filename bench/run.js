// Builds the benchmarks, which use the source's own link and store, and runs those named, or all but the soak.
import { build } from 'esbuild';
import { root } from '../scripts/bundle.js';

await build({
  absWorkingDir: root,
  entryPoints: ['main', 'simulator', 'floor-server', 'floor-clients'].map((name) => `bench/${name}.ts`),
  outdir: 'build/bench',
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  logLevel: 'warning',
});
await import('../build/bench/main.js');
