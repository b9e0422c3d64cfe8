import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { copyAtomically, streamAtomically, writeAtomically } from '../../src/system/atomic.ts';
import { scratch, writeFiles } from '../helpers/context.ts';

const modeOf = (path) => statSync(path).mode & 0o7777;
const contents = (root) => readdirSync(root).map((name) => [name, readFileSync(`${root}/${name}`, 'utf8')]);

test('a replacement keeps the mode, which is set before the content has the name', () => {
  const root = scratch({ file: 'old' });
  chmodSync(`${root}/file`, 0o4750);
  let seen;
  const beforeRename = (temporary) => (seen = [modeOf(temporary), readFileSync(`${root}/file`, 'utf8')]);
  writeAtomically(`${root}/file`, 'new', { beforeRename, durable: true });
  expect(seen).toEqual([0o4750, 'old']);
  expect(contents(root)).toEqual([['file', 'new']]);
});

test('a stream that breaks leaves the old file, and its part was never readable by others', async () => {
  const root = scratch({ file: 'old' });
  let partMode;
  async function* chunks() {
    yield Buffer.from('half');
    partMode = modeOf(`${root}/${readdirSync(root).find((name) => name !== 'file')}`);
    throw new Error('cut');
  }
  await expect(streamAtomically(`${root}/file`, chunks())).rejects.toThrow('cut');
  expect(partMode).toBe(0o600);
  expect(contents(root)).toEqual([['file', 'old']]);
});

test('a link is replaced, not followed', () => {
  const root = scratch({ target: 'kept' });
  symlinkSync('target', `${root}/link`);
  writeAtomically(`${root}/link`, 'new');
  expect(lstatSync(`${root}/link`).isFile()).toBe(true);
  expect(readFileSync(`${root}/target`, 'utf8')).toBe('kept');
});

test('a copy of several chunks, to the longest name, is whole', () => {
  const [root, name] = [scratch(), 'é'.repeat(127)];
  const content = Buffer.alloc(2_500_000, 'seven b');
  writeFiles(root, { source: content });
  copyAtomically(`${root}/source`, `${root}/${name}`);
  expect(readFileSync(`${root}/${name}`).equals(content)).toBe(true);
});

test('an error names the destination, not the temporary file', () => {
  const root = scratch();
  expect(() => writeAtomically(`${root}/no/file`, '')).toThrow(/^cannot write \S+\/no\/file: ENOENT[^/]*$/);
});
