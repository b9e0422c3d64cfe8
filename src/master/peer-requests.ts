// What a minion may ask about other minions: the mine, and jobs and runners that `peer` and `peer_run` grant it.
import { submissionFor } from '../client/submission.ts';
import { readResult } from '../client/follow.ts';
import { setting } from '../config/settings.ts';
import { asList, Dict, dict } from '../lang/values.ts';
import { decodeValue, encodeValue, encodeWithin } from '../link/codec.ts';
import { describeBytes, MAX_MINE_BYTES, MAX_RESULT_BYTES } from '../link/limits.ts';
import type { Handlers } from '../link/peer.ts';
import type { MasterApi } from '../link/protocol.ts';
import { changeMine, mineBytes } from '../store/mine.ts';
import { BrineError } from '../system/failure.ts';
import { grantedTargets, isGranted } from './grants.ts';
import { readMine } from './mine.ts';
import type { Serving } from './minion-requests.ts';
import { resolveTarget, withExactPillar } from './targeting.ts';

const MAX_MINE_ENTRIES = 1000;
const LONGEST_WAIT_MS = 600_000;

export function peerHandlers(serving: Serving, id: string): Handlers<MasterApi> {
  const { store, config, jobs, control, log } = serving;
  const { opts } = config;
  const refuse = (name: string, fun: string): never => {
    const message = `the setting '${name}' does not let ${id} run ${fun}`;
    log.warning(`Refused a request: ${message}`);
    throw new BrineError('permission.denied', message);
  };
  return {
    async 'mine.get'({ tgt, tgtType, names }) {
      return encodeWithin(
        await readMine(serving, { tgt: decodeValue(tgt), tgtType }, names, id),
        MAX_RESULT_BYTES,
        'the mine',
      );
    },
    async 'mine.change'(change) {
      if (change.set.length > MAX_MINE_ENTRIES)
        throw new BrineError('limit.exceeded', `${MAX_MINE_ENTRIES} entries may be sent at once`);
      // One minion's malformed entry would fail every reader.
      for (const { value } of change.set) decodeValue(value);
      await store.write(async (transaction) => {
        await changeMine(transaction, id, change);
        if ((await mineBytes(transaction.db, id)) > MAX_MINE_BYTES)
          throw new BrineError('limit.exceeded', `a minion may have ${describeBytes(MAX_MINE_BYTES)} in the mine`);
      });
      return null;
    },
    async 'peer.publish'({ key, fun, arg, timeoutMs, ...given }) {
      const target = withExactPillar({ tgt: decodeValue(given.tgt), tgtType: given.tgtType });
      const grants = setting(opts, 'peer');
      // A peer could otherwise act with the grants of the minion that it calls.
      if (fun.startsWith('publish.')) refuse('peer', fun);
      const limits = isGranted(grants, id, fun) ? undefined : grantedTargets(grants, id, fun);
      if (limits?.length === 0) refuse('peer', fun);
      const { minions } = await resolveTarget(store.db, opts, target);
      if (limits) {
        const reach = await Promise.all(
          limits.map((tgt) => resolveTarget(store.db, opts, { tgt, tgtType: 'compound' })),
        );
        const reachable = new Set(reach.flatMap((each) => each.minions));
        if (!minions.every((minion) => reachable.has(minion))) refuse('peer', `${fun} there`);
      }
      const waitMs = Math.min(timeoutMs, LONGEST_WAIT_MS);
      // The minions that were checked are the ones that get the job.
      const spec = { tgt: minions, tgtType: 'list', fun, arg: asList(decodeValue(arg)), user: `minion ${id}` };
      const { jid } = await jobs.submit(
        submissionFor(spec, `peer/${id}/${key}`, { ttlMs: waitMs, waitForGone: false }),
      );
      const results = new Dict();
      for (const { minion, didReturn, answer } of jid === null ? [] : await jobs.answersWithin(jid, waitMs)) {
        if (didReturn) results.set(minion, dict({ ret: readResult(answer.value), retcode: answer.retcode, jid }));
      }
      return encodeWithin(results, MAX_RESULT_BYTES, 'the results');
    },
    async 'peer.runner'({ key, fun, arg }) {
      if (!isGranted(setting(opts, 'peer_run'), id, fun)) refuse('peer_run', fun);
      return control('runner.call', {
        fun,
        arg: encodeValue(asList(decodeValue(arg))),
        user: `minion ${id}`,
        key: `peer/${id}/${key}`,
      });
    },
  };
}
