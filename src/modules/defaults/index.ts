// A formula's default values, and ways to merge over them.
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { loadJson } from '../../lang/json.ts';
import { updateDict } from '../../lang/merge.ts';
import { plainSource } from '../../lang/source.ts';
import { traverse } from '../../lang/traverse.ts';
import { deepCopy, Dict, isTruthy, typeName, type Value } from '../../lang/values.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { BrineError } from '../../system/failure.ts';

async function loadDefaults({ files, saltenv }: Context, formula: string): Promise<Value> {
  for (const [suffix, load] of [
    ['yaml', loadYaml],
    ['json', loadJson],
  ] as const) {
    const path = `${formula}/defaults.${suffix}`;
    const file = await files.find(saltenv, path);
    if (!file) continue;
    const values = load(plainSource((await file.read()).toString(), path));
    return isTruthy(values) ? values : new Dict();
  }
  return null;
}

function dictArgument(what: string, value: Value, noneIsEmpty: boolean): Dict {
  if (value instanceof Dict) return value;
  if (value === null && noneIsEmpty) return new Dict();
  throw new BrineError('argument.invalid', `${what} must be a dict, not this ${typeName(value)}`);
}

function destination(name: string, args: { dest: Value; in_place: boolean; convert_none: boolean }): Dict {
  const dest = dictArgument(`${name}: 'dest'`, args.dest, args.convert_none && !args.in_place);
  return args.in_place ? dest : deepCopy(dest);
}

const on = p.bool.default(true);

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'defaults.get',
    doc: 'A value from FORMULA/defaults.yaml or defaults.json, by a path that starts with the formula.',
    example: 'defaults.get nginx:port',
    params: { key: p.text, default: p.value.default('') },
    async run(context, args) {
      const [formula = '', ...keys] = args.key.split(':');
      const value = traverse(await loadDefaults(context, formula), keys.join('') === '' ? [] : keys);
      return value === undefined ? args.default : value;
    },
  }),
  defineFunction({
    name: 'defaults.merge',
    doc: 'Merges src into dest at every depth.',
    example: `defaults.merge '{a: {b: 1}}' '{a: {c: 2}}'`,
    readOnly: true,
    params: { dest: p.value, src: p.value, merge_lists: p.bool.default(false), in_place: on, convert_none: on },
    run: (_context, args) =>
      updateDict(
        destination('defaults.merge', args),
        dictArgument("defaults.merge: 'src'", args.src, args.convert_none),
        args.merge_lists,
      ),
  }),
  defineFunction({
    name: 'defaults.update',
    doc: 'Puts the same defaults under each value of dest.',
    example: `defaults.update '{web1: {port: 81}, web2: {}}' '{port: 80}'`,
    readOnly: true,
    params: { dest: p.value, defaults: p.value, merge_lists: on, in_place: on, convert_none: on },
    run(_context, args) {
      const nodes = destination('defaults.update', args);
      const defaults = dictArgument("defaults.update: 'defaults'", args.defaults, args.convert_none);
      for (const [name, own] of nodes) {
        nodes.set(
          name,
          updateDict(
            deepCopy(defaults),
            dictArgument("defaults.update: each value of 'dest'", own, args.convert_none),
            args.merge_lists,
          ),
        );
      }
      return nodes;
    },
  }),
  defineFunction({
    name: 'defaults.deepcopy',
    doc: 'A copy that shares nothing with the original.',
    example: `defaults.deepcopy '{a: [1]}'`,
    readOnly: true,
    params: { source: p.value },
    run: (_context, { source }) => deepCopy(source),
  }),
];
