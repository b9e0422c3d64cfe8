// The `new` and `ret` events of a runner that is called directly, and so is not a stored job.
import { type Dict, dict, type Value } from '../../lang/values.ts';
import { encodeValue } from '../../link/codec.ts';
import { jobTag, MASTER_ID, resultForEvent, shownArguments } from '../../link/job.ts';
import { MAX_EVENT_BYTES } from '../../link/limits.ts';
import { appendEvent } from '../../store/events.ts';
import { messageOf } from '../../system/failure.ts';
import { withoutSecrets } from '../access/secret-arguments.ts';
import { needsProcess } from '../runs/api.ts';
import type { RunnerContext } from './declare.ts';

/** Scripts poll these, and their results are secrets or copies of what is in the store already. */
const UNANNOUNCED =
  /^runner\.((doc|store|pillar|cluster)\.|cache\.(?!clear)|jobs\.(?!cancel|retry)|mine\.get|manage\.(?!up|down|status))/;

export async function announced(
  context: RunnerContext,
  { jid, fun, arg, origin }: { jid: string; fun: string; arg: Value[]; origin: string | undefined },
  run: () => Promise<Value>,
): Promise<Value> {
  const { store, user, cause = null, presentation } = context;
  if (UNANNOUNCED.test(fun) || needsProcess(fun)) return run();
  const trimmed = (value: Value) => (encodeValue(value).length > MAX_EVENT_BYTES ? 'VALUE_TRIMMED' : value);
  const about = { jid, fun, user, origin, fun_args: trimmed(shownArguments(withoutSecrets(arg))) };
  const fire = (suffix: string, data: Dict) =>
    store.write((transaction) =>
      appendEvent(transaction, `${jobTag(jid, MASTER_ID, { fun })}/${suffix}`, data, { jid: cause }),
    );
  // The work is done by then, and its caller must hear of it even if the event is lost.
  const conclude = (value: Value, success: boolean) =>
    fire('ret', dict({ ...about, return: trimmed(value), success })).catch(() => {});

  await fire('new', dict(about));
  try {
    const value = await run();
    await conclude(resultForEvent(fun, value), !presentation.isFailure);
    return value;
  } catch (error) {
    await conclude(`ERROR: ${messageOf(error)}`, false);
    throw error;
  }
}
