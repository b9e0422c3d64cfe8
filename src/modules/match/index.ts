// Tries targets on this minion.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { updateDict } from '../../lang/merge.ts';
import { asList, deepCopy, Dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { compileTarget } from '../../target/match.ts';

/** Templates branch on these answers, so a malformed target is logged and matches nothing, as in Salt. */
function matches(context: Context, target: Value, type: string, id = context.id, delimiter?: string): boolean {
  try {
    const nodegroups = setting(context.opts, 'nodegroups');
    return compileTarget(target, type, { nodegroups, delimiter }).matches({ ...context, id });
  } catch (error) {
    if (!(error instanceof BrineError) || error.code === 'unsupported') throw error;
    context.log.error(error.message);
    return false;
  }
}

function describe(type: string, what: string, example: string) {
  return {
    name: `match.${type}`,
    doc: `Whether this minion matches ${what}.`,
    example: `match.${type} '${example}'`,
    readOnly: true,
  };
}

const byId = (type: string, what: string, example: string) =>
  defineFunction({
    ...describe(type, what, example),
    params: { tgt: p.value, minion_id: p.text.optional() },
    run: (context, { tgt, minion_id }) => matches(context, tgt, type, minion_id),
  });

const byData = (type: string, what: string, example: string) =>
  defineFunction({
    ...describe(type, what, example),
    params: { tgt: p.value, delimiter: p.text.default(':') },
    run: (context, { tgt, delimiter }) => matches(context, tgt, type, context.id, delimiter),
  });

const targeting = { tgt_type: p.text.default('compound'), minion_id: p.text.optional() };
const choosing = { ...targeting, merge: p.dict.optional(), merge_lists: p.bool.default(false) };

function choose(
  context: Context,
  choices: Iterable<readonly [Value, Value]>,
  args: Args<typeof choosing>,
): Value | undefined {
  for (const [target, value] of choices) {
    if (typeof target === 'boolean' ? !target : !matches(context, target, args.tgt_type, args.minion_id)) continue;
    if (!args.merge?.size) return value;
    if (value === null) return args.merge;
    if (!(value instanceof Dict))
      throw new BrineError('argument.invalid', "'merge' needs the chosen value to be a dict");
    return updateDict(value, deepCopy(args.merge), args.merge_lists);
  }
  return undefined;
}

export const functions: FunctionDeclaration[] = [
  byId('glob', 'a glob', 'web*'),
  byId('pcre', 'a regular expression', 'web\\d+'),
  byId('list', 'a list of ids', 'web1,web2'),
  byId('compound', 'a compound target', 'web* and G@os:Debian'),
  byData('grain', 'a glob on a grain', 'os:Deb*'),
  byData('grain_pcre', 'a regular expression on a grain', 'os:(Debian|Ubuntu)'),
  byData('pillar', 'a glob on pillar', 'role:web*'),
  byData('pillar_pcre', 'a regular expression on pillar', 'role:(web|db)'),
  defineFunction({
    ...describe('ipcidr', 'an address or a subnet', '10.0.0.0/8'),
    params: { tgt: p.value },
    run: (context, { tgt }) => matches(context, tgt, 'ipcidr'),
  }),
  defineFunction({
    name: 'match.filter_by',
    doc: 'The value of the first key that targets this minion.',
    example: `match.filter_by '{"web*": 80, "default": 0}'`,
    readOnly: true,
    params: { lookup: p.dict, ...choosing, default: p.value.default('default') },
    run(context, args) {
      const chosen = choose(context, args.lookup, args);
      return chosen === undefined ? (args.lookup.get(args.default) ?? null) : chosen;
    },
  }),
  defineFunction({
    name: 'match.ifelse',
    doc: 'Takes pairs of a target and a value, then a default; gives the first value whose target matches.',
    example: `match.ifelse 'web*' 80 'db*' 5432 0`,
    readOnly: true,
    params: { choices: p.rest, ...choosing },
    run(context, args) {
      const { choices } = args;
      if (choices.length % 2 === 0)
        throw new BrineError('argument.invalid', 'match.ifelse: needs an odd number of arguments');
      const pairs = Array.from(
        { length: choices.length >> 1 },
        (_, index) => [choices[2 * index]!, choices[2 * index + 1]!] as const,
      );
      const chosen = choose(context, pairs, args);
      return chosen === undefined ? choices.at(-1)! : chosen;
    },
  }),
  defineFunction({
    name: 'match.search_by',
    doc: 'The keys whose list of targets has one that matches this minion, or None.',
    example: `match.search_by '{"web": ["web*"], "db": ["db*"]}'`,
    readOnly: true,
    params: { lookup: p.dict, ...targeting },
    run(context, { lookup, tgt_type, minion_id }) {
      const found = [...lookup].flatMap(([key, targets]) =>
        asList(targets)
          .filter((target) => matches(context, target, tgt_type, minion_id))
          .map(() => key),
      );
      return found.length > 0 ? found : null;
    },
  }),
];

export const notes = ['`data` is not supported.'];
