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
  'As in Salt, `https_user` and `https_pass` are stored in the URL of the remote. Messages leave such a login out, and git ' +
    'gets it from an owner-only file, so the process list does not show it. That needs git 2.13 or later, and `sed`.',
  "A state's ID and name are reported as they are, so give a password in `https_pass`, not in the URL.",
  'The process list does show a login in `opts`, `git_opts` or a key of the configuration, a secret value that is not a URL, ' +
    "and the login that git passes on when one submodule's own submodule is first fetched after it.",
  'Several `identity` keys are offered in one connection. Logins over SSH are untested.',
  '`git.latest` also reports a changed remote URL, a changed branch, and the references fetched into a bare repository. Under `test=True` it fetches nothing, so it cannot foresee that an update is not a fast-forward.',
  'The worktree functions, `archive` and `merge_tree` are not supported.',
];
