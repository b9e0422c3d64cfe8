// The `host` states.
import { defineState, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { Dict, dict } from '../../lang/values.ts';
import { saveIfChanged } from '../file/edits/configured.ts';
import { extended, hostParam, openHosts, parseHosts, withEntry, withoutName } from '../hosts/file.ts';

const byAddress = (addresses: readonly string[], text: string) =>
  addresses.length > 0 ? new Dict(addresses.map((address) => [address, [text]])) : undefined;

export const states = [
  defineState({
    name: 'host.present',
    doc: 'Lists a name under one or more addresses in the hosts file; with clean, under no others.',
    example: 'db1:\n  host.present:\n    - ip: 192.0.2.1',
    params: { name: hostParam, ip: p.textList, comment: p.text.default(''), clean: p.bool.default(false) },
    async plan(context, { name, ip, comment, clean }) {
      const file = await openHosts(context);
      const entries = parseHosts(file.text);
      const added = ip.filter((address) => !entries.get(address)?.names.includes(name));
      const noted = ip.filter((address) => comment && entries.get(address)?.comment !== comment);
      const others = [...entries].flatMap(([address, { names }]) =>
        names.includes(name) && !ip.includes(address) ? [address] : [],
      );
      const removed = clean ? others : [];
      const warnings = clean
        ? []
        : others.map((address) => `${name} is also listed under ${address}; add that to ip, or set clean`);
      let { text } = file;
      for (const address of new Set([...added, ...noted])) text = extended(text, address, [name], comment || undefined);
      for (const address of removed) text = withoutName(text, address, name);
      if (text === file.text) return { ...succeeded(`The host ${name} is listed`), warnings };
      const changes = dict({
        added: byAddress(added, name),
        comment_added: byAddress(noted, comment),
        removed: byAddress(removed, name),
      });
      return {
        ...planned(`The host ${name}`, `listed under ${ip.join(', ')}`, changes, () => saveIfChanged(file, text)),
        warnings,
      };
    },
  }),
  defineState({
    name: 'host.absent',
    doc: 'Takes a name from one or more addresses in the hosts file.',
    example: 'db-old:\n  host.absent:\n    - ip: 192.0.2.1',
    params: { name: p.text, ip: p.textList },
    async plan(context, { name, ip }) {
      const file = await openHosts(context);
      const text = ip.reduce((rest, address) => withoutName(rest, address, name), file.text);
      if (text === file.text) return succeeded(`The host ${name} is not listed under ${ip.join(', ')}`);
      return unpredicted(
        context,
        planned(`The host ${name}`, 'removed', dict({ host: name }), () => saveIfChanged(file, text)),
      );
    },
  }),
  defineState({
    name: 'host.only',
    doc: 'Gives an address exactly these names in the hosts file.',
    example: '127.0.1.1:\n  host.only:\n    - hostnames: [web1.example.com, web1]',
    params: { name: p.text, hostnames: p.textList },
    async plan(context, { name, hostnames }) {
      const file = await openHosts(context);
      const names = hostnames.flatMap((each) => each.match(/\S+/g) ?? []);
      const [old, wanted] = [parseHosts(file.text).get(name)?.names.join(' ') ?? '', names.join(' ')];
      if (old === wanted) return succeeded(`The address ${name} has these names`);
      const [text, changes] = [withEntry(file.text, name, { names }), dict().set(name, dict({ old, new: wanted }))];
      return unpredicted(
        context,
        planned(`The address ${name}`, `named '${wanted}'`, changes, () => saveIfChanged(file, text)),
      );
    },
  }),
];
