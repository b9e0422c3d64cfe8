// The functions that change grains, which are kept in the `grains` file beside the minion's settings.
import { existsSync, mkdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { plainSource } from '../../lang/source.ts';
import { traverse } from '../../lang/traverse.ts';
import { deepCopy, Dict, dict, equals, type Value } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError, failure } from '../../system/failure.ts';
import { grainOr } from './queries.ts';

/** With `destructive`, a value of None deletes its grain. */
async function store(context: Context, values: Dict, destructive = false, refreshesPillar = true): Promise<Dict> {
  const named = join(context.folders.config, 'grains');
  const path = existsSync(named) ? realpathSync(named) : named;
  const stored = (existsSync(path) ? loadYaml(plainSource(readFileSync(path, 'utf8'), path)) : null) ?? new Dict();
  if (!(stored instanceof Dict)) throw new BrineError('config.invalid', `${path} must hold a dict of grains`);
  const apply = (grains: Dict) => {
    for (const [name, value] of values) {
      if (value === null && destructive) grains.delete(name);
      else grains.set(name, deepCopy(value));
    }
    return grains;
  };
  mkdirSync(context.folders.config, { recursive: true });
  writeAtomically(path, dumpYaml(apply(stored), { flowStyle: false }), { durable: true });
  apply(context.grains);
  await context.host.refreshGrains();
  if (refreshesPillar) await context.host.refreshPillar();
  return values;
}

interface Placement {
  readonly force: boolean;
  readonly destructive: boolean;
}

/** A copy of `holder` with the value at the end of the keys. Undefined if a plain value is in the way. */
function placed(
  holder: Value | undefined,
  [key, ...deeper]: readonly string[],
  value: Value,
  how: Placement,
): Value | undefined {
  if (key === undefined) return value;
  const child = placed(holder === undefined ? undefined : traverse(holder, [key]), deeper, value, how);
  if (child === undefined) return undefined;
  const alone = new Dict([[key, child]]);
  if (holder instanceof Dict || holder === undefined) {
    const copy = new Dict(holder).set(key, child);
    if (child === null && how.destructive) copy.delete(key);
    return copy;
  }
  if (!Array.isArray(holder)) return holder === key || how.force ? alone : undefined;
  const isAbout = (item: Value) => item === key || (item instanceof Dict && item.has(key));
  if (!holder.some(isAbout)) return [...holder, alone];
  return holder.map((item) => (!isAbout(item) ? item : item instanceof Dict ? new Dict([...item, ...alone]) : alone));
}

export function storeAt(context: Context, keys: string[], value: Value, how: Placement): Promise<Dict> | undefined {
  const [name = '', ...deeper] = keys;
  const grain = placed(context.grains.get(name), deeper, value, how);
  return grain === undefined ? undefined : store(context, new Dict([[name, grain]]), how.destructive);
}

/** Why replacing a grain needs `force`, if it does. */
export function obstacleTo(key: string, present: Value | undefined, value: Value): string | undefined {
  const isCollection = (each: Value) => Array.isArray(each) || each instanceof Dict;
  if (present === undefined || present === null) return undefined;
  if (isCollection(present)) return `The grain '${key}' is a dict or a list.`;
  return isCollection(value) ? `The grain '${key}' is a plain value, and the new one is a dict or a list.` : undefined;
}

async function setGrain(context: Context, key: string, value: Value, delimiter: string, how: Placement): Promise<Dict> {
  const refuse = (reason: string) => {
    context.job.fail(1, failure('argument.invalid', 'Pass force=True to overwrite it.'));
    return dict({ comment: `${reason} Pass force=True to overwrite it.`, changes: new Dict(), result: false });
  };
  const present = traverse(context.grains, key, delimiter);
  if (present !== undefined && equals(present, value) && !(value === null && how.destructive)) {
    return dict({ comment: 'The grain already has that value.', changes: new Dict(), result: true });
  }
  const obstacle = how.force ? undefined : obstacleTo(key, present, value);
  if (obstacle) return refuse(obstacle);
  const changed = await storeAt(context, key.split(delimiter), value, how);
  return changed
    ? dict({ comment: '', changes: changed, result: true })
    : refuse(`A plain value is in the way of '${key}'.`);
}

function storeList(context: Context, key: string, delimiter: string, items: Value[]): Promise<Dict> | string {
  return (
    storeAt(context, key.split(delimiter), items, { force: false, destructive: false }) ??
    `A plain value is in the way of '${key}'.`
  );
}

const [off, delimiter] = [p.bool.default(false), p.text.default(':')];

export const changes: FunctionDeclaration[] = [
  defineFunction({
    name: 'grains.setvals',
    doc: 'Sets several grains for good.',
    example: `grains.setvals '{site: paris, rack: 12}'`,
    params: { grains: p.dict, destructive: off, refresh_pillar: p.bool.default(true) },
    run: (context, args) => store(context, args.grains, args.destructive, args.refresh_pillar),
  }),
  defineFunction({
    name: 'grains.setval',
    doc: 'Sets a top-level grain for good.',
    example: 'grains.setval site paris',
    params: { key: p.value, val: p.value, destructive: off, refresh_pillar: p.bool.default(true) },
    run: (context, args) => store(context, new Dict([[args.key, args.val]]), args.destructive, args.refresh_pillar),
  }),
  defineFunction({
    name: 'grains.set',
    doc: 'Sets the grain at a path for good. Replacing a dict or a list needs force.',
    example: 'grains.set site:rack 12',
    params: { key: p.text, val: p.value.default(''), force: off, destructive: off, delimiter },
    run: (context, args) => setGrain(context, args.key, args.val, args.delimiter, args),
  }),
  defineFunction({
    name: 'grains.delval',
    doc: 'Sets a grain to None, or with destructive deletes it.',
    example: 'grains.delval site',
    params: { key: p.text, destructive: off, force: off },
    run: (context, args) => setGrain(context, args.key, null, ':', args),
  }),
  defineFunction({
    name: 'grains.delkey',
    doc: 'Deletes a grain.',
    example: 'grains.delkey site',
    params: { key: p.text, force: off },
    run: (context, { key, force }) => setGrain(context, key, null, ':', { force, destructive: true }),
  }),
  defineFunction({
    name: 'grains.append',
    doc: 'Adds to a grain that is a list. With convert, any other grain becomes a list first.',
    example: 'grains.append roles web',
    params: { key: p.text, val: p.value, convert: off, delimiter },
    run(context, { key, val, convert, delimiter }) {
      const present = grainOr(context.grains, key, [], delimiter);
      if (!Array.isArray(present) && !convert) return `The grain '${key}' is not a list.`;
      const items = Array.isArray(present) ? present : present === null ? [] : [present];
      if (items.some((item) => equals(item, val))) return `The grain '${key}' already has ${str(val)}.`;
      return storeList(context, key, delimiter, items.concat(Array.isArray(val) ? val : [val]));
    },
  }),
  defineFunction({
    name: 'grains.remove',
    doc: 'Takes an item out of a grain that is a list.',
    example: 'grains.remove roles web',
    params: { key: p.text, val: p.value, delimiter },
    run(context, { key, val, delimiter }) {
      const items = grainOr(context.grains, key, [], delimiter);
      if (!Array.isArray(items)) return `The grain '${key}' is not a list.`;
      const index = items.findIndex((item) => equals(item, val));
      return index < 0
        ? `The grain '${key}' does not have ${str(val)}.`
        : storeList(context, key, delimiter, items.toSpliced(index, 1));
    },
  }),
];
