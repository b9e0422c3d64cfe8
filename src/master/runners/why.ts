// `manage.why`: all that the store knows about a minion's presence.
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { dict } from '../../lang/values.ts';
import { decodeDict } from '../../link/codec.ts';
import { listKeys } from '../../store/keys.ts';
import { describeAbsence } from '../../store/minions.ts';
import { CLONE_ADVICE, CLONE_GUARD_MS, connectionHistory, presenceInFull } from '../../store/presence.ts';
import { describeMoment, formatTime } from '../../system/time.ts';
import { defineRunner } from './declare.ts';

const HAPPENINGS = new Map([
  ['left', 'left'],
  ['refused', 'was refused'],
  ['cloned', 'was found to have a clone'],
]);

const time = (ms: number | null | undefined) => (typeof ms === 'number' ? formatTime(ms) : null);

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
    const isConnected = minion?.left_at === null && (await isLive());
    const refusal = history.find(({ what, at }) => what === 'was refused' && at >= (minion?.last_seen ?? 0));

    const sentences = [];
    if (isConnected) sentences.push(`Connected to master ${minion.masterName} from ${minion.address}.`);
    else if (minion?.left_at === null) sentences.push('No master is running.');
    else if (minion) sentences.push(describeAbsence(minion, now));
    else if (keys.length > 0) sentences.push(`Its key is ${keys.map(({ state }) => state).join(', and another is ')}.`);
    else if (history.length > 0) sentences.push('It has no key.');
    else {
      const hint = didYouMean(id, new Set(allKeys.map((key) => key.id))) || ' Run brine-doctor on the minion.';
      sentences.push(`No minion with this id has reached a master.${hint}`);
    }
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
      last_seen: time(isConnected ? now : minion?.last_seen),
      address: minion?.address ?? keys[0]?.address ?? history[0]?.address ?? null,
      reason: isConnected ? null : (refusal?.reason ?? minion?.left_reason ?? null),
      master: isConnected ? minion.masterName : null,
      version: minion?.version ?? null,
      clone,
      keys: keys.map(({ state, fingerprint, address, changed_at }) =>
        dict({ state, fingerprint, address, since: time(changed_at) }),
      ),
      history: history.map(({ at, ...rest }) => dict({ at: time(at), ...rest })),
    });
  },
});
