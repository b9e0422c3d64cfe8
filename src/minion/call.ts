// `brine-call`: one job, run in the calling process.
import { existsSync } from 'node:fs';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { deepCopy, Dict, type Value } from '../lang/values.ts';
import type { JobSpec } from '../link/job.ts';
import { GrainsAwaitingDns } from '../runtime/dns-grains.ts';
import { type Call, execute, type Execution, newJob } from '../runtime/execute.ts';
import { loadGrains } from '../runtime/grains.ts';
import { createRegistry } from '../runtime/registry.ts';
import { BrineError, messageOf } from '../system/failure.ts';
import { newJid } from '../system/jid.ts';
import type { Logger } from '../system/log.ts';
import { jobContext } from './context.ts';
import { minionId } from './id.ts';
import { localSources, hasMaster } from './sources.ts';

export interface CallRequest extends Call {
  readonly user: string;
  readonly skipGrains: boolean;
  /** Whether to store the job and its result on the master. */
  readonly record: boolean;
  readonly metadata: Value;
  readonly patienceMs: number;
  readonly returners: JobSpec['returners'];
}

export interface CallResult {
  readonly jid: string;
  readonly id: string;
  readonly execution: Execution;
}

export async function callHere(config: Config, log: Logger, request: CallRequest): Promise<CallResult> {
  const [jid, id] = [newJid(), await minionId(config)];
  const link = !hasMaster(config)
    ? undefined
    : await (await import('./call-link.ts')).openCallLink(config, log, id, request.patienceMs);
  const sources = link?.sources ?? localSources(config, log);
  const grains = request.skipGrains ? new Dict() : new GrainsAwaitingDns(config, await loadGrains(config, id, log));
  const pillar = await sources.pillar({ id, grains }, {});
  /** Spares a state run from compiling pillar again a moment later. */
  let unused: Dict | undefined = pillar;

  const refresh = async (withGrains: boolean) => {
    if (withGrains) grains.replaceWith(await loadGrains(config, id, log));
    pillar.replaceWith(await sources.pillar({ id, grains }, {}));
    if (link) await refreshDaemon(config, log, withGrains);
  };
  const surroundings = { config, log, registry: createRegistry(config.opts), sources };
  const context = jobContext(surroundings, { id, grains, pillar }, newJob(jid, request.fun), {
    async compilePillar(wanted) {
      const fresh = Object.values(wanted).every((each) => each === undefined) ? unused : undefined;
      unused = undefined;
      return fresh ? deepCopy(fresh) : sources.pillar({ id, grains }, wanted);
    },
    refreshPillar: () => refresh(false),
    refreshGrains: () => refresh(true),
    async fireEvent(tag, data) {
      const [{ connectToDaemon }, { encodeValue }] = await Promise.all([
        import('./daemon-api.ts'),
        import('../link/codec.ts'),
      ]);
      const daemon = await connectToDaemon(config);
      await daemon?.request('event.fire', { tag, data: encodeValue(data) }).finally(() => daemon.close('done'));
      return daemon !== undefined;
    },
    async startScheduled(name) {
      const daemon = await (await import('./daemon-api.ts')).connectToDaemon(config);
      if (!daemon)
        throw new BrineError('unsupported', "a scheduled job needs the minion's daemon, which is not running");
      return daemon.request('schedule.start', name).finally(() => daemon.close('done'));
    },
    ...(link && {
      reachMaster: async (patienceMs) => (await import('./call-link.ts')).reachMaster(config, log, id, patienceMs),
    }),
  });
  const execution = await execute(context, request);
  const spec = { ...request, tgt: id, tgtType: 'glob' };
  if (request.record) await link?.record(jid, spec, execution);
  if (request.returners || setting(config.opts, 'return').length > 0)
    await (await import('./returns.ts')).returnOnce(config, log, { id, grains, pillar }, { jid, spec, execution });
  link?.close();
  return { jid, id, execution };
}

async function refreshDaemon(config: Config, log: Logger, grains: boolean): Promise<void> {
  if (!existsSync(config.folders.run)) return;
  try {
    const daemon = await (await import('./daemon-api.ts')).connectToDaemon(config);
    await daemon?.request('minion.refresh', { grains });
    daemon?.close('done');
  } catch (error) {
    log.warning(`The minion's daemon did not refresh: ${messageOf(error)}`);
  }
}
