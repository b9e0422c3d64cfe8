// The `aliases` module.
import { brief } from '../../contract/brief.ts';
import { Dict } from '../../lang/values.ts';
import { aliasParam as alias, readAliases, targetParam as target, writeAlias } from './file.ts';

export const functions = [
  brief(
    'aliases.list_aliases',
    'Every mail alias and its target.',
    {},
    async (context) => new Dict(await readAliases(context)),
  ),
  brief(
    'aliases.get_target root',
    "An alias's target, or empty text.",
    { alias },
    async (context, args) => (await readAliases(context)).get(args.alias) ?? '',
  ),
  brief(
    'aliases.has_target root ops',
    'Whether an alias has this target.',
    { alias, target },
    async (context, args) => (await readAliases(context)).get(args.alias) === args.target,
  ),
  brief('aliases.set_target root ops', 'Adds or changes an alias.', { alias, target }, (context, args) =>
    writeAlias(context, args.alias, args.target),
  ),
  brief('aliases.rm_alias root', 'Removes an alias.', { alias }, (context, args) =>
    writeAlias(context, args.alias, null),
  ),
];

export const notes = [
  'The file is `/etc/aliases`, or the option `aliases.file`. Other lines stay as they are. After a change `newaliases` runs if it is installed, and its failure is an error; that step is untested.',
];
