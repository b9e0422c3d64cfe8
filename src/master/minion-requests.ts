// What an accepted minion may ask. Each handler is bound to the id that the connection's key proved.
import type { Control } from '../client/control-api.ts';
import { setting } from '../config/settings.ts';
import { Dict, dict } from '../lang/values.ts';
import { decodeDict, decodeValue, encodeValue } from '../link/codec.ts';
import { decodeSpec } from '../link/job.ts';
import { MAX_FRAME_BYTES } from '../link/limits.ts';
import type { Handlers } from '../link/peer.ts';
import type { MasterApi } from '../link/protocol.ts';
import { mayUseTag } from '../link/tags.ts';
import { markRunning, reconcile } from '../store/assignments.ts';
import { appendEvent } from '../store/events.ts';
import { jobSpec } from '../store/jobs.ts';
import { announceStart, storedGrains, storeMinionData } from '../store/minions.ts';
import { recordOwnJob } from '../store/own-jobs.ts';
import { isCurrent } from '../store/presence.ts';
import type { Transaction } from '../store/store.ts';
import { BrineError } from '../system/failure.ts';
import type { Dispatcher } from './dispatcher.ts';
import { externalTop } from './external-top.ts';
import { changeKeys } from './key-changes.ts';
import type { Lease } from './lease.ts';
import { peerHandlers } from './peer-requests.ts';
import { progressRecorder } from './progress-recorder.ts';
import { keepPushedPart } from './pushed-files.ts';
import type { Services } from './services.ts';
import { Session, type Visitor } from './sessions.ts';

export interface Serving extends Services {
  readonly dispatcher: Dispatcher;
  readonly lease: Lease;
  readonly control: Control;
}

/** The master's settings that govern a state run on a minion, as in Salt. */
const SHARED_SETTINGS =
  `default_top env_order failhard file_roots jinja_env jinja_lstrip_blocks jinja_sls_env jinja_trim_blocks
  nodegroups renderer state_auto_order state_events state_top state_top_saltenv top_file_merging_strategy`.split(/\s+/);

/** Pillar and targets trust `grains.id`, so it is never the minion's to choose. */
function grainsOf(id: string, claimed: Uint8Array): Uint8Array {
  return encodeValue(decodeDict(claimed).set('id', id));
}

/** A node classifier may ask `cache.grains` about the minion, also on its first visit. */
async function storeFirstGrains({ config: { opts }, store }: Services, id: string, grains: Uint8Array): Promise<void> {
  if (setting(opts, 'ext_pillar').length + setting(opts, 'master_tops').size === 0) return;
  if (!(await storedGrains(store.db, id))) await store.write((each) => storeMinionData(each, id, { grains }));
}

export function jobHandlers(serving: Serving, { id, fingerprint }: Visitor): Handlers<MasterApi> {
  const { config, store, files, pillar } = serving;
  return {
    ...peerHandlers(serving, id),
    'master.opts': () =>
      encodeValue(
        new Dict(SHARED_SETTINGS.map((name) => [name, config.opts.get(name) ?? null])).set(
          'has_master_tops',
          setting(config.opts, 'master_tops').size > 0,
        ),
      ),
    'master.tops': () => externalTop(config.opts, id),
    async 'pillar.compile'(request) {
      const grains = grainsOf(id, request.grains);
      await storeFirstGrains(serving, id, grains);
      return pillar.compile({ ...request, id, grains });
    },
    'files.environments': () => files.environments(),
    'files.manifest': ({ saltenv }) => files.manifest(saltenv),
    'files.hash': (file) => files.hash(file),
    'files.read': (request) => files.read(request),
    'files.readMany': (request) => files.readMany(request),
    'files.push': (part) => keepPushedPart(config, id, part),
    async 'event.send'({ id: eventId, tag, data, jid }) {
      if (!mayUseTag(id, tag))
        throw new BrineError('permission.denied', `a minion may not send an event tagged '${tag}'`);
      const content = decodeValue(data);
      // As in Salt, a beacon's data is the event's own, with no envelope.
      const isBeacon = tag.startsWith('salt/beacon/') && content instanceof Dict;
      const event = isBeacon
        ? content.set('id', id)
        : dict({ id, tag, data: content, pretag: null, cmd: '_minion_event' });
      await store.write((transaction) =>
        appendEvent(transaction, tag, event, { minion: id, jid: jid ?? null, origin: `${id}/${eventId}` }),
      );
      return null;
    },
    'key.revoke'() {
      if (!setting(config.opts, 'allow_minion_key_revoke')) return false;
      // Deleting the key ends this connection, so the reply and the job's result get a moment to pass first.
      setTimeout(() => changeKeys(serving, 'delete', [{ id, state: 'accepted', fingerprint }]).catch(() => {}), 1000);
      return true;
    },
    async 'job.record'({ key, spec, answer }) {
      const job = { key, answer, spec: decodeSpec(spec) };
      await store.write((transaction) => recordOwnJob(transaction, id, job));
      return null;
    },
  };
}

export function daemonHandlers(
  serving: Serving,
  visitor: Visitor,
  { epoch, instance, journal }: NonNullable<Visitor['daemon']>,
): Handlers<MasterApi> {
  const { store, dispatcher } = serving;
  const { id, peer } = visitor;
  const session = new Session(id, epoch, journal, peer);
  const refuse = (): never => {
    peer.close('the store no longer counts this connection');
    throw new BrineError('master.unreachable', 'the connection has been superseded');
  };
  /** A connection that has been superseded changes nothing. The minion says it all again on its new one. */
  const write = async <T>(work: (transaction: Transaction) => Promise<T>): Promise<T> => {
    const done = await store.write(async (each) => (await isCurrent(each.db, session)) && { result: await work(each) });
    return done ? done.result : refuse();
  };
  return {
    async 'minion.sync'({ grains: claimed, pillar: own, ...environments }) {
      const grains = grainsOf(id, claimed);
      if (!own) await storeFirstGrains(serving, id, grains);
      const pillar = own ?? (await serving.pillar.compile({ id, grains, ...environments }));
      // A pillar with errors is incomplete, and a target such as `not I@role:db` must not be judged by it.
      const data = decodeDict(pillar).has('_errors') ? { grains } : { grains, pillar };
      await write((transaction) => storeMinionData(transaction, id, data));
      return pillar;
    },
    async 'jobs.reconcile'({ held, startGrains }) {
      const grains = startGrains && decodeDict(startGrains);
      const { open, resend, cancel } = await write(async (transaction) => {
        await announceStart(transaction, id, instance, grains);
        return reconcile(transaction, session, new Set(held));
      });
      visitor.session = session;
      for (const jid of open) session.setOpen(jid, true);
      for (const { jid, start_by } of cancel) peer.notify('job.cancel', { jid, startBy: start_by ?? 0 });
      await dispatcher.send(resend, () => session);
      await dispatcher.deliver(new Set([id]));
      return null;
    },
    'job.started': ({ jid, pid }) => write((transaction) => markRunning(transaction, { jid, minion: id }, pid)),
    'job.progress': progressRecorder(id, write),
    'job.turn': ({ bytes }) => dispatcher.turns.await(peer, bytes).then(() => null),
    async 'job.finish'({ jid, answer }) {
      const receipt = await dispatcher.answers.record({ jid, minion: id, epoch, answer });
      if (answer.value.length > MAX_FRAME_BYTES / 2) dispatcher.turns.end(peer);
      if (receipt === 'superseded') refuse();
      const isNew = receipt === 'recorded';
      if (!isNew && !(await jobSpec(store.db, jid)))
        serving.log.warning(
          `The answer of ${id} to job ${jid} is dropped: the job was pruned, or is newer than a restored backup`,
        );
      else if (!isNew) serving.log.debug(`Minion ${id} answered job ${jid}, which is not open on it`);
      session.setOpen(jid, false);
      return null;
    },
  };
}
