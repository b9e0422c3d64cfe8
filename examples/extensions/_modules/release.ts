import { readdirSync } from 'node:fs';
import { defineFunction, p } from 'brinestack/extension';

export const functions = [
  defineFunction({
    name: 'release.newest',
    doc: 'Lists the newest releases in a folder.',
    example: 'release.newest /srv/shop count=3',
    params: { folder: p.text, count: p.int.default(1) },
    run: (_, { folder, count }) => readdirSync(folder).sort().reverse().slice(0, count),
  }),
];
