// Bundles each command into dist/.
import { rmSync } from 'node:fs';
import { build } from 'esbuild';
import { bundleOptions, root } from './bundle.js';

rmSync(`${root}dist/chunks`, { recursive: true, force: true });
await build(bundleOptions);
