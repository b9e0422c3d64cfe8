// Writes the module reference (docs/modules/) and the table in docs/failures.md from the declarations.
//
//   npm run docs         after changing a declaration, a module's `notes` or a failure code
//   npm run check:docs   fails if a page is stale
//
// Never edit or merge those pages by hand: after a conflict in one, take either side and run `npm run docs`.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const FAILURE_TABLE = /(?<=<!-- failures:start -->\n).*(?=<!-- failures:end -->)/s;

async function loadPages() {
  const outfile = `${root}dist/reference.mjs`;
  await build({
    entryPoints: [`${root}scripts/reference-pages.ts`],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    logLevel: 'warning',
  });
  try {
    return await import(pathToFileURL(outfile));
  } finally {
    rmSync(outfile);
  }
}

function read(path) {
  return existsSync(root + path) ? readFileSync(root + path, 'utf8') : undefined;
}

const { modulePages, failureTable } = await loadPages();
const wanted = new Map([...(await modulePages())].map(([name, text]) => [`docs/modules/${name}`, text]));

const failures = read('docs/failures.md') ?? '';
if (!FAILURE_TABLE.test(failures)) throw new Error('docs/failures.md lacks its failures:start and failures:end lines');
wanted.set(
  'docs/failures.md',
  failures.replace(FAILURE_TABLE, () => `<!-- prettier-ignore -->\n${failureTable()}\n\n`),
);

mkdirSync(`${root}docs/modules`, { recursive: true });
const existing = readdirSync(`${root}docs/modules`).map((name) => `docs/modules/${name}`);
const stale = [...new Set([...wanted.keys(), ...existing])].filter((path) => read(path) !== wanted.get(path));

if (process.argv.includes('--check')) {
  if (stale.length) console.error(`Out of date, so run "npm run docs": ${stale.join(', ')}`);
  process.exitCode = stale.length ? 1 : 0;
} else {
  for (const path of stale) {
    if (wanted.has(path)) writeFileSync(root + path, wanted.get(path));
    else rmSync(root + path);
  }
}
