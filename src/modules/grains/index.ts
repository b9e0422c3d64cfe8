// Reads and changes grains. core/ collects the built-in ones.
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { changes } from './changes.ts';
import { queries } from './queries.ts';

export { states } from './states.ts';

export const functions: FunctionDeclaration[] = [...queries, ...changes];

export const notes = [
  "The operating system's grains come from `os-release`. They are tested on that file's text from the Debian, Red Hat, SUSE, Alpine and Arch families, and on a running system only for Debian.",
  'A derivative that Salt does not know gets the `os_family` that its `ID_LIKE` names.',
  '`pythonversion` has the minor version of `/usr/bin/python3`, or 3.10 without one. There is no `pythonpath`, `saltpath`, `zmqversion` or `systemd:features`.',
];
