export { functions } from './functions.ts';
export { states } from './states.ts';

export const notes = [
  '`cmd.powershell`, `cmd.powershell_all` and `cmd.shell_info` are not supported, nor are the states `cmd.call` ' +
    'and `cmd.wait_call`, which take Python functions.',
  "Give arguments by name from `env` on: past that point Salt's positional order differs from one function to " +
    'the next, and Brine has one.',
  '`group` needs no `sudo`. `python_shell: False` works in a state. A list, as a command or as the `args` of a ' +
    'script, is a list of words and is never split again.',
  "A timeout ends the command's whole process tree, which a `BRINE_COMMAND` variable marks. Each stream keeps " +
    'its first 16 MiB, and a last line says how much was dropped.',
  'With `stateful`, an output of one line is all status, and `stdout` is empty. Salt leaves that line in it, ' +
    'less its last character.',
  'Every user of the host can read a command line in the process list. Pass a secret in `env` or `stdin`.',
  'An unknown `output_loglevel` logs a warning and none of the output.',
];
