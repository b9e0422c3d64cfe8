// Questions about the alternatives system.
import { lstatSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { queryProgram } from '../../system/programs.ts';

function currentTarget(name: string): string | false {
  const link = join('/etc/alternatives', name);
  return lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(link) : false;
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'alternatives.show_current',
    doc: 'The path that an alternative points to, or False.',
    example: 'alternatives.show_current editor',
    readOnly: true,
    params: { name: p.text },
    run: (_context, { name }) => currentTarget(name),
  }),
  defineFunction({
    name: 'alternatives.check_installed',
    doc: 'Whether an alternative points to a path.',
    example: 'alternatives.check_installed editor /usr/bin/vim.basic',
    readOnly: true,
    params: { name: p.text, path: p.text },
    run: (_context, { name, path }) => currentTarget(name) === path,
  }),
  defineFunction({
    name: 'alternatives.check_exists',
    doc: 'Whether a path is among the choices for an alternative.',
    example: 'alternatives.check_exists editor /usr/bin/vim.basic',
    params: { name: p.text, path: p.text },
    run: (_context, { name, path }) =>
      `\n${queryProgram(['update-alternatives', '--display', name]) ?? ''}`.includes(`\n${path} - `),
  }),
];
