// Turns the bundle's ES modules into one file of functions with their compiled code, which packaging/loader.cjs runs.
// Start-up is most of what a short command costs, and Node's own loader of ES modules would double it.
import { createRequire } from 'node:module';
import { posix } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { init, parse } from 'es-module-lexer';
import { runtime } from '../packaging/loader.cjs';

await init;
const require = createRequire(import.meta.url);

/** Node's modules that take milliseconds to load. Their plain functions load them at the first call. */
const SLOW =
  /^node:(child_process|crypto|dns|dns\/promises|https?|net|readline|readline\/promises|stream\/promises|tls|zlib)$/;
const ASSIGNMENT = /^ +(?!var |let |const )(?:.*?[^\w$.#\n])??([\w$]+)(?: (?:[-+*|&?]{1,2})?= |\+\+|--)/gm;

const listOf = (names) =>
  names
    .split(',')
    .filter((item) => item.trim())
    .map((item) => item.trim().split(' as '))
    .map(([outer, inner = outer]) => [outer, inner]);

function declarationsFor(statement, specifier, module) {
  const [, whole, named = ''] = /^import\s+(?:(?:\* as )?([\w$]+),?\s*)?(?:\{([^}]*)\})?/.exec(statement);
  const isDeferred = ([name]) =>
    SLOW.test(specifier) && /^[a-z]/.test(name) && typeof require(specifier)[name] === 'function';
  const names = listOf(named);
  const eager = names.filter((each) => !isDeferred(each)).map(([outer, inner]) => `${outer}: ${inner}`);
  return [
    ...(whole ? [`const ${whole} = ${module};`] : []),
    ...(eager.length > 0 ? [`const { ${eager.join(', ')} } = ${module};`] : []),
    ...names.filter(isDeferred).map(([outer, inner]) => `const ${inner} = (...args) => ${module}.${outer}(...args);`),
    ...(!whole && names.length === 0 && specifier.startsWith('.') ? [`${module};`] : []),
  ].join(' ');
}

/** Importers copy a chunk's exports once, so one that changed later would go stale for them. */
function requireConstant(name, text, exported) {
  const assigned = new Set([...text.matchAll(ASSIGNMENT)].map(([, variable]) => variable));
  const changing = exported.filter((variable) => assigned.has(variable));
  if (changing.length > 0) throw new Error(`${name} exports ${changing.join(', ')}, which it also assigns to`);
}

export function asFunction(name, text, { isAsync = false } = {}) {
  const [, exportList = ''] = /^export \{([^}]*)\};\n(?:\/\*! Bundled licen[\s\S]*)?(?![\s\S])/m.exec(text) ?? [];
  const exported = listOf(exportList);
  requireConstant(
    name,
    text,
    exported.map(([variable]) => variable),
  );
  let [body, done] = ['', 0];
  for (const { n: specifier, d: dynamicAt, ss: start, se: end } of parse(text)[0]) {
    const isOwn = specifier?.startsWith('.');
    const target = JSON.stringify(isOwn ? posix.join(posix.dirname(name), specifier) : specifier);
    const module = `${isOwn ? '__load' : 'require'}(${target})`;
    const isStatic = dynamicAt === -1;
    if (dynamicAt >= 0 && !specifier) throw new Error(`${name} imports a module that is only known when it runs`);
    body += text.slice(done, start);
    if (isStatic) body += declarationsFor(text.slice(start, end), specifier, module);
    else body += dynamicAt >= 0 ? `Promise.resolve().then(() => ${module})` : '__meta';
    done = end + (isStatic && text[end] === ';' ? 1 : 0);
  }
  const fields = exported.map(([inner, outer]) => `${outer}: ${inner}`).join(', ');
  body += text
    .slice(done)
    .replace(`export {${exportList}};`, () => `return { ${fields} };`)
    .replace(/^export default (require_\w+\(\));$/m, 'return { default: $1 };');
  return `(${isAsync ? 'async ' : ''}function (__load, require, __meta) { 'use strict'; ${body}\n})`;
}

function compiledCodeOf(source, filename) {
  // Without this, V8 would compile only the top level. The flag is part of what it checks in compiled code, so it goes back first.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename });
  setFlagsFromString('--lazy');
  return script.createCachedData();
}

/** `sources` maps each chunk's name to its function. */
export function packOf(sources) {
  const [chunks, parts] = [{}, []];
  let start = 0;
  for (const [name, text] of sources) {
    const [source, code] = [Buffer.from(text), compiledCodeOf(text, name)];
    chunks[name] = [start, source.length, code.length];
    parts.push(source, code);
    start += source.length + code.length;
  }
  const index = Buffer.from(JSON.stringify({ runtime, chunks }));
  const indexLength = Buffer.alloc(4);
  indexLength.writeUInt32LE(index.length);
  return Buffer.concat([indexLength, index, ...parts]);
}
