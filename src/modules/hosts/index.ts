// The `hosts` module.
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { saveIfChanged } from '../file/edits/configured.ts';
import { extended, hostParam, openHosts, parseHosts, withEntry, withoutName } from './file.ts';

const ip = p.text;
const entries = async (context: Context) => parseHosts((await openHosts(context)).text);
async function edit(context: Context, change: (text: string) => string): Promise<boolean> {
  const file = await openHosts(context);
  return saveIfChanged(file, change(file.text));
}

export const functions = [
  brief(
    'hosts.list_hosts',
    'The names and the comment of each address.',
    {},
    async (context) =>
      new Dict(
        Array.from(await entries(context), ([address, { names, comment }]) => [
          address,
          dict({ aliases: [...names], comment }),
        ]),
      ),
  ),
  brief(
    'hosts.get_ip db1',
    "A name's first address, or empty text.",
    { host: p.text },
    async (context, { host }) => [...(await entries(context))].find(([, { names }]) => names.includes(host))?.[0] ?? '',
  ),
  brief('hosts.get_alias 192.0.2.1', 'The names of an address.', { ip }, async (context, args) => [
    ...((await entries(context)).get(args.ip)?.names ?? []),
  ]),
  brief(
    'hosts.has_pair 192.0.2.1 db1',
    'Whether an address has these names.',
    { ip, alias: p.textList },
    async (context, args) => {
      const entry = (await entries(context)).get(args.ip);
      return entry !== undefined && args.alias.every((name) => entry.names.includes(name));
    },
  ),
  brief(
    "hosts.set_host 192.0.2.1 'db1 db'",
    'Replaces the names of an address.',
    { ip, alias: p.text, comment: p.text.optional() },
    (context, args) =>
      edit(context, (text) =>
        withEntry(text, args.ip, { names: args.alias.match(/\S+/g) ?? [], comment: args.comment }),
      ),
  ),
  brief('hosts.add_host 192.0.2.1 db1', 'Adds a name to an address.', { ip, alias: hostParam }, (context, args) =>
    edit(context, (text) =>
      parseHosts(text).get(args.ip)?.names.includes(args.alias) ? text : extended(text, args.ip, [args.alias]),
    ),
  ),
  brief('hosts.rm_host 192.0.2.1 db1', 'Takes a name from an address.', { ip, alias: p.text }, (context, args) =>
    edit(context, (text) => withoutName(text, args.ip, args.alias)),
  ),
  brief(
    'hosts.set_comment 192.0.2.1 primary',
    'Sets the comment of an address. False if it is not listed.',
    { ip, comment: p.text },
    async (context, args) =>
      (await entries(context)).has(args.ip) && edit(context, (text) => extended(text, args.ip, [], args.comment)),
  ),
];

export const notes = [
  'The file is `/etc/hosts`, or the option `hosts.file`. `list_hosts` leaves out lines that are only comments.',
];
