// The functions that read grains.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { filterBy } from '../../lang/lookup.ts';
import { str } from '../../lang/repr.ts';
import { traverse } from '../../lang/traverse.ts';
import { Dict, type Value } from '../../lang/values.ts';

const STAND_INS = new Map(
  Object.entries({
    domain: 'DOMAINNAME',
    fqdn: 'MINION.DOMAINNAME',
    id: 'MINION.DOMAINNAME',
    host: 'MINION',
    localhost: 'MINION',
    nodename: 'MINION',
  }),
);

export function grainOr(grains: Dict, key: Value, fallback: Value, delimiter = ':'): Value {
  const value = traverse(grains, key, delimiter);
  return value === undefined ? fallback : value;
}

function sanitized(grains: Dict): Dict {
  for (const [name, standIn] of STAND_INS) if (grains.has(name)) grains.set(name, standIn);
  const serial = grains.get('serialnumber');
  if (typeof serial === 'string')
    grains.set('serialnumber', serial.slice(0, serial.length * 0.75).padEnd(serial.length, 'X'));
  return grains;
}

export const queries: FunctionDeclaration[] = [
  defineFunction({
    name: 'grains.get',
    aliases: ['grains.fetch'],
    doc: 'The grain at a path such as site:rack, or the default.',
    example: 'grains.get os_family',
    readOnly: true,
    params: { key: p.value, default: p.value.default(''), delimiter: p.text.default(':'), ordered: p.notNeeded },
    run: ({ grains }, args) => grainOr(grains, args.key, args.default, args.delimiter),
  }),
  defineFunction({
    name: 'grains.has_value',
    doc: 'Whether there is a grain at a path.',
    example: 'grains.has_value site:rack',
    readOnly: true,
    params: { key: p.value },
    run: ({ grains }, { key }) => traverse(grains, key) !== undefined,
  }),
  defineFunction({
    name: 'grains.equals',
    doc: 'Whether a grain and a value are the same as text.',
    example: 'grains.equals os Debian',
    readOnly: true,
    params: { key: p.value, value: p.value },
    run: ({ grains }, { key, value }) => str(grainOr(grains, key, '')) === str(value),
  }),
  defineFunction({
    name: 'grains.items',
    doc: "All grains; with sanitize, without the host's names.",
    example: 'grains.items',
    readOnly: true,
    params: { sanitize: p.bool.default(false) },
    run({ grains }, { sanitize }) {
      // Asking for a grain by name is what makes it wait for DNS.
      const all = new Dict(Array.from(grains.keys(), (name) => [name, grains.get(name) ?? null]));
      return sanitize ? sanitized(all) : all;
    },
  }),
  defineFunction({
    name: 'grains.item',
    doc: 'The named grains, as a dict.',
    example: 'grains.item os osrelease',
    readOnly: true,
    params: {
      keys: p.rest,
      default: p.value.default(''),
      delimiter: p.text.default(':'),
      sanitize: p.bool.default(false),
    },
    run({ grains }, args) {
      const chosen = new Dict(args.keys.map((key) => [key, grainOr(grains, key, args.default, args.delimiter)]));
      return args.sanitize ? sanitized(chosen) : chosen;
    },
  }),
  defineFunction({
    name: 'grains.ls',
    doc: 'The names of all grains.',
    example: 'grains.ls',
    readOnly: true,
    params: {},
    run: ({ grains }) => [...grains.keys()].sort(),
  }),
  defineFunction({
    name: 'grains.filter_by',
    doc: "The entry of a table whose key matches a grain, over the table's base entry and under merge.",
    example: `grains.filter_by '{Debian: apache2, RedHat: httpd}'`,
    readOnly: true,
    params: {
      lookup_dict: p.dict,
      grain: p.value.default('os_family'),
      merge: p.value.default(null),
      default: p.value.default('default'),
      base: p.value.default(null),
    },
    run: ({ grains }, args) => filterBy(args.lookup_dict, traverse(grains, args.grain), args),
  }),
];
