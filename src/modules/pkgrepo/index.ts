// The states of `pkgrepo`.
import {
  defineState,
  failedBy,
  type Outcome,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { refreshAfterEdit, repositoriesOf } from './choose.ts';
import { type Edit, isDisabled, type RepositoryArgs, repositoryParams } from './repository.ts';

const params = { name: p.text, ...repositoryParams };
const usesKeywords = ({ name, ppa }: { name: string; ppa: string }) => !ppa && !/^(deb(-src)?\s|ppa:)/.test(name);

/** The files stay as written when the refresh fails, so the changes are reported with the failure. */
async function applyEdit(context: StateContext, edit: Edit, args: RepositoryArgs, comment: string): Promise<Outcome> {
  await edit.write();
  return refreshAfterEdit(context, args).then(
    () => succeeded(comment, edit.changes),
    (error) => failedBy(error, edit.changes),
  );
}

export const states: StateDeclaration[] = [
  defineState({
    name: 'pkgrepo.managed',
    doc: 'Configures a repository and its signing key. With dnf, further arguments are options of the repository.',
    example:
      'nginx-repo:\n  pkgrepo.managed:\n    - name: deb [signed-by=/etc/apt/keyrings/nginx.gpg] https://nginx.org/packages/debian bookworm nginx\n    - file: /etc/apt/sources.list.d/nginx.sources\n    - key_url: https://nginx.org/keys/nginx_signing.key',
    params,
    usesKeywords,
    async plan(context, args) {
      const enabled = !(isDisabled(args) ?? args.name.startsWith('#'));
      const edit = await repositoriesOf(context).planPresent(args.name, { ...args, enabled, disabled: undefined });
      if (!edit) return succeeded('The repository is already configured');
      return {
        comment: 'The repository would be configured, which may change what later pkg states do',
        changes: edit.changes,
        apply: () => applyEdit(context, edit, args, 'Configured the repository'),
      };
    },
  }),
  defineState({
    name: 'pkgrepo.absent',
    doc: 'Removes a repository, and with keyid its key.',
    example: 'deb https://nginx.org/packages/debian bookworm nginx:\n  pkgrepo.absent',
    params,
    usesKeywords,
    async plan(context, args) {
      const edit = await repositoriesOf(context).planAbsent(args.name, args);
      if (!edit) return succeeded('There is no such repository');
      return {
        comment: 'The repository would be removed',
        changes: new Dict(),
        apply: () => applyEdit(context, edit, args, 'Removed the repository'),
      };
    },
  }),
];

export const notes = [
  'With apt, `name` is a line of sources.list. It is looked for in all files of both formats, and written as ' +
    'a deb822 stanza if `file` ends in `.sources`. Editing one source of a stanza that has several splits the ' +
    'stanza. As in Salt, a source that is right in any file is left there, and `clean_file` acts only when ' +
    'the source is written.',
  'A key from `keyid`, `key_url` or `key_text`, whichever is given first in that order, goes to the ' +
    '`signed-by` file, or without one to `/etc/apt/trusted.gpg.d`; `apt-key` is never run. It is fetched when ' +
    'the source changes or that file is missing. With `aptkey: False`, a key from `key_text`, `salt://` or a ' +
    'local file is also compared on every run. `keyid` needs `gpg` and `dirmngr`.',
  'With dnf, `name` is the id, and an option with an empty value is taken out. Keys go in `gpgkey`. With ' +
    'apk, `name` is a line of `/etc/apk/repositories`, and `key_url` is saved in `/etc/apk/keys` under its own ' +
    'name.',
  "Fetching a PPA's key from Launchpad is untested. `copr`, `ppa_auth`, `keyid_ppa` and `consolidate` are " +
    'not supported.',
  'Unlike Salt: `disabled` is honoured on Debian, flat repositories can be removed, a line that apt could ' +
    'not read is refused, and a refresh that fails after the edit still reports the edit.',
];
