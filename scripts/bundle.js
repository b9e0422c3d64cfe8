// Bundles the commands. What a command loads lazily becomes a chunk of its own, and all chunks go into one pack.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { noticesFor } from './notices.js';
import { asFunction, packOf } from './pack.js';
import { withSteadySpreads } from './spreads.js';

export const root = fileURLToPath(new URL('..', import.meta.url));

const LIBRARY = 'library.js';

const bundleOptions = {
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
  write: false,
  metafile: true,
  logLevel: 'warning',
};

export async function bundle(overrides) {
  const { outputFiles, metafile } = await build({ ...bundleOptions, ...overrides });
  const files = outputFiles.map(({ path, text }) => [relative(join(root, 'dist'), path), text]);
  const entries = files.map(([name]) => name).filter((name) => !name.includes('/'));
  // A command awaits at its top level.
  const isCommand = (name) => entries.includes(name) && name !== LIBRARY;
  const pack = packOf(
    files.map(([name, text]) => [name, asFunction(name, withSteadySpreads(text), { isAsync: isCommand(name) })]),
  );
  return { pack, entries, metafile };
}

export async function bundleInto(folder, overrides) {
  const { pack, entries, metafile } = await bundle(overrides);
  const starter = (name) => `require('./loader.js').load('${name}');\n`;
  // Node finds the names that an importer may ask for by reading them in this text.
  const exported = metafile.outputs[`dist/${LIBRARY}`].exports.map((name) => `exports.${name} = library.${name};\n`);
  const files = {
    'package.json': '{ "type": "commonjs" }\n',
    'loader.js': readFileSync(join(root, 'packaging/loader.cjs')),
    'brine.pack': pack,
    'licences.txt': noticesFor(metafile),
    ...Object.fromEntries(entries.map((name) => [name, starter(name)])),
    [LIBRARY]: `const library = ${starter(LIBRARY)}${exported.join('')}`,
  };
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    // A running daemon keeps reading the file that it has open.
    const draft = join(folder, `${name}.${process.pid}`);
    writeFileSync(draft, content);
    renameSync(draft, join(folder, name));
  }
}
