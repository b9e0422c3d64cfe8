// The minion's schedule. The daemon notices a change within a second.
import { brief } from '../../contract/brief.ts';
import { defineState, type Outcome, type Plan, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict, equals, type Value } from '../../lang/values.ts';
import { readEntry } from '../../schedule/entries.ts';
import { ALL } from '../../schedule/local-entries.ts';
import { BrineError } from '../../system/failure.ts';
import { carryOut, common, Editor, isEnabled, sharedFunctions, sharedStates, shown } from './editing.ts';

const RENAMED = new Map([
  ['job_args', 'args'],
  ['job_kwargs', 'kwargs'],
]);
const INTERVAL = ['seconds', 'minutes', 'hours', 'days'];

/** With the defaults that Salt shows. */
function completed(name: string, entry: Value): Value {
  return entry instanceof Dict
    ? new Dict([...dict({ name, enabled: true, maxrunning: 1, jid_include: true }), ...entry])
    : entry;
}

function entryOf(options: Dict): Dict {
  return new Dict(
    [...options].flatMap(([key, value]) => (value === null ? [] : [[RENAMED.get(str(key)) ?? key, value] as const])),
  );
}

function keep(editor: Editor, name: string, wanted: Dict): Outcome | Plan {
  const before = editor.get(name);
  if (before === undefined) return editor.put(name, wanted, readEntry);
  const [old, now] = [completed(name, before), completed(name, wanted)];
  if (equals(old, now)) return succeeded(`The scheduled job ${name} is as it should be`);
  return editor.put(name, wanted, readEntry, dict({ old, new: now }));
}

const named = { name: p.text, ...common, options: p.keywords };

export const functions = [
  ...sharedFunctions('schedule', 'job'),
  brief(
    'schedule.list return_yaml=False',
    'The scheduled jobs: from the settings, from pillar, and added since.',
    {
      show_all: p.notNeeded,
      show_disabled: p.bool.default(true),
      where: p.oneOf('opts', 'pillar').optional(),
      return_yaml: p.bool.default(true),
      offline: p.notNeeded,
    },
    (context, { show_disabled, where, return_yaml }) => {
      const { entries } = new Editor('schedule', context);
      const isThere = (name: Value) => where === undefined || entries.fromPillar.has(name) === (where === 'pillar');
      const listed = [...entries.all()].filter(([name, entry]) => isThere(name) && (show_disabled || isEnabled(entry)));
      return shown(
        'schedule',
        new Dict(listed.map(([name, entry]) => [name, completed(str(name), entry)])),
        return_yaml,
      );
    },
  ),
  brief(
    'schedule.is_enabled nightly',
    "One job's entry, or without a name whether the schedule is on.",
    { name: p.text.optional() },
    (context, { name }) => {
      const editor = new Editor('schedule', context);
      if (name === undefined) return editor.entries.all().get(ALL) !== false;
      return editor.get(name) === undefined ? new Dict() : completed(name, editor.get(name)!);
    },
  ),
  brief(
    "schedule.add nightly function=state.apply cron='0 3 * * *'",
    'Adds a job. Its arguments are job_args and job_kwargs.',
    named,
    (context, args) => {
      const editor = new Editor('schedule', context);
      const { name, options, test } = args;
      return carryOut(
        editor.get(name) === undefined ? editor.put(name, entryOf(options), readEntry) : editor.taken(name),
        test,
      );
    },
  ),
  brief(
    'schedule.modify nightly hours=2',
    "Replaces a job's options. Only its function stays, if none is given.",
    named,
    (context, { name, options, test }) => {
      const editor = new Editor('schedule', context);
      const before = editor.get(name);
      if (!(before instanceof Dict)) return carryOut(editor.missing(name), test);
      const wanted = new Dict([...dict({ function: before.get('function') }), ...entryOf(options)]);
      return carryOut(keep(editor, name, wanted), test);
    },
  ),
  brief('schedule.purge', 'Removes every job that does not come from pillar.', common, async (context, { test }) => {
    const editor = new Editor('schedule', context);
    const names = editor.names().filter((name) => !editor.entries.fromPillar.has(name));
    for (const name of names) await carryOut(editor.remove(name), test);
    return dict({
      result: true,
      comment: names.map((name) => `${name} ${test ? 'would be' : 'was'} removed`),
      changes: new Dict(names.map((name) => [name, 'removed'])),
    });
  }),
  brief(
    'schedule.run_job nightly',
    'Starts a job now; with force, also one that is disabled.',
    { name: p.text, force: p.bool.default(false) },
    async (context, { name, force }) => {
      const editor = new Editor('schedule', context);
      const entry = editor.get(name);
      if (entry === undefined) return carryOut(editor.missing(name), false);
      if (!force && !isEnabled(entry)) return dict({ result: false, comment: `The scheduled job ${name} is disabled` });
      if (!context.host.startScheduled) throw new BrineError('unsupported', 'only a minion has a schedule to run');
      const jid = await context.host.startScheduled(name);
      return dict({ result: true, comment: `The scheduled job ${name} was started`, jid });
    },
  ),
  brief(
    'schedule.show_next_fire_time nightly',
    'When a job with cron, when or once is next due, in local time and without splay.',
    { name: p.text },
    (context, { name }) => {
      const editor = new Editor('schedule', context);
      const entry = editor.get(name);
      if (!(entry instanceof Dict)) return carryOut(editor.missing(name), false);
      if (INTERVAL.some((key) => entry.has(key)))
        throw new BrineError('unsupported', 'only the daemon knows when an interval next ends');
      const next = readEntry(name, entry).nextAfter(Date.now());
      const local = next && new Date(next - new Date(next).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
      return dict({ result: true, next_fire_time: local || null });
    },
  ),
];

export const states = [
  ...sharedStates('schedule', 'schedule'),
  defineState({
    name: 'schedule.present',
    doc: 'Keeps a job in the schedule. Its arguments are job_args and job_kwargs.',
    example: 'highstate:\n  schedule.present:\n    - function: state.apply\n    - hours: 1\n    - splay: 600',
    params: { name: p.text, persist: p.notNeeded, offline: p.notNeeded, options: p.keywords },
    plan: (context, { name, options }) => keep(new Editor('schedule', context), name, entryOf(options)),
  }),
];

export const notes = [
  'Changes are kept in `schedule.yaml` in the data folder, and outlast a restart. See [Automation](../automation.md#schedules).',
  '`move`, `copy`, `postpone_job`, `skip_job`, `job_status` and `reload` are not supported.',
];
