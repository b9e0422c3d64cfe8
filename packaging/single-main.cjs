// The start of the single executable. It loads the bundle's chunks from the executable itself, each when it is needed.
const Module = require('node:module');
const { basename, dirname, join } = require('node:path');
const { getAsset, getRawAsset } = require('node:sea');
const { compileFunction } = require('node:vm');

const { entries, commands, packages } = JSON.parse(getAsset('contents.json', 'utf8'));
const home = dirname(process.execPath);
/** Where the chunks believe that they are. */
const dist = join(home, 'dist');

/** Packages are taken only from beside the executable: Node's own search would also look in every folder above it. */
function requirePackage(name) {
  const refusal = packages.includes(name)
    ? `this executable is for minions: a master needs '${name}', which comes with the .deb and the npm package`
    : `Cannot find module '${name}'`;
  const folder = join(home, 'node_modules', name);
  if (packages.includes(name) && require('node:fs').existsSync(folder))
    return Module.createRequire(process.execPath)(folder);
  throw Object.assign(new Error(refusal), { code: 'MODULE_NOT_FOUND' });
}

function load(name) {
  const loader = {};
  compileFunction(getAsset('loader.js', 'utf8'), ['exports', 'require'])(loader, require);
  const pack = getRawAsset('brine.pack');
  const requireOutside = (wanted) => (Module.isBuiltin(wanted) ? require(wanted) : requirePackage(wanted));
  loader.loaderOver((start, length) => Buffer.from(pack, start, length), dist, requireOutside)(name);
}

/** Brine starts its other processes as it would with Node: by this executable, with the path of an entry. */
function chooseEntry([first = '', ...rest]) {
  const calledAs = basename(process.argv0).replace(/^salt/, 'brine');
  if (dirname(first) === dist && entries.includes(basename(first))) return [basename(first), rest];
  if (commands.includes(calledAs)) return [`${calledAs}.js`, process.argv.slice(2)];
  return commands.includes(first) ? [`${first}.js`, rest] : [];
}

const [entry, words] = chooseEntry(process.argv.slice(2));
if (entry) {
  process.argv = [process.execPath, join(dist, entry), ...words];
  load(entry);
} else {
  const name = basename(process.argv0);
  console.error(`Usage: ${name} COMMAND [ARGUMENT...], or by a link with the command's name.`);
  console.error(`Commands: ${commands.join(', ')}\nTo make the links: ${name} brine-doctor links /usr/local/bin`);
  process.exitCode = 64;
}
