// Puts the bundle inside a copy of Node. packaging/single-main.cjs loads it from there.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'postject';
import { bundle, root } from './bundle.js';
import { noticesFor } from './notices.js';

export const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

function nodeNotice() {
  const file = ['../LICENSE', '../share/doc/nodejs/LICENSE', '../share/doc/nodejs/copyright']
    .map((path) => join(dirname(process.execPath), path))
    .find((path) => existsSync(path));
  return `Node.js ${process.version}\n\n${file ? readFileSync(file, 'utf8') : 'https://github.com/nodejs/node/blob/main/LICENSE'}`;
}

export async function buildSingle(out, scratch) {
  if (
    process.platform !== 'linux' ||
    process.config.variables.node_shared ||
    !readFileSync(process.execPath).includes(FUSE)
  )
    throw new Error(`${process.execPath} cannot become a single executable: use a Linux build from nodejs.org`);
  const { pack, entries, metafile } = await bundle();
  const [commands, packages] = [manifest.bin, manifest.dependencies].map(Object.keys);
  const contents = {
    'brine.pack': pack,
    'loader.js': readFileSync(join(root, 'packaging/loader.cjs')),
    'contents.json': JSON.stringify({ entries, commands, packages }),
  };
  const assets = {};
  for (const [name, content] of Object.entries(contents)) writeFileSync((assets[name] = join(scratch, name)), content);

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
  writeFileSync(notices, noticesFor(metafile, nodeNotice()));
  return { executable, notices };
}
