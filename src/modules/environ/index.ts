// The `environ` module: the environment of this job and of the programs that it starts.
import { brief, readOnly } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { defineState, succeeded } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { planned } from '../../contract/plans.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { JOB_MARKER } from '../../system/processes.ts';

const no = p.bool.default(false);
const fallback = p.value.default('');

function read({ environment }: Context, key: string): string | undefined {
  return Object.hasOwn(environment, key) ? environment[key] : undefined;
}

/** False empties a variable, or with `falseUnsets` removes it. */
function write({ environment }: Context, key: string, value: Value, falseUnsets: boolean): string | null {
  const text = value === false ? '' : p.text.read(value);
  if (text === undefined || text.includes('\0') || !/^[^=\0]+$/.test(key)) {
    throw new BrineError(
      'argument.invalid',
      `the variable '${key}' needs a name without '=', and text or False as its value`,
    );
  }
  if (value !== false || !falseUnsets) return (environment[key] = text);
  delete environment[key];
  return null;
}

const options = { false_unsets: no, clear_all: no, update_minion: p.unsupported, permanent: p.notNeeded };

function writeAll(context: Context, variables: Dict, args: Args<typeof options>): Dict {
  const cleared = args.clear_all ? Object.keys(context.environment).filter((key) => key !== JOB_MARKER) : [];
  const wanted = new Dict([...cleared.map((key) => [key, false] as const), ...variables]);
  return new Dict(Array.from(wanted, ([key, value]) => [key, write(context, str(key), value, args.false_unsets)]));
}

export const functions = [
  ...[
    brief(
      'environ.get PATH',
      'The value of a variable, or a default.',
      { key: p.text, default: fallback },
      (context, args) => read(context, args.key) ?? args.default,
    ),
    brief(
      'environ.has_value LANG C.UTF-8',
      'Whether a variable is set, optionally to a value.',
      { key: p.text, value: p.text.optional() },
      (context, { key, value }) => {
        return value === undefined ? read(context, key) !== undefined : read(context, key) === value;
      },
    ),
    brief(
      "environ.item '[HOME, PATH]'",
      'Some variables.',
      { keys: p.textList, default: fallback },
      (context, args) => {
        return new Dict(args.keys.map((key) => [key, read(context, key) ?? args.default]));
      },
    ),
    brief('environ.items', 'All variables.', {}, (context) => dict(context.environment)),
  ].map(readOnly),
  brief(
    'environ.setval TZ UTC',
    'Sets a variable for the rest of this job.',
    { key: p.text, val: p.value, false_unsets: no, permanent: p.notNeeded },
    (context, args) => {
      return write(context, args.key, args.val, args.false_unsets);
    },
  ),
  brief(
    `environ.setenv '{"TZ": "UTC"}'`,
    'Sets several variables for the rest of this job.',
    { environ: p.dict, ...options },
    (context, args) => writeAll(context, args.environ, args),
  ),
];

export const states = [
  defineState({
    name: 'environ.setenv',
    doc: 'Sets one variable, or a dict of them, for the rest of the run. False empties one, or with false_unsets removes it.',
    example: 'DEBIAN_FRONTEND:\n  environ.setenv:\n    - value: noninteractive',
    replayOnResume: true,
    params: { name: p.text, value: p.value, ...options, update_minion: no },
    plan(context, { name, value, update_minion, ...rest }) {
      const [variables, args] = [
        value instanceof Dict ? value : new Dict([[name, value]]),
        { ...rest, update_minion: null },
      ];
      const after = writeAll({ ...context, environment: { ...context.environment } }, variables, args);
      const changes = new Dict([...after].filter(([key, text]) => (read(context, str(key)) ?? null) !== text));
      const warnings = update_minion ? ['update_minion has no effect: the variables last for this run only'] : [];
      if (changes.size === 0) return { ...succeeded('The environment is as it should be'), warnings };
      return { ...planned('The environment', 'changed', changes, () => writeAll(context, variables, args)), warnings };
    },
  }),
];

export const notes = [
  'Variables last for one job: `update_minion` is an error in the function, and a warning in the state, whose variables reach the rest of its run. After a resume they are gone.',
  'Numbers are taken as their text, where Salt returns False. Under `test=True` a pending change has a null result, as in every state, where Salt says True.',
];
