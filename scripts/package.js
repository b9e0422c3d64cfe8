// Builds the single executable and the .deb for this machine's architecture, from the Node that runs this script.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { root } from './bundle.js';
import { buildDeb } from './package-deb.js';
import { buildSingle } from './package-single.js';

const { values: flags } = parseArgs({ options: { out: { type: 'string' }, 'no-deb': { type: 'boolean' } } });
const out = resolve(flags.out ?? join(root, 'release'));
const scratch = mkdtempSync(join(tmpdir(), 'brine-package-'));
try {
  mkdirSync(out, { recursive: true });
  const single = await buildSingle(out, scratch);
  console.log(`${single.executable}\n${single.notices}`);
  if (!flags['no-deb']) console.log(buildDeb(single, out, scratch));
} catch (error) {
  console.error(`Packaging failed: ${error.message}`);
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
