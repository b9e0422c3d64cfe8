// Bundles each command into dist/.
import { buildConsole } from './build-console.js';
import { bundleInto, root } from './bundle.js';

await buildConsole();
await bundleInto(`${root}dist`);
