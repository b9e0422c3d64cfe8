// Everything that a module may use. Derive one with `{ ...context, pillar }`; there are no globals.
import type { FileClient } from '../files/client.ts';
import type { Dict, MaybePromise, Value } from '../lang/values.ts';
import type { Failure } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import type { Checkpoints } from './checkpoints.ts';
import type { Registry } from './registry.ts';

export interface Context {
  /** The minion's id. On the master it comes from the minion's key, never from its grains. */
  readonly id: string;
  /** Salt's `opts`: every setting over its default, already checked against `config/settings.ts`. */
  readonly opts: Dict;
  readonly grains: Dict;
  readonly pillar: Dict;
  /** The environment for `salt://` paths when a call names none. */
  readonly saltenv: string;
  /** While pillar is being compiled, this serves the pillar roots. */
  readonly files: FileClient;
  /** While pillar is being compiled, the file roots: what `salt://` means to the functions that its templates call. */
  readonly functionFiles?: FileClient | undefined;
  readonly registry: Registry;
  readonly log: Logger;
  /** The environment of the programs that this job starts. */
  readonly environment: Record<string, string | undefined>;
  /** The general `runas` of the state that is running: the user for its commands, unless one names another. */
  readonly runas?: string | undefined;
  /** How many templates are waiting for the function that runs now. */
  readonly openTemplates?: number | undefined;
  readonly folders: Folders;
  readonly job: Job;
  readonly host: Host;
}

/** Absolute paths. Whoever writes in one creates it, owner-only. */
export interface Folders {
  readonly config: string;
  readonly data: string;
  readonly cache: string;
  readonly run: string;
}

export interface Progress {
  readonly step: string;
  readonly done: number;
  readonly total: number;
}

export interface Job {
  readonly jid: string;
  readonly fun: string;
  /** Fails the job although the function returns a result. Templates and states call functions with `quietly`. */
  fail(retcode: number, failure: Failure): void;
  readonly progress: (progress: Progress) => void;
  /** Takes what a user's command prints, as it does. */
  readonly output?: ((chunk: Buffer) => void) | undefined;
  /** Awaited before each state of a run. */
  readonly beforeState?: (id: string) => Promise<void>;
  /** Whatever modules keep for the length of one job, each under a key object of its own. */
  readonly memory: Map<object, unknown>;
  /** The content that came with a job of `brine-cp`. */
  readonly payload?: Uint8Array | undefined;
  /** Only for a `resumable` function that is the whole of a job from the master. */
  readonly checkpoints?: Checkpoints | undefined;
}

export interface PillarRequest {
  readonly saltenv?: string | undefined;
  readonly pillarenv?: string | undefined;
  /** The caller's `pillar={...}`: merged over the result. */
  readonly override?: Dict | undefined;
}

export interface Mine {
  /** By name, and then by minion. */
  get(tgt: Value, tgtType: string, names: readonly string[]): Promise<Dict>;
  /** `remove` comes first. An `audience` is a target and its type. */
  change(remove: readonly string[] | 'all', set: readonly MineEntry[]): Promise<void>;
}

export interface MineEntry {
  readonly name: string;
  readonly value: Value;
  readonly audience?: [tgt: Value, tgtType: string] | undefined;
}

export interface Peers {
  /** `{ret, retcode, jid}` of each minion that answered in time. */
  publish(call: { tgt: Value; tgtType: string; fun: string; arg: Value[]; timeoutMs: number }): Promise<Dict>;
  runner(fun: string, arg: Value[]): Promise<{ value: Value; isFailure: boolean }>;
}

export interface PushedPart {
  /** The same for all parts of one sending of a file. */
  readonly transfer: string;
  /** Relative to the minion's folder on the master. */
  readonly path: string;
  /** Of the whole file, as far as that is known. */
  readonly size: number;
  readonly offset: number;
  readonly data: Uint8Array;
  readonly isLast: boolean;
}

/** What differs between a minion's daemon, its worker, `brine-call` and the master's pillar compiler. */
export interface Host {
  /** Compiles this minion's pillar afresh, without keeping it. Errors are in its `_errors` list. */
  compilePillar(request: PillarRequest): Promise<Dict>;
  /** Compiles pillar and keeps it: in `context.pillar`, in the daemon and in the master's store. */
  refreshPillar(): Promise<void>;
  /** Collects grains again and keeps them: in `context.grains`, in the daemon and in the master's store. */
  refreshGrains(): Promise<void>;
  /** The master's `state_top`, `nodegroups` and other settings that bear on a state run. Empty without a master. */
  masterOpts(): MaybePromise<Dict>;
  /** The SLS that the master's `master_tops` gives this minion. Absent where the files are not a master's. */
  externalTop?(): Promise<{ saltenv: string; names: string[] }[]>;
  /** Other jobs that are running on this minion, as `saltutil.running` shows them. */
  runningJobs(): MaybePromise<Dict[]>;
  /** Signals a job's whole process tree. False if it is not running. */
  signalJob(jid: string, signal: NodeJS.Signals): Promise<boolean>;
  /** The fingerprint of this minion's key or of its master's, if there is one. */
  fingerprint(of: 'minion' | 'master'): MaybePromise<string | undefined>;
  /** Asks the master to delete this minion's key. False if it declines, or without one. */
  revokeKey(): Promise<boolean>;
  /** Sends an event to the master, or keeps it until that can be done. False without a master. */
  sendEvent(tag: string, data: Value): Promise<boolean>;
  /** False if the master lacks the earlier parts, so that the file must be sent again. Absent without a master. */
  readonly pushPart?: (part: PushedPart) => Promise<boolean>;
  /** Absent without a master. */
  readonly mine?: Mine;
  /** Jobs and runners that the master's `peer` and `peer_run` grant. Absent but on a minion with a master. */
  readonly peers?: Peers;
  /** Calls a runner or a wheel function. Absent but in the master's own templates and states. */
  onMaster?(kind: 'runner' | 'wheel', fun: string, arg: Value[]): Promise<Value>;
  /** Gives an event to the minion's own reactor. False if its daemon is not running. Absent but on a minion. */
  fireEvent?(tag: string, data: Value): Promise<boolean>;
  /** Has the minion's daemon start an entry of its schedule now. Returns the job's id. Absent but on a minion. */
  startScheduled?(name: string): Promise<string>;
  /** Whether a master answers on a new connection within this time. Absent without a master. */
  reachMaster?(patienceMs: number): Promise<boolean>;
}

/** A context in which a function's failure does not become the job's. */
export function quietly<C extends Context>(context: C, onFail: Job['fail'] = () => {}): C {
  return { ...context, job: { ...context.job, fail: onFail } };
}
