// `manage.why`: all that the store knows about a minion's presence.
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { dict } from '../../lang/values.ts';
import { decodeDict } from '../../link/codec.ts';
import { listKeys } from '../../store/keys.ts';
import { describeAbsence } from '../../store/minions.ts';
import { CLONE_ADVICE, CLONE_GUARD_MS, connectionHistory, presenceInFull } from '../../store/presence.ts';
import { listConflicts, listSyndics, type SyndicSummary } from '../../store/syndics.ts';
import { describeMoment, formatTime } from '../../system/time.ts';
import { defineRunner } from './declare.ts';

const HAPPENINGS = new Map([
  ['left', 'left'],
  ['refused', 'was refused'],
  ['cloned', 'was found to have a clone'],
]);

const time = (ms: number | null | undefined) => (typeof ms === 'number' ? formatTime(ms) : null);

function describeSyndic(
  { id, isConnected, address, lastSeen, reason }: SyndicSummary,
  isServed: boolean,
  now: number,
): string {
  if (isConnected && isServed) return `The syndic ${id} is connected from ${address}.`;
  return `The syndic ${id} was last seen ${describeMoment(lastSeen, now)}: ${reason ?? 'no master is running'}.`;
}

export const why = defineRunner({
  name: 'manage.why',
  doc: 'Tell when a minion was last seen, from where, and why it left or was refused.',
  example: 'manage.why web1',
  params: { id: p.text, count: p.int.default(10) },
  async run({ store, isLive }, { id, count }) {
    const [{ db }, now] = [store, store.now()];
    const allKeys = await listKeys(db);
    const keys = allKeys.filter((key) => key.id === id);
    const minion = await presenceInFull(db, id);
    const history = (await connectionHistory(db, id, Math.max(1, count))).map(({ tag, at, data }) => {
      const details = decodeDict(data!);
      const what = HAPPENINGS.get(tag.slice(tag.lastIndexOf('/') + 1));
      return { at, what, address: details.get('address') ?? null, reason: details.get('reason') ?? null };
    });
    const isServed = await isLive();
    // The syndic that it is behind, or that it is.
    const syndic = (await listSyndics(db)).find((each) => each.id === (minion?.syndic ?? id));
    const isConnected = isServed && (minion ? minion.left_at === null : syndic?.isConnected === true);
    const lastSeen = minion ? minion.last_seen : syndic?.lastSeen;
    const refusal = history.find(({ what, at }) => what === 'was refused' && at >= (lastSeen ?? 0));

    const sentences = [];
    const through = minion?.syndic ? `through the syndic ${minion.syndic}` : `to master ${minion?.masterName}`;
    if (minion && isConnected) sentences.push(`Connected ${through} from ${minion.address}.`);
    else if (minion?.left_at === null) sentences.push('No master is running.');
    else if (minion) sentences.push(describeAbsence(minion, now));
    else if (syndic) sentences.push(`It is a syndic, and the minions behind it number ${syndic.minions}.`);
    else if (keys.length > 0) sentences.push(`Its key is ${keys.map(({ state }) => state).join(', and another is ')}.`);
    else if (history.length > 0) sentences.push('It has no key.');
    else {
      const hint = didYouMean(id, new Set(allKeys.map((key) => key.id))) || ' Run brine-doctor on the minion.';
      sentences.push(`No minion with this id has reached a master.${hint}`);
    }
    if (syndic) sentences.push(describeSyndic(syndic, isServed, now));
    for (const conflict of await listConflicts(db)) if (conflict.minion === id) sentences.push(`${conflict.reason}.`);
    if (refusal && !isConnected) {
      sentences.push(
        `Refused ${describeMoment(refusal.at, now)} from ${str(refusal.address)}: ${str(refusal.reason)}.`,
      );
    }
    const clone = minion && now - (minion.clone_seen_at ?? 0) < CLONE_GUARD_MS ? minion.clone_address : null;
    if (clone !== null) sentences.push(`A clone at ${clone} has the same id and key. ${CLONE_ADVICE}.`);

    return dict({
      summary: sentences.join(' '),
      connected: isConnected,
      last_seen: time(isConnected ? now : lastSeen),
      address: minion?.address ?? syndic?.address ?? keys[0]?.address ?? history[0]?.address ?? null,
      reason: isConnected ? null : (refusal?.reason ?? minion?.left_reason ?? syndic?.reason ?? null),
      master: isConnected ? (minion?.masterName ?? null) : null,
      syndic: minion?.syndic ?? undefined,
      version: (minion ?? syndic)?.version ?? null,
      clone,
      keys: keys.map(({ state, fingerprint, address, changed_at }) =>
        dict({ state, fingerprint, address, since: time(changed_at) }),
      ),
      history: history.map(({ at, ...rest }) => dict({ at: time(at), ...rest })),
    });
  },
});
