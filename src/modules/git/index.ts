// The `git` module.
import { configFunctions, configStates } from './config.ts';
import { commandFunctions } from './functions.ts';
import { latest } from './latest.ts';
import { cloneStates } from './states.ts';

export const functions = [...commandFunctions, ...configFunctions].map((declaration) => ({
  ...declaration,
  needsProgram: 'git',
}));

export const states = [latest, ...cloneStates, ...configStates];

export const notes = [
  'A clone is made beside its target and then moved there, so a failure leaves the old content even with `force_clone`. `depth` also works without `rev`.',
  'As in Salt, `https_user` and `https_pass` are stored in the URL of the remote; messages leave them out, but other users of the host can see them in the process list while git connects. A credential helper avoids that. Several `identity` keys are offered in one connection. Logins over SSH and HTTPS are untested.',
  '`git.latest` also reports a changed remote URL, a changed branch, and the references fetched into a bare repository. Under `test=True` it fetches nothing, so it cannot foresee that an update is not a fast-forward.',
  'The worktree functions, `archive` and `merge_tree` are not supported.',
];
