// Bundles each command into dist/.
import { bundleInto, root } from './bundle.js';

await bundleInto(`${root}dist`);
