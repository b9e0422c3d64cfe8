// Reads this minion's pillar. `items` compiles it afresh; the others read the copy from the last refresh.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { RootFiles } from '../../files/roots.ts';
import { filterBy } from '../../lang/lookup.ts';
import { union, updateDict } from '../../lang/merge.ts';
import { str } from '../../lang/repr.ts';
import { traverse } from '../../lang/traverse.ts';
import { andThen, deepCopy, Dict, isTruthy, type MaybePromise, typeName, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { readPillarOverride } from './override.ts';

const environments = { pillarenv: p.text.optional(), saltenv: p.text.optional() };
const delimiter = p.text.default(':');
const itemsParams = { keys: p.rest, ...environments, pillar: p.value.default(null), pillar_enc: p.text.optional() };

function missingKey(key: Value): BrineError {
  return new BrineError('function.failed', `Pillar key not found: ${str(key)}`);
}

function compile(
  { host, opts }: Context,
  { saltenv, pillarenv }: Args<typeof environments>,
  override?: Dict,
): Promise<Dict> {
  return host.compilePillar({
    saltenv,
    pillarenv: pillarenv ?? (setting(opts, 'pillarenv_from_saltenv') ? saltenv : undefined),
    override,
  });
}

function pillarOf(context: Context, args: Args<typeof environments>): MaybePromise<Dict> {
  return args.saltenv === undefined && args.pillarenv === undefined ? context.pillar : compile(context, args);
}

function pick(pillar: Dict, keys: readonly Value[], fallback: Value = '', separator?: string): Dict {
  return new Dict(keys.map((key) => [key, orElse(traverse(pillar, key, separator), fallback)]));
}

/** Unlike `??`, this keeps None. */
function orElse(value: Value | undefined, fallback: Value): Value {
  return value === undefined ? fallback : value;
}

async function items(context: Context, args: Args<typeof itemsParams>): Promise<Dict> {
  if (args.keys.length > 0) return pick(await pillarOf(context, args), args.keys);
  return compile(context, args, await readPillarOverride(context, args.pillar, args.pillar_enc));
}

function obfuscate(value: Value): Value {
  if (value instanceof Dict) return new Dict(Array.from(value, ([key, item]) => [key, obfuscate(item)]));
  return Array.isArray(value) ? value.map(obfuscate) : `<${typeName(value)}>`;
}

/** Undefined if the two are not both dicts or both lists. */
function mergeOverDefault(
  found: Value | undefined,
  fallback: Value | undefined,
  mergeLists: boolean,
): Value | undefined {
  if (fallback instanceof Dict && (found === undefined || found instanceof Dict))
    return updateDict(deepCopy(fallback), found ?? new Dict(), mergeLists);
  return Array.isArray(fallback) && (found === undefined || Array.isArray(found))
    ? union(deepCopy(fallback), found ?? [])
    : undefined;
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'pillar.get',
    aliases: ['pillar.fetch'],
    doc: 'The value at a path, or the default. With merge=True, the value merged over the default.',
    example: 'pillar.get db:port 5432',
    params: {
      key: p.value,
      default: p.value.optional(),
      merge: p.bool.default(false),
      merge_nested_lists: p.value.default(null),
      delimiter,
      ...environments,
    },
    run: (context, args) =>
      andThen(pillarOf(context, args), (pillar) => {
        const found = traverse(pillar, args.key, args.delimiter);
        if (args.merge) {
          const merged = mergeOverDefault(
            found,
            args.default,
            isTruthy(args.merge_nested_lists ?? setting(context.opts, 'pillar_merge_lists')),
          );
          if (merged !== undefined) return merged;
          if (found !== undefined)
            context.log.warning(
              `pillar.get: '${str(args.key)}' and its default are not both dicts or both lists, so they are not merged`,
            );
        }
        if (found === undefined && args.default === undefined && setting(context.opts, 'pillar_raise_on_missing'))
          throw missingKey(args.key);
        return orElse(found, orElse(args.default, ''));
      }),
  }),
  defineFunction({
    name: 'pillar.items',
    aliases: ['pillar.data'],
    doc: "Compiles this minion's pillar afresh, without keeping it. With keys, the same as pillar.item.",
    example: 'pillar.items pillarenv=prod',
    params: itemsParams,
    run: items,
  }),
  defineFunction({
    name: 'pillar.item',
    doc: 'The values at several paths.',
    example: 'pillar.item db:port roles',
    params: { keys: p.rest, default: p.value.default(''), delimiter, ...environments },
    run: (context, args) =>
      andThen(pillarOf(context, args), (pillar) => pick(pillar, args.keys, args.default, args.delimiter)),
  }),
  defineFunction({
    name: 'pillar.obfuscate',
    doc: 'Fresh pillar with each value replaced by the name of its type.',
    example: 'pillar.obfuscate',
    params: itemsParams,
    run: async (context, args) => obfuscate(await items(context, args)),
  }),
  defineFunction({
    name: 'pillar.ls',
    doc: 'The top-level keys of fresh pillar.',
    example: 'pillar.ls',
    params: itemsParams,
    run: async (context, args) => [...(await items(context, args)).keys()],
  }),
  defineFunction({
    name: 'pillar.raw',
    doc: 'The pillar from the last refresh, or one top-level key of it.',
    example: 'pillar.raw db',
    readOnly: true,
    params: { key: p.value.default(null) },
    run: ({ pillar }, { key }) => (isTruthy(key) ? orElse(pillar.get(key), new Dict()) : new Dict(pillar)),
  }),
  defineFunction({
    name: 'pillar.keys',
    doc: 'The keys of the dict at a path.',
    example: 'pillar.keys users',
    readOnly: true,
    params: { key: p.value, delimiter },
    run({ pillar }, args) {
      const found = traverse(pillar, args.key, args.delimiter);
      if (found instanceof Dict) return [...found.keys()];
      throw found === undefined
        ? missingKey(args.key)
        : new BrineError('function.failed', `Pillar '${str(args.key)}' is not a dict`);
    },
  }),
  defineFunction({
    name: 'pillar.filter_by',
    doc: 'The entry of a table whose key matches a pillar value.',
    example: `pillar.filter_by '{"web*": 80, "default": 0}' role`,
    readOnly: true,
    params: {
      lookup_dict: p.dict,
      pillar: p.value,
      merge: p.value.default(null),
      default: p.value.default('default'),
      base: p.value.default(null),
    },
    run: ({ pillar }, args) => filterBy(args.lookup_dict, traverse(pillar, args.pillar), args),
  }),
  defineFunction({
    name: 'pillar.file_exists',
    doc: 'Whether the pillar roots of this host have a file. It is meant for pillar templates.',
    example: 'pillar.file_exists hosts/web1.sls',
    readOnly: true,
    params: { path: p.text, saltenv: p.text.optional() },
    run(context, { path, saltenv }) {
      const roots = new RootFiles(setting(context.opts, 'pillar_roots'));
      return (saltenv === undefined ? [...roots.environments(), context.saltenv] : [saltenv]).some(
        (name) => roots.find(name, path) !== undefined,
      );
    },
  }),
];

export const notes = ['`ext` is not supported: external sources are set in [`ext_pillar`](../pillar.md).'];
