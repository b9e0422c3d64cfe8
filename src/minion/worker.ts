// Runs one job in a process of its own, and writes its answer to the journal itself.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Config } from '../config/load.ts';
import { decodeDict, encodeValue } from '../link/codec.ts';
import { decodeSpec } from '../link/job.ts';
import { LinkClosed, type Requester } from '../link/peer.ts';
import { GrainsAwaitingDns } from '../runtime/dns-grains.ts';
import { execute, newJob } from '../runtime/execute.ts';
import { ProgressReporter } from '../runtime/progress.ts';
import { createRegistry } from '../runtime/registry.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { answerOf } from '../runtime/answer.ts';
import { programOutput } from '../system/programs.ts';
import { checkpointsFor, keepingManifests } from './checkpoints.ts';
import { jobContext } from './context.ts';
import { connectToDaemon, type DaemonApi, type DaemonPeer, JOB_PATIENCE_MS, type WorkOrder } from './daemon-api.ts';
import { Journal } from './journal.ts';
import { sourcesThrough } from './remote-sources.ts';

const RECONNECT_MS = 200;

/** The way to the daemon, across its restarts. */
class DaemonLine {
  #connecting: Promise<DaemonPeer | undefined> = Promise.resolve(undefined);

  constructor(private readonly config: Config) {}

  current(): Promise<DaemonPeer | undefined> {
    const reuseOrDial = (peer?: DaemonPeer) =>
      peer && peer.closedFor === undefined ? peer : connectToDaemon(this.config);
    return (this.#connecting = this.#connecting.then(reuseOrDial).catch(() => undefined));
  }

  requester(patienceMs: number): Requester<DaemonApi> {
    return async (method, params) => {
      let deadline: number | undefined;
      for (;;) {
        try {
          const peer = await this.current();
          if (peer) return await peer.request(method, params);
        } catch (error) {
          if (!(error instanceof LinkClosed)) throw error;
        }
        deadline ??= performance.now() + patienceMs;
        if (performance.now() > deadline)
          throw new BrineError('master.unreachable', "the minion's daemon is not running");
        await sleep(RECONNECT_MS);
      }
    };
  }
}

export async function work(order: WorkOrder, config: Config, log: Logger): Promise<void> {
  const { jid, id } = order;
  const daemon = new DaemonLine(config);
  const request = daemon.requester(JOB_PATIENCE_MS);
  const data = {
    id,
    grains: new GrainsAwaitingDns(config, decodeDict(order.grains)),
    pillar: decodeDict(order.pillar),
  };
  const refresh = async (grains: boolean) => {
    const fresh = await request('minion.refresh', { grains });
    data.grains.replaceWith(decodeDict(fresh.grains));
    data.pillar.replaceWith(decodeDict(fresh.pillar));
  };
  const call = decodeSpec(order.spec);
  const reporter = new ProgressReporter(String(call.fun), (progress) => {
    void daemon.current().then((peer) => peer?.notify('job.progress', { jid, progress }));
  });
  programOutput.subscribe(reporter.stir);
  const environment = { ...process.env };
  const checkpoints = order.resume && checkpointsFor(config, log, { jid, environment, ...order.resume });
  const sources = sourcesThrough(checkpoints ? keepingManifests(request, checkpoints) : request, config, log);
  const context = jobContext(
    { config, log, registry: createRegistry(config.opts), sources },
    data,
    { ...newJob(jid, call.fun, reporter), checkpoints, payload: call.payload },
    {
      refreshGrains: () => refresh(true),
      refreshPillar: () => refresh(false),
      fireEvent: (tag, event) => request('event.fire', { tag, data: encodeValue(event) }).then(() => true),
      startScheduled: (name) => request('schedule.start', name),
      reachMaster: async (patienceMs) => (await import('./call-link.ts')).reachMaster(config, log, id, patienceMs),
    },
  );
  const answer = answerOf(await execute({ ...context, environment }, call));
  try {
    new Journal(config.folders.data).saveAnswer(jid, answer);
  } catch (error) {
    log.error(`The result of job ${jid} cannot be journalled, and waits in memory for the master: ${messageOf(error)}`);
    await daemon.requester(Infinity)('job.finish', { jid, answer });
  }
}
