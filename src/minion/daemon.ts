// The minion's daemon: wires the link, the journal and the workers together.
import { writeFileSync } from 'node:fs';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { Dict } from '../lang/values.ts';
import { decodeValue, encodeMessage, encodeValue, encodeWithin } from '../link/codec.ts';
import { decodeSpec, encodeSpec, type JobSpec } from '../link/job.ts';
import { MAX_EVENT_BYTES } from '../link/limits.ts';
import { listenLocal } from '../link/local-socket.ts';
import { forwardTo, type Handlers, Peer, type Requester } from '../link/peer.ts';
import { idProblem, jobRequests, type MasterApi } from '../link/protocol.ts';
import { execute, isReadOnly, isResumable, newJob } from '../runtime/execute.ts';
import { createRegistry } from '../runtime/registry.ts';
import { drawTicket } from '../state/lock.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import { newJid } from '../system/jid.ts';
import type { Logger } from '../system/log.ts';
import { StallWatch } from '../system/stalls.ts';
import { answerOf } from '../runtime/answer.ts';
import { timerMs } from '../system/timers.ts';
import { jobContext } from './context.ts';
import { type DaemonApi, daemonApi, daemonSocket, JOB_PATIENCE_MS, type WorkOrder } from './daemon-api.ts';
import { eventSender } from './events.ts';
import { minionId } from './id.ts';
import { JobDesk } from './jobs.ts';
import { Journal } from './journal.ts';
import { loadOrCreateIdentity } from './keys.ts';
import { MasterLink } from './master-link.ts';
import { guardNetwork } from './network-guard.ts';
import { Outbox } from './outbox.ts';
import { OwnData } from './own-data.ts';
import { pruneContent } from './remote-files.ts';
import { contentFolder, sourcesThrough } from './remote-sources.ts';
import { resumeLimits } from './resume.ts';
import { Returns } from './returns.ts';
import { Routines } from './routines.ts';
import { daemonPidFile, jobMarker, jobTree } from './running.ts';
import { hasMaster } from './sources.ts';
import { outcomeOf } from './supervisor.ts';
import { startWorker } from './worker-process.ts';

const TIDY_EVERY_MS = 600_000;

/** Returns the way to stop it. Running jobs carry on, and the next daemon collects their results. */
export async function startMinion(config: Config, log: Logger, workerScript: URL): Promise<(reason: string) => void> {
  const id = await minionId(config, { remember: true });
  const problem = idProblem(id);
  if (problem) throw new BrineError('config.invalid', `the id '${id}' cannot be used: ${problem}`);
  const { track } = new StallWatch('minion', log);
  const data = new OwnData(id, config, log);
  const collectGrains = () => track('collecting grains', () => data.collectGrains());
  await collectGrains();
  const identity = await loadOrCreateIdentity(config);

  // The socket is also the lock: nothing below may run beside another daemon. No await may follow before `handlers` is set.
  const server = await listenLocal(
    daemonSocket(config),
    (socket) => new Peer(socket, { local: daemonApi, remote: {}, handlers }),
  );
  if (!server) throw new BrineError('config.invalid', `another minion is already running in ${config.folders.run}`);
  writeFileSync(daemonPidFile(config), String(process.pid));
  const journal = new Journal(config.folders.data);

  const chosenGrains = (name: 'autosign_grains' | 'start_event_grains') =>
    new Dict(
      setting(config.opts, name).flatMap((key) =>
        data.grains.has(key) ? [[key, data.grains.get(key)!] as const] : [],
      ),
    );
  let onJoined = () => {};
  const hasJoined = new Promise<void>((resolve) => (onJoined = resolve));
  const link: MasterLink = new MasterLink({
    config,
    log,
    id,
    identity,
    track,
    role: 'minion',
    journal: journal.open(),
    autosignGrains: () => Object.fromEntries(Array.from(chosenGrains('autosign_grains'), (pair) => pair.map(str))),
    handlers: { 'job.start': (job) => desk.accept(job), 'job.cancel': ({ jid, startBy }) => desk.cancel(jid, startBy) },
    async onAccepted(peer, masterHasData) {
      if (!masterHasData || !data.isSynced) await data.sync(peer.request);
      const grains = chosenGrains('start_event_grains');
      const startGrains = grains.size > 0 ? encodeWithin(grains, MAX_EVENT_BYTES, 'start_event_grains') : undefined;
      await peer.request('jobs.reconcile', { held: desk.heldJids(), startGrains });
      onJoined();
    },
  });
  const insist = link.requester(Infinity);
  const [patiently, sendEvent] = [link.requester(JOB_PATIENCE_MS), eventSender(id, config.folders.data, link, log)];
  const request = ((method: keyof MasterApi, params: never) =>
    method === 'event.send' ? sendEvent(params) : patiently(method, params)) as Requester<MasterApi>;
  const [outbox, returns] = [new Outbox(hasMaster(config) ? insist : undefined, log), new Returns(config, data, log)];
  const registry = createRegistry(config.opts);
  const refresh = async (withGrains: boolean) => {
    if (withGrains) await collectGrains();
    await data.sync(request);
    if (withGrains) updateGrains();
  };

  const contextFor = (jid: string, fun: JobSpec['fun']) => {
    const surroundings = { config, log, registry, sources: sourcesThrough(request, config, log) };
    const host = { refreshGrains: () => refresh(true), refreshPillar: () => refresh(false) };
    return jobContext(surroundings, data, newJob(jid, fun), host);
  };

  const desk: JobDesk = new JobDesk({
    journal,
    hasJoined,
    log,
    track,
    maxWorkers: setting(config.opts, 'process_count_max'),
    resumeLimits: resumeLimits(config.opts),
    masterNow: () => link.clock.now(),
    async inProcess(jid, spec) {
      const call = decodeSpec(spec);
      log.info(`Job ${jid}: ${String(call.fun)}, from ${call.user}`);
      if (!(await isReadOnly(registry, call.fun, config))) return undefined;
      // These may have to wait for DNS, which only a worker can do without holding up the link.
      if (/\b(grains|config|match)\./.test(String(call.fun)) && data.awaitsDns) return undefined;
      const run = () => execute(contextFor(jid, call.fun), call);
      return async () => answerOf(await track(`running ${String(call.fun)} for job ${jid}`, run));
    },
    startWorker: (jid) => startWorker(workerScript, jid, jobMarker(config, jid)),
    isResumable: (spec) => isResumable(registry, decodeSpec(spec).fun, config),
    async reserveTurn(jid, spec, worker) {
      await drawTicket(config, { jid, fun: String(decodeSpec(spec).fun) }, worker);
    },
    workOrder: (job) =>
      encodeMessage({
        ...job,
        id,
        folders: config.folders,
        opts: encodeValue(config.opts),
        ...encoded(data),
      } satisfies WorkOrder),
    treeOf: (jid, worker) => jobTree(config, jid, worker),
    onStarted: (jid, pid) => link.notify('job.started', { jid, pid }),
    onResult: ({ jid, spec }, { load }) => spec && returns.add(jid, decodeSpec(spec), load),
    deliver: (job, outcome) => outbox.deliver(job, outcome),
    onHasWork: (hasWork) => link.setHasWork(hasWork),
  });

  const routines: Routines = new Routines({
    config,
    data,
    log,
    track,
    onReport: (tag, report) => routines.react(tag, report),
    context: () => contextFor(newJid(), 'beacons'),
    countScheduled: (name) => desk.countScheduled(name),
    begin: (call, isRecorded) =>
      desk.begin(
        encodeSpec({ tgt: id, tgtType: 'glob', user: '', metadata: null, ...call }),
        isRecorded ? 'recorded' : 'unrecorded',
      ),
  });

  const handlers: Handlers<DaemonApi> = {
    ...forwardTo(jobRequests, request),
    'job.progress': (params) => void (desk.hear(params.jid, params.progress) && link.notify('job.progress', params)),
    'job.finish': ({ jid, answer }) =>
      outbox.deliver({ jid, spec: undefined, ...journal.entry(jid) }, outcomeOf(answer)).then(() => null),
    'link.trouble': () => link.trouble,
    'event.fire'(event) {
      routines.react(event.tag, decodeValue(event.data));
      return null;
    },
    'schedule.start': (name) => routines.startScheduled(name),
    'minion.refresh': ({ grains }) => refresh(grains).then(() => encoded(data)),
  };

  const inBackground = (what: string, work: () => Promise<void>) => () =>
    void track(what, work).catch((error) => log.error(`The minion failed in ${what}: ${messageOf(error)}`));
  const updateGrains = inBackground('updating grains', async () => {
    await data.resolveNames();
    if (!data.isSynced && link.clock.isKnown) await data.sync(insist);
  });
  const tidy = inBackground('tidying up', async () => {
    if (link.clock.isKnown) desk.forgetOldIds();
    pruneContent(contentFolder(config));
  });
  const grainsEveryMs = timerMs(setting(config.opts, 'grains_refresh_every') * 60_000);
  const timers = [
    setInterval(tidy, TIDY_EVERY_MS),
    guardNetwork(config, log, id, () => link.redial('the network configuration was restored')),
    ...(grainsEveryMs ? [setInterval(updateGrains, grainsEveryMs)] : []),
  ];

  desk.recover();
  updateGrains();
  void routines.tick();
  void hasJoined.then(() => routines.onReady());
  if (hasMaster(config)) void link.run();
  else inBackground('compiling pillar', () => data.sync(request).finally(onJoined))();
  return (reason) => {
    timers.forEach(clearInterval);
    routines.stop();
    server.close();
    link.stop(reason);
  };
}

function encoded({ grains, pillar }: OwnData): { grains: Uint8Array; pillar: Uint8Array } {
  return { grains: encodeValue(grains), pillar: encodeValue(pillar) };
}
