// The minion's daemon: wires the link, the journal and the workers together.
import { writeFileSync } from 'node:fs';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { encodeMessage, encodeValue } from '../link/codec.ts';
import { decodeSpec } from '../link/job.ts';
import { listenLocal } from '../link/local-socket.ts';
import { forwardTo, type Handlers, Peer } from '../link/peer.ts';
import { idProblem, jobRequests } from '../link/protocol.ts';
import { execute, isReadOnly, isResumable, newJob } from '../runtime/execute.ts';
import { createRegistry } from '../runtime/registry.ts';
import { drawTicket } from '../state/lock.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { StallWatch } from '../system/stalls.ts';
import { answerOf } from './answer.ts';
import { jobContext } from './context.ts';
import { type DaemonApi, daemonApi, daemonSocket, JOB_PATIENCE_MS, type WorkOrder } from './daemon-api.ts';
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
import { daemonPidFile, jobMarker, jobTree } from './running.ts';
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

  const link: MasterLink = new MasterLink({
    config,
    log,
    id,
    identity,
    track,
    role: 'minion',
    journal: journal.open(),
    handlers: { 'job.start': (delivery) => desk.accept(delivery) },
    async onAccepted(peer, masterHasData) {
      if (!masterHasData || !data.isSynced) await data.sync(peer.request);
      await peer.request('jobs.reconcile', { held: desk.heldJids() });
    },
  });
  const request = link.requester(JOB_PATIENCE_MS);
  const insist = link.requester(Infinity);
  const outbox = new Outbox((jid, answer) => insist('job.finish', { jid, answer }), log);
  const registry = createRegistry(config.opts);
  const refresh = async (withGrains: boolean) => {
    if (withGrains) await collectGrains();
    await data.sync(request);
    if (withGrains) updateGrains();
  };

  const desk: JobDesk = new JobDesk({
    journal,
    outbox,
    log,
    track,
    maxWorkers: setting(config.opts, 'process_count_max'),
    resumeLimits: resumeLimits(config.opts),
    masterNow: () => link.clock.now(),
    async inProcess({ jid, spec }) {
      const call = decodeSpec(spec);
      log.info(`Job ${jid}: ${String(call.fun)}, from ${call.user}`);
      if (!(await isReadOnly(registry, call.fun))) return undefined;
      // These may have to wait for DNS, which only a worker can do without holding up the link.
      if (/\b(grains|config|match)\./.test(String(call.fun)) && data.awaitsDns) return undefined;
      const surroundings = { config, log, registry, sources: sourcesThrough(request, config, log) };
      const host = { refreshGrains: () => refresh(true), refreshPillar: () => refresh(false) };
      const run = () => execute(jobContext(surroundings, data, newJob(jid, call.fun), host), call);
      return async () => answerOf(await track(`running ${String(call.fun)} for job ${jid}`, run));
    },
    startWorker: (jid) => startWorker(workerScript, jid, jobMarker(config, jid)),
    isResumable: (spec) => isResumable(registry, decodeSpec(spec).fun),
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
    onHasWork: (hasWork) => link.setHasWork(hasWork),
  });

  const handlers: Handlers<DaemonApi> = {
    ...forwardTo(jobRequests, request),
    'job.progress': (params) => link.notify('job.progress', params),
    'job.finish': ({ jid, answer }) => outbox.deliver(jid, answer.value.length, () => answer).then(() => null),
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
  const grainsEveryMs = setting(config.opts, 'grains_refresh_every') * 60_000;
  const timers = [
    setInterval(tidy, TIDY_EVERY_MS),
    guardNetwork(config, log, id, () => link.redial('the network configuration was restored')),
    ...(grainsEveryMs ? [setInterval(updateGrains, grainsEveryMs)] : []),
  ];

  desk.recover();
  updateGrains();
  void link.run();
  return (reason) => {
    timers.forEach(clearInterval);
    server.close();
    link.stop(reason);
  };
}

function encoded({ grains, pillar }: OwnData): { grains: Uint8Array; pillar: Uint8Array } {
  return { grains: encodeValue(grains), pillar: encodeValue(pillar) };
}
