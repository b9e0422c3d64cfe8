import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { loaderOver, runtime } from '../../packaging/loader.cjs';
import { asFunction, packOf } from '../../scripts/pack.js';
import { withSteadySpreads } from '../../scripts/spreads.js';

const sourcesOf = (word) => [['a.js', asFunction('a.js', `var word = "${word}";\nexport {\n  word\n};\n`)]];
// Each gets a folder of its own, since V8 would reuse what it has compiled from the same source and name.
const loaderOf = (pack) => loaderOver((start, length) => pack.subarray(start, start + length), `/${randomUUID()}`);

test('compiled code is used only by the build of Node, and on the architecture, that made it', () => {
  // V8 compares only the length of the source, so the word shows whether the compiled code ran.
  const made = packOf(sourcesOf('old')).toString('latin1').replace('"old"', '"new"');
  const wordIn = (text) => loaderOf(Buffer.from(text, 'latin1'))('a.js').word;
  expect(wordIn(made)).toBe('old');
  for (const part of [process.arch, process.version])
    expect(wordIn(made.replace(runtime, runtime.replace(part, '?'.repeat(part.length))))).toBe('new');
});

test('a chunk that assigns to what it exports is refused', () => {
  const text = 'var count = 0;\nfunction add() {\n  count++;\n}\nexport {\n  add,\n  count\n};\n';
  expect(() => asFunction('a.js', text)).toThrow('a.js exports count');
});

test('only objects that add to a spread are rewritten, and not patterns or text', () => {
  const kept = 'const { ...all } = { ...a }, text = "{ ...a, b }", last = { b, ...a };\n';
  expect(withSteadySpreads(`${kept}f({ ...a, b: { ...c, ...d } });`)).toBe(
    `${kept}f({ ...null, ...a, b: { ...null, ...c, ...d } });`,
  );
});
