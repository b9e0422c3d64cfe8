// The functions of `pkg` for repositories and their keys.
import { basename, join } from 'node:path';
import { brief } from '../../contract/brief.ts';
import type { FunctionDeclaration } from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import { redact } from '../cp/sources.ts';
import { deleteKey, KEYRINGS, listKeys, readKey, receiveKeys, saveKey } from './apt-keys.ts';
import { trustedKeyring } from './apt.ts';
import { refreshAfterEdit, repositoriesOf } from './choose.ts';
import { fetchKey, repositoryParams } from './repository.ts';

const text = textOrNothing;
const place = { aptkey: p.bool.default(true), keydir: text };
const folderOf = ({ aptkey, keydir }: { aptkey: boolean; keydir: string }) => (aptkey ? '' : keydir || KEYRINGS);
const example = "'deb https://deb.debian.org/debian bookworm-backports main'";

export const repositoryFunctions: FunctionDeclaration[] = [
  brief('pkg.list_repos', 'The configured repositories, also those that are disabled.', {}, (context) =>
    repositoriesOf(context).list(),
  ),
  brief(
    `pkg.get_repo ${example}`,
    'One repository; empty if it is not configured.',
    { repo: p.text },
    (context, { repo }) => repositoriesOf(context).get(repo),
  ),
  brief(
    `pkg.mod_repo ${example}`,
    'Adds or changes a repository, with the arguments of pkgrepo.managed.',
    { repo: p.text, ...repositoryParams },
    async (context, args) => {
      const repositories = repositoriesOf(context);
      const edit = await repositories.planPresent(args.repo, args);
      await edit?.write();
      await refreshAfterEdit(context, args);
      return new Dict([[args.repo, repositories.get(args.repo)]]);
    },
  ),
  brief(
    `pkg.del_repo ${example}`,
    'Removes a repository.',
    { repo: p.text, ...repositoryParams },
    async (context, args) => {
      const edit = await repositoriesOf(context).planAbsent(args.repo, args);
      if (!edit) throw new BrineError('function.failed', `there is no repository '${hideLogins(args.repo)}'`);
      await edit.write();
      await refreshAfterEdit(context, args);
      return `Removed the repository '${hideLogins(args.repo)}'`;
    },
  ),
  brief(
    'pkg.get_repo_keys',
    'The keys that apt trusts for all repositories; with aptkey=False, those in keydir.',
    place,
    async (context, args) =>
      new Dict((await listKeys(context, folderOf(args))).map(({ facts }) => [facts.get('keyid')!, facts])),
  ),
  brief(
    'pkg.add_repo_key salt://keys/vendor.asc',
    'Makes apt trust a key for all repositories; with aptkey=False, only saves it in keydir.',
    { path: text, text, keyserver: text, keyid: text, saltenv: text, ...place, keyfile: text },
    async (context, args) => {
      const name = args.keyfile || basename(args.path);
      if (!args.path && !args.text && !args.keyid)
        throw new BrineError('argument.invalid', "give one of 'path', 'text' and 'keyid'");
      if (!args.aptkey && !name) throw new BrineError('argument.invalid', "aptkey=False needs 'keyfile'");
      const key = args.path
        ? readKey(await fetchKey(context, args.path, args.saltenv), redact(args.path))
        : args.text
          ? readKey(Buffer.from(args.text), "'text'")
          : await receiveKeys(context, args.keyserver, [args.keyid]);
      saveKey(args.aptkey ? trustedKeyring(key) : join(folderOf(args), name), key);
      return true;
    },
  ),
  brief(
    'pkg.del_repo_key keyid=0E08A149DE57BFBE',
    "Takes a key out of apt's keyrings. Gives its id, or False if there is none.",
    { name: p.notNeeded, ...place, keyid: p.text, keyid_ppa: p.unsupported },
    async (context, args) => (await deleteKey(context, args.keyid, folderOf(args))) && args.keyid,
  ),
];
