// The functions that look at, hold up and forbid state runs.
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { describeTicket, liveTickets } from '../../state/lock.ts';
import { ANY_STATE, readPauses, writePauses } from '../../state/pauses.ts';
import { splitNames } from './session.ts';

const DISABLED_GRAIN = 'state_runs_disabled';

function switches(verb: 'disable' | 'enable', doc: string): FunctionDeclaration {
  return defineFunction({
    name: `state.${verb}`,
    doc,
    example: `state.${verb} highstate,web`,
    params: { states: p.value },
    async run(context, { states }) {
      const disabled = new Set(asList(context.grains.get(DISABLED_GRAIN)));
      const sizeBefore = disabled.size;
      const lines = splitNames(states).map((name) => {
        const isAlready = disabled.has(name) === (verb === 'disable');
        if (verb === 'disable') disabled.add(name);
        else disabled.delete(name);
        return `Info: ${name} state ${isAlready ? 'already ' : ''}${verb}d.`;
      });
      if (disabled.size !== sizeBefore) await callFunction(context, 'grains.setval', [DISABLED_GRAIN, [...disabled]]);
      return dict({ res: true, msg: lines.join('\n') });
    },
  });
}

function changePauses(context: Context, jid: string, change: (pauses: Dict) => unknown): Value {
  const pauses = readPauses(context, jid);
  change(pauses);
  writePauses(context, jid, pauses);
  return null;
}

const pauseParams = { jid: p.text, state_id: p.text.default(ANY_STATE) };

export const controlFunctions: FunctionDeclaration[] = [
  switches('disable', "Forbids runs of these SLS, of state functions such as 'cmd.*', or of 'highstate'."),
  switches('enable', 'Allows again what state.disable forbade.'),
  defineFunction({
    name: 'state.list_disabled',
    doc: 'What state.disable has forbidden.',
    example: 'state.list_disabled',
    readOnly: true,
    params: {},
    run: ({ grains }) => grains.get(DISABLED_GRAIN) ?? '',
  }),
  defineFunction({
    name: 'state.running',
    doc: 'One line for each state run that is under way or queued.',
    example: 'state.running',
    readOnly: true,
    params: { concurrent: p.bool.default(false) },
    run: (context, { concurrent }) =>
      concurrent
        ? []
        : [...liveTickets(context).values()].filter(({ jid }) => jid !== context.job.jid).map(describeTicket),
  }),
  defineFunction({
    name: 'state.clear_cache',
    doc: 'Lists the cached highstates that were removed: always none, since every run compiles afresh.',
    example: 'state.clear_cache',
    readOnly: true,
    params: {},
    run: () => [],
  }),
  defineFunction({
    name: 'state.pause',
    doc: 'Holds a run up before an ID, or before its next state, until state.resume or for some seconds.',
    example: 'state.pause 20260101120000000000 nginx 30',
    params: { ...pauseParams, duration: p.number.optional() },
    run: (context, { jid, state_id, duration }) =>
      changePauses(context, jid, (pauses) => pauses.set(state_id, dict({ duration: duration || undefined }))),
  }),
  defineFunction({
    name: 'state.resume',
    doc: "Lifts a run's pause before an ID, or all of its pauses.",
    example: 'state.resume 20260101120000000000',
    params: pauseParams,
    run: (context, { jid, state_id }) =>
      changePauses(context, jid, (pauses) => (state_id === ANY_STATE ? pauses.clear() : pauses.delete(state_id))),
  }),
  defineFunction({
    name: 'state.soft_kill',
    doc: 'Ends a run before an ID, or before its next state.',
    example: 'state.soft_kill 20260101120000000000',
    params: pauseParams,
    run: (context, { jid, state_id }) =>
      changePauses(context, jid, (pauses) => pauses.set(state_id, dict({ kill: true }))),
  }),
  defineFunction({
    name: 'state.get_pauses',
    doc: 'The pauses of the runs that are under way.',
    example: 'state.get_pauses',
    readOnly: true,
    params: { jid: p.textList.optional() },
    run(context, args) {
      const jids = [...liveTickets(context).values()]
        .map(({ jid }) => jid)
        .filter((jid) => args.jid?.includes(jid) ?? true);
      return new Dict(
        jids.map((jid) => [jid, readPauses(context, jid)] as const).filter(([, pauses]) => pauses.size > 0),
      );
    },
  }),
];
