// Puts the bundle inside a copy of Node. packaging/single-main.cjs loads it from there.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { build, transform } from 'esbuild';
import { inject } from 'postject';
import typescript from 'typescript';
import { bundleOptions, root } from './bundle.js';

export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';
const OWN_URL = "const __ownUrl = require('node:url').pathToFileURL(__filename).href;";

/** A single executable of Node 20 runs only CommonJS. */
async function asCommonJs(module, isEntry) {
  const code = module.replace(/\bimport\(("\.\.?\/[^"]+\.js")\)/g, 'Promise.resolve().then(() => require($1))');
  if (!isEntry) return `'use strict';${OWN_URL}${(await transform(code, { format: 'cjs', target: 'node20.19' })).code}`;
  // Entries have a top-level await, which esbuild refuses to convert and TypeScript leaves as it is.
  const compilerOptions = { module: 'commonjs', target: 'es2023' };
  return `'use strict';${OWN_URL}(async () => {${typescript.transpileModule(code, { compilerOptions }).outputText}})();`;
}

function noticesFor(inputs) {
  const packages = new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const ofPackage = (folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));
    const file = readdirSync(join(root, folder)).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version}\n\n${file ? readFileSync(join(root, folder, file), 'utf8') : license}`;
  };
  const ofNode = ['../LICENSE', '../share/doc/nodejs/LICENSE', '../share/doc/nodejs/copyright']
    .map((path) => join(dirname(process.execPath), path))
    .find((path) => existsSync(path));
  const node = `Node.js ${process.version}\n\n${ofNode ? readFileSync(ofNode, 'utf8') : 'https://github.com/nodejs/node/blob/main/LICENSE'}`;
  const texts = [readFileSync(join(root, 'LICENSE'), 'utf8'), node, ...[...packages].sort().map(ofPackage)];
  return texts.join(`\n${'-'.repeat(80)}\n`);
}

export async function buildSingle(out, scratch) {
  if (
    process.platform !== 'linux' ||
    process.config.variables.node_shared ||
    !readFileSync(process.execPath).includes(FUSE)
  )
    throw new Error(`${process.execPath} cannot become a single executable: use a Linux build from nodejs.org`);
  const { outputFiles, metafile } = await build({
    ...bundleOptions,
    banner: {},
    define: { ...bundleOptions.define, 'import.meta.url': '__ownUrl' },
    write: false,
    metafile: true,
  });
  const assets = {};
  const addAsset = (name, content) => {
    assets[name] = join(scratch, 'assets', name);
    mkdirSync(dirname(assets[name]), { recursive: true });
    writeFileSync(assets[name], content);
  };
  const files = outputFiles.map(({ path, text }) => ({ name: relative(join(root, 'dist'), path), text }));
  const entries = files.map(({ name }) => name).filter((name) => !name.includes('/'));
  await Promise.all(
    files.map(async ({ name, text }) => addAsset(name, await asCommonJs(text, entries.includes(name)))),
  );
  const [commands, packages] = [manifest.bin, manifest.dependencies].map(Object.keys);
  addAsset('contents.json', JSON.stringify({ entries, commands, packages }));

  // The name of the main script is kept in the executable, so it is a relative one.
  copyFileSync(join(root, 'packaging/single-main.cjs'), join(scratch, 'main.cjs'));
  const config = { main: 'main.cjs', output: 'blob', assets, disableExperimentalSEAWarning: true };
  writeFileSync(join(scratch, 'config.json'), JSON.stringify(config));
  execFileSync(process.execPath, ['--experimental-sea-config', 'config.json'], { cwd: scratch, stdio: 'pipe' });

  const executable = join(out, `brine-${manifest.version}-linux-${process.arch}`);
  rmSync(executable, { force: true });
  copyFileSync(process.execPath, executable);
  chmodSync(executable, 0o755);
  await inject(executable, 'NODE_SEA_BLOB', readFileSync(join(scratch, 'blob')), { sentinelFuse: FUSE });
  const notices = `${executable}.licences.txt`;
  writeFileSync(notices, noticesFor(Object.keys(metafile.inputs)));
  return { executable, notices };
}
