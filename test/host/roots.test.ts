import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RootFiles } from '../../src/files/roots.ts';
import { scratch } from '../helpers/context.ts';

test('a listing does not change which file is found, or let a later link out of the roots', () => {
  const root = scratch({ 'one/target': 'first', 'two/both': 'second', 'two/swapped': 'inside', outside: 'secret' });
  symlinkSync('target', join(root, 'one/both'));
  const files = new RootFiles(new Map([['base', [`${root}/one/`, `${root}/two`]]]), { confine: true });
  expect(files.list('base').files).toEqual(['both', 'swapped', 'target']);
  expect(String(files.find('base', 'both').read())).toBe('first');
  expect(String(files.find('base', 'swapped').read())).toBe('inside');
  expect(files.find('other', 'swapped')).toBeUndefined();

  rmSync(join(root, 'two/swapped'));
  symlinkSync('../outside', join(root, 'two/swapped'));
  expect(files.find('base', 'swapped')).toBeUndefined();
});

test.for([{}, { ignoreSymlinks: true }, { followSymlinks: false }])(
  'a manifest describes the file that is served, where an unlisted link hides a later root: %o',
  (options) => {
    const paths = ['file', 'folder/inner', 'loop/target'];
    const root = scratch({
      'one/target': 'first',
      'one/real/inner': 'first',
      ...Object.fromEntries(paths.map((path) => [`two/${path}`, 'second'])),
    });
    for (const [name, target] of Object.entries({ file: 'target', folder: 'real', loop: '.' }))
      symlinkSync(target, join(root, 'one', name));
    const open = () =>
      new RootFiles(new Map([['base', [`${root}/one`, `${root}/two`]]]), { confine: true, ...options });
    const [listed, served] = [open(), open()];
    listed.list('base');
    const found = (files) => paths.map((path) => files.find('base', path).localPath());
    expect(found(listed)).toEqual(found(served));
  },
);
