// Bundles console/ into dist/console, from where the main bundle embeds it as text.
import { copyFileSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));

export async function buildConsole() {
  const licence = readFileSync(`${root}node_modules/preact/LICENSE`, 'utf8');
  await build({
    absWorkingDir: root,
    entryPoints: { console: 'console/main.tsx' },
    outdir: 'dist/console',
    outExtension: { '.js': '.js.txt', '.css': '.css.txt' },
    bundle: true,
    minify: true,
    format: 'esm',
    target: ['chrome123', 'firefox124', 'safari17.5'],
    banner: { js: `/* This file includes Preact.\n\n${licence}*/` },
    logLevel: 'warning',
  });
  copyFileSync(`${root}console/icon.svg`, `${root}dist/console/icon.svg.txt`);
}
