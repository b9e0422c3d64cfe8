// Every decision on what a user may run and read. docs/permissions.md has the same rules as a table.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { splitArguments } from '../../lang/arguments.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { decodeDict } from '../../link/codec.ts';
import { decodeSpec, type JobSpec, MASTER_ID } from '../../link/job.ts';
import type { EventRow } from '../../store/events.ts';
import { assignmentsOf, jobLogin, jobSpec } from '../../store/jobs.ts';
import { minionData } from '../../store/listings.ts';
import type { DataKind } from '../../store/minions.ts';
import type { Db } from '../../store/schema.ts';
import { inChunks } from '../../store/store.ts';
import { BrineError } from '../../system/failure.ts';
import { hasPillarPattern } from '../../target/match.ts';
import type { Call, Grant } from './grants.ts';
import { revealSecrets } from './secret-arguments.ts';

export interface User {
  readonly name: string;
  /** What vouched for the name: a backend of `external_auth`, `token` or `publisher_acl`. */
  readonly backend: string;
  /** The permissions as they were written. */
  readonly items: readonly Value[];
  readonly grants: readonly Grant[];
}

type JobCalls = Pick<JobSpec, 'fun' | 'arg' | 'returners'>;

const PRESENCE_TAG = /^(salt\/minion\/[^/]+\/start|brine\/minion\/[^/]+\/(left|cloned))$/;

const bare = (fun: string): Call => ({ fun, args: [], kwargs: new Dict() });

function callsOf({ fun, arg, returners }: JobCalls): Call[] {
  const calls = Array.isArray(fun)
    ? fun.map((each, index) => ({ fun: each, ...splitArguments(asList(arg[index])) }))
    : [{ fun, ...splitArguments(arg) }];
  // A returner's own settings can name any file or address.
  return [...calls, ...(returners?.kwargs?.size ? returners.names.map((name) => bare(`returner.${name}`)) : [])];
}

export class Permissions {
  /** Unlike the name alone, it is one person's. */
  readonly login: string;
  readonly #onMinions: readonly Grant[];

  constructor(
    private readonly db: Db,
    readonly user: User,
  ) {
    this.login = `${user.backend}:${user.name}`;
    this.#onMinions = user.grants.filter(({ area }) => area === undefined);
  }

  refusal(what: string): BrineError {
    return new BrineError('permission.denied', `${this.user.name} may not ${what}`);
  }

  /** Every function of the job must be allowed on every one of the minions. */
  async requireJob(job: JobCalls, minions: readonly string[]): Promise<void> {
    const calls = callsOf(job);
    if (calls.length === 0) throw new BrineError('argument.invalid', 'a job needs a function');
    for (const call of calls) {
      const grants = this.#onMinions.filter((grant) => grant.allows(call));
      if (grants.length === 0)
        throw this.refusal(`run ${call.fun}${call.args.length + call.kwargs.size ? ' with these arguments' : ''}`);
      if ((await this.#covered(grants, minions)).length < minions.length)
        throw this.refusal(`run ${call.fun} on all of the minions that the target matches`);
    }
  }

  mayOnMaster(kind: string, fun: string, arg: readonly Value[] = []): boolean {
    const [, module, name = ''] = /^([^.]+)\.([^.]+)$/.exec(fun) ?? [];
    const given = splitArguments(arg);
    if (module === undefined || (kind !== 'runner' && kind !== 'wheel')) return false;
    return this.user.grants.some(
      (grant) =>
        (grant.area === kind && grant.allows({ fun, ...given })) ||
        (grant.area === module && grant.allows({ fun: name, ...given })),
    );
  }

  requireOnMaster(kind: string, fun: string, arg: readonly Value[] = []): void {
    if (!this.mayOnMaster(kind, fun, arg)) throw this.refusal(`call the ${kind} function ${fun}`);
  }

  /** With globs, a target could spell out a secret one letter at a time. */
  requireTarget(tgt: Value, tgtType: string): void {
    if (
      hasPillarPattern(tgt, tgtType) &&
      !this.#mayEverywhere('pillar.items') &&
      !this.mayOnMaster('runner', 'pillar.show_pillar')
    )
      throw this.refusal('match pillar by a pattern, only by an exact value');
  }

  get readsAllJobs(): boolean {
    return this.mayOnMaster('runner', 'jobs.list_job') || this.mayOnMaster('runner', 'jobs.lookup_jid');
  }

  get readsKeys(): boolean {
    return this.mayOnMaster('wheel', 'key.list_all') || this.mayOnMaster('wheel', 'key.list');
  }

  get readsCluster(): boolean {
    return this.mayOnMaster('runner', 'cluster.status') || this.#has('metrics');
  }

  get sendsHooks(): boolean {
    return this.#has('hook') || this.mayOnMaster('runner', 'event.send') || this.#mayEverywhere('event.send');
  }

  async mayReadJob(jid: string): Promise<boolean> {
    return this.readsAllJobs || (await jobLogin(this.db, jid)) === this.login;
  }

  /** Says the same of another's job as of one that does not exist. */
  async requireReadableJob(jid: string): Promise<void> {
    if (!(await this.mayReadJob(jid))) throw this.refusal(`read the job ${jid}`);
  }

  /** For a job on the master, or a call there. `fun` starts with `runner.` or `wheel.`. */
  async requireRun({ fun, arg }: JobCalls, through: readonly string[] = []): Promise<void> {
    const [, kind = '', name = ''] = /^(\w+)\.(.*)$/s.exec(typeof fun === 'string' ? fun : '') ?? [];
    if (fun !== 'runner.jobs.cancel' && fun !== 'runner.jobs.retry') return this.requireOnMaster(kind, name, arg);
    const { args, kwargs } = splitArguments(arg);
    const jid = str(args[0] ?? kwargs.get('jid') ?? '');
    await this.requireReadableJob(jid);
    const spec = await jobSpec(this.db, jid);
    if (through.includes(jid)) throw this.refusal(`repeat the job ${jid}, which repeats itself`);
    if (spec) await this.#requireSayOver(jid, decodeSpec(spec), through);
    else this.requireOnMaster(kind, name, arg);
  }

  /** Reading a job is not enough to stop or repeat it: the user must be allowed to run it. It may itself be a retry. */
  async #requireSayOver(jid: string, spec: JobSpec, through: readonly string[]): Promise<void> {
    if (this.mayOnMaster('runner', 'salt.execute')) return;
    const minions = (await assignmentsOf(this.db, jid)).map(({ minion }) => minion);
    await (minions[0] === MASTER_ID
      ? this.requireRun(revealSecrets(spec), [...through, jid])
      : this.requireJob(spec, minions));
  }

  /** Those on which the user may run something. */
  async visible(minions: readonly string[]): Promise<readonly string[]> {
    return this.readsKeys || this.mayOnMaster('runner', 'manage.status')
      ? minions
      : this.#covered(this.#onMinions, minions);
  }

  async mayReadGrains(minion: string): Promise<boolean> {
    return this.mayOnMaster('runner', 'cache.grains') || this.#mayOn('grains.items', minion);
  }

  async mayReadEvent({ tag, jid, minion }: EventRow): Promise<boolean> {
    if (this.mayOnMaster('runner', 'state.event')) return true;
    if (tag.startsWith('salt/wheel/') && jid === null) return this.readsKeys;
    if (/^salt\/(job|run|wheel)\//.test(tag)) return jid === null ? this.readsAllJobs : this.mayReadJob(jid);
    if (/^(salt\/(auth|key)|brine\/refused)$/.test(tag)) return this.readsKeys;
    // Whoever can run commands on a host can read what it has to say anyway.
    if (minion === null) return this.#mayEverywhere('cmd.run');
    return PRESENCE_TAG.test(tag) ? (await this.visible([minion])).length > 0 : this.#mayOn('cmd.run', minion);
  }

  #has(area: string): boolean {
    return this.user.grants.some((grant) => grant.area === area);
  }

  #mayEverywhere(fun: string): boolean {
    return this.#onMinions.some((grant) => !grant.minions && grant.allows(bare(fun)));
  }

  async #mayOn(fun: string, minion: string): Promise<boolean> {
    const grants = this.#onMinions.filter((grant) => grant.allows(bare(fun)));
    return (await this.#covered(grants, [minion])).length > 0;
  }

  async #covered(grants: readonly Grant[], ids: readonly string[]): Promise<readonly string[]> {
    const targets = grants.flatMap(({ minions }) => minions ?? []);
    if (targets.length < grants.length) return ids;
    const kinds = (['grains', 'pillar'] as const).filter((kind) => targets.some(({ needs }) => needs[kind]));
    const isCovered = (id: string, row: Partial<Record<DataKind, Uint8Array | null>> | undefined) => {
      const read = (bytes: Uint8Array | null | undefined) => (bytes ? decodeDict(bytes) : new Dict());
      const minion = { id, grains: read(row?.grains), pillar: read(row?.pillar) };
      // Without its data, a minion would match every `not G@...`.
      return targets.some(
        (target) => kinds.every((kind) => !target.needs[kind] || row?.[kind]) && target.matches(minion),
      );
    };
    const covered: string[] = [];
    // A large fleet's data would not fit in memory at once, and decoding it would hold up every connection.
    for (const some of inChunks(ids)) {
      const stored = kinds.length > 0 ? await minionData(this.db, some, kinds) : undefined;
      covered.push(...some.filter((id) => isCovered(id, stored?.get(id))));
      if (stored && some.length < ids.length) await nextTurn();
    }
    return covered;
  }
}
