// Jobs and runners that one minion asks the master for, as far as its `peer` and `peer_run` allow.
import { brief } from '../../contract/brief.ts';
import type { Context, Peers } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { withNamedText } from '../../lang/command-line.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { BrineError, failure, failureCodeOf, messageOf } from '../../system/failure.ts';

const params = {
  tgt: p.value,
  fun: p.text,
  arg: p.value.default(null),
  tgt_type: p.text.default('glob'),
  returner: p.unsupported,
  timeout: p.number.default(5),
  via_master: p.unsupported,
};

/** Trees rely on a refusal being an empty dict, so its reason goes to the log. */
async function asPeer(context: Context, ask: (peers: Peers) => Promise<Value>): Promise<Value> {
  if (!context.host.peers) throw new BrineError('unsupported', 'only a minion with a master has peers');
  try {
    return await ask(context.host.peers);
  } catch (error) {
    if (failureCodeOf(error) !== 'permission.denied') throw error;
    context.log.error(`The master refused a request: ${messageOf(error)}`);
    return new Dict();
  }
}

function publish(
  context: Context,
  { tgt, fun, arg, tgt_type, timeout }: Args<typeof params>,
  show: (answer: Value) => Value,
) {
  return asPeer(context, async (peers) => {
    const timeoutMs = Math.round(Math.max(0, timeout) * 1000);
    const answers = await peers.publish({ tgt, fun, arg: withNamedText(asList(arg)), tgtType: tgt_type, timeoutMs });
    return new Dict(Array.from(answers, ([id, answer]) => [id, show(answer)]));
  });
}

export const functions = [
  brief(
    "publish.publish 'db*' grains.get os",
    'Runs a function on other minions, and gives the results that come in time.',
    params,
    (context, args) =>
      publish(context, args, (answer) => (answer instanceof Dict ? (answer.get('ret') ?? null) : null)),
  ),
  brief("publish.full_data 'db*' test.ping", "The same, with each minion's return code.", params, (context, args) =>
    publish(context, args, (answer) => answer),
  ),
  brief(
    'publish.runner manage.up',
    'Calls a runner on the master.',
    { fun: p.text, arg: p.value.default(null), timeout: p.notNeeded },
    (context, { fun, arg }) =>
      asPeer(context, async (peers) => {
        const { value, isFailure } = await peers.runner(fun, withNamedText(asList(arg)));
        if (isFailure) context.job.fail(1, failure('function.failed'));
        return value;
      }),
  ),
];

export const notes = ['A request that the master refuses gives an empty dict, as in Salt. Both logs have the reason.'];
