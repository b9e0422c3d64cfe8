// The `grains` states.
import { defineState, failed, type Outcome, type Plan, type StateContext, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { planned } from '../../contract/plans.ts';
import { str } from '../../lang/repr.ts';
import { traverse } from '../../lang/traverse.ts';
import { asList, Dict, dict, equals, isTruthy, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { obstacleTo, storeAt } from './changes.ts';

const [name, value, delimiter, off] = [p.text, p.value, p.text.default(':'), p.bool.default(false)];

interface Path {
  readonly name: string;
  readonly delimiter: string;
  readonly force?: boolean;
  readonly destructive?: boolean;
}

const read = ({ grains }: StateContext, path: Path) => traverse(grains, path.name, path.delimiter);
const holds = (items: readonly Value[], item: Value) => items.some((each) => equals(each, item));
const asIs = (path: Path) => succeeded(`The grain ${path.name} is as it should be`);
const notAList = (path: Path) => failed('argument.invalid', `The grain ${path.name} is not a list`);

/** `report` turns the top-level grain that was stored into the state's changes. */
function planStore(
  context: StateContext,
  path: Path,
  wanted: Value,
  predicted: Dict,
  report = (_stored: Dict) => predicted,
): Plan {
  const how = { force: path.force ?? false, destructive: path.destructive ?? false };
  return planned(
    `The grain ${path.name}`,
    how.destructive ? 'deleted' : `set to ${str(wanted)}`,
    predicted,
    async () => {
      const stored = await storeAt(context, path.name.split(path.delimiter), wanted, how);
      if (!stored)
        throw new BrineError('argument.invalid', `a plain value is in the way of '${path.name}'; force overwrites it`);
      return report(stored);
    },
  );
}

function refusal(path: Path, present: Value | undefined, wanted: Value): Outcome | undefined {
  const obstacle = path.force ? undefined : obstacleTo(path.name, present, wanted);
  return obstacle === undefined ? undefined : failed('argument.invalid', `${obstacle} Set force to overwrite it.`);
}

export const states = [
  defineState({
    name: 'grains.exists',
    doc: 'Fails unless a grain is set.',
    example: 'site:\n  grains.exists',
    params: { name, delimiter },
    plan: (context, args) =>
      read(context, args) === undefined ? failed('state.failed', `The grain ${args.name} is not set`) : asIs(args),
  }),
  defineState({
    name: 'grains.present',
    doc: 'Sets a grain for good. Replacing a dict or a list needs force.',
    example: 'site:rack:\n  grains.present:\n    - value: 12',
    params: { name, value, delimiter, force: off },
    plan(context, args) {
      const present = read(context, args);
      if (present !== undefined && equals(present, args.value)) return asIs(args);
      const predicted =
        present === undefined ? dict({ new: args.name }) : dict({ changed: new Dict([[args.name, args.value]]) });
      return refusal(args, present, args.value) ?? planStore(context, args, args.value, predicted, (stored) => stored);
    },
  }),
  defineState({
    name: 'grains.absent',
    doc: 'Sets a grain to None, or with destructive deletes it. A dict or a list needs force.',
    example: 'old:\n  grains.absent:\n    - destructive: True',
    params: { name, destructive: off, delimiter, force: off },
    plan(context, args) {
      const present = read(context, args);
      if (present === undefined || (present === null && !args.destructive)) return asIs(args);
      const changes = args.destructive ? dict({ deleted: args.name }) : dict({ grain: args.name, value: null });
      return refusal(args, present, null) ?? planStore(context, args, null, changes);
    },
  }),
  defineState({
    name: 'grains.list_present',
    doc: 'Keeps one or more values in a grain that is a list, and creates it if need be.',
    example: 'roles:\n  grains.list_present:\n    - value: web',
    params: { name, value, delimiter },
    plan(context, args) {
      const present = read(context, args);
      if (isTruthy(present) && !Array.isArray(present)) return notAList(args);
      const items = Array.isArray(present) ? present : [];
      const missing = asList(args.value).filter((item) => !holds(items, item));
      if (missing.length === 0) return asIs(args);
      return planStore(context, args, [...items, ...missing], dict({ new: present ?? '' }), (stored) =>
        dict({ new: stored }),
      );
    },
  }),
  defineState({
    name: 'grains.list_absent',
    doc: 'Keeps one or more values out of a grain that is a list.',
    example: 'roles:\n  grains.list_absent:\n    - value: db',
    params: { name, value, delimiter },
    plan(context, args) {
      const present = read(context, args);
      if (!Array.isArray(present)) return isTruthy(present) ? notAList(args) : asIs(args);
      const deleted = asList(args.value).filter((item) => holds(present, item));
      if (deleted.length === 0) return asIs(args);
      return planStore(
        context,
        args,
        present.filter((item) => !holds(deleted, item)),
        dict({ deleted }),
      );
    },
  }),
  defineState({
    name: 'grains.append',
    doc: 'Adds to a grain that exists and is a list. With convert, any other value becomes a list first.',
    example: 'roles:\n  grains.append:\n    - value: db',
    params: { name, value, convert: off, delimiter },
    plan(context, args) {
      const present = read(context, args);
      if (present === undefined) return failed('argument.invalid', `The grain ${args.name} is not set`);
      if (!Array.isArray(present) && !args.convert) return notAList(args);
      const missing = asList(args.value).filter((item) => !holds(asList(present), item));
      if (missing.length === 0 && Array.isArray(present)) return asIs(args);
      return planStore(context, args, [...asList(present), ...missing], dict({ added: args.value }));
    },
  }),
];
