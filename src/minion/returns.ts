// Copies results to returners. Each sink has its own queue, so one that is down holds up neither a job nor another sink.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { Dict, dict } from '../lang/values.ts';
import { decodeDict, decodeValue, encodeValue } from '../link/codec.ts';
import { type Answer, type JobSpec, shownArguments } from '../link/job.ts';
import { requireReturner, sendTo } from '../returners/index.ts';
import { Options, Rejected } from '../returners/returner.ts';
import { answerOf } from '../runtime/answer.ts';
import type { Execution } from '../runtime/execute.ts';
import { OwnReturners } from '../runtime/own-returners.ts';
import { failureCodeOf, failureToDict, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import type { MinionData } from './context.ts';
import { Spool } from './spool.ts';

function returnerNames({ opts }: Config, { returners }: Pick<JobSpec, 'returners'>): string[] {
  return [
    ...new Set([...(returners?.names ?? []), ...setting(opts, 'return').flatMap((each) => each.split(','))]),
  ].filter(Boolean);
}

/** A job's own settings may name another sink, or a mistyped one, which must not hold up the results of other jobs. */
function queueOf(name: string, { returners }: JobSpec): string {
  const sink = [...(returners?.kwargs ?? [])].filter(([key]) => key !== 'subject' && key !== 'fields');
  if (sink.length === 0 && !returners?.config) return name;
  const digest = createHash('sha256').update(encodeValue([returners?.config ?? null, new Dict(sink)]));
  return `${name}.${digest.digest('hex').slice(0, 16)}`;
}

/** The result with the job's own choice of settings. */
function parcelOf(id: string, jid: string, spec: JobSpec, answer: Answer): Dict {
  const { status, retcode, failure } = answer;
  const outcome = { return: decodeValue(answer.value), retcode, success: status === 'succeeded', status };
  const about = { id, jid, fun: spec.fun, fun_args: shownArguments(spec.arg), schedule: spec.schedule };
  const data = dict({
    ...about,
    ...outcome,
    failure: failure && failureToDict(failure),
    metadata: spec.metadata ?? undefined,
  });
  return dict({ data, config: spec.returners?.config, kwargs: spec.returners?.kwargs });
}

function sendParcel(
  name: string,
  parcel: Dict,
  { opts }: Config,
  { grains, pillar }: MinionData,
  ownReturners: OwnReturners,
): Promise<void> {
  const [data, config, kwargs] = [parcel.get('data'), parcel.get('config'), parcel.get('kwargs')];
  const own = {
    config: config === undefined ? undefined : str(config),
    kwargs: kwargs instanceof Dict ? kwargs : undefined,
  };
  return sendTo(
    name,
    { kind: 'result', data: data instanceof Dict ? data : new Dict() },
    new Options(name, [opts, grains, pillar], own),
    ownReturners.find(name),
  );
}

/** For `brine-call`, which is not there to try again. */
export async function returnOnce(
  config: Config,
  log: Logger,
  data: MinionData,
  { jid, spec, execution }: { jid: string; spec: JobSpec; execution: Execution },
) {
  const own = new OwnReturners(config, log, data);
  for (const name of returnerNames(config, spec)) {
    await sendParcel(name, parcelOf(data.id, jid, spec, answerOf(execution)), config, data, own).catch((error) =>
      log.error(`The result did not reach ${name}: ${messageOf(error)}`),
    );
  }
}

export class Returns {
  readonly #folder: string;
  readonly #own: OwnReturners;
  readonly #spools = new Map<string, Spool>();

  constructor(
    private readonly config: Config,
    private readonly data: MinionData,
    private readonly log: Logger,
  ) {
    this.#own = new OwnReturners(config, log, data);
    this.#folder = join(config.folders.data, 'returns');
    for (const queue of existsSync(this.#folder) ? readdirSync(this.#folder) : []) this.#spool(queue);
  }

  add(jid: string, spec: JobSpec, load: () => Answer): void {
    for (const name of returnerNames(this.config, spec)) {
      try {
        requireReturner(name, this.config);
        this.#spool(queueOf(name, spec)).add(encodeValue(parcelOf(this.data.id, jid, spec, load())));
      } catch (error) {
        this.log.error(`The result of job ${jid} does not go to a returner: ${messageOf(error)}`);
      }
    }
  }

  #spool(queue: string): Spool {
    const name = queue.split('.', 1)[0]!;
    const deliver = async (item: Buffer) => {
      let parcel: Dict | undefined;
      try {
        await sendParcel(name, (parcel = decodeDict(item)), this.config, this.data, this.#own);
      } catch (error) {
        // A job's own bad settings never get better, and would hold up every later result.
        const isOwnFault =
          failureCodeOf(error) === 'config.invalid' && (parcel?.has('kwargs') || parcel?.has('config'));
        if (parcel && !isOwnFault && !(error instanceof Rejected)) throw error;
        this.log.error(`A result for ${name} is dropped: ${messageOf(error)}`);
      }
    };
    const folder = join(this.#folder, queue);
    const onDrained = () => {
      if (queue === name) return;
      this.#spools.delete(queue);
      rmSync(folder, { recursive: true, force: true });
    };
    const spool =
      this.#spools.get(queue) ?? new Spool(folder, { what: `results for ${name}`, deliver, onDrained }, this.log);
    this.#spools.set(queue, spool);
    return spool;
  }
}
