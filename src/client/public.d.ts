// The types of the package. docs/library.md describes it.

/** A whole number beyond 2^53 is a bigint. The keys of a dict become text. */
export type Data = null | boolean | number | bigint | string | Uint8Array | Data[] | { [key: string]: Data };

export type Status =
  | 'queued'
  | 'sent'
  | 'running'
  | 'succeeded'
  | 'failed'
  | 'expired'
  | 'cancelled'
  | 'timed_out'
  | 'interrupted'
  | 'lost';

export interface ConnectOptions {
  /** A master's API, or several. Without it, the socket of the master on this host is used. */
  url?: string | readonly string[] | undefined;
  /** An API token, or that of a session. */
  token?: string | undefined;
  login?: { eauth: string; username: string; password: string } | undefined;
  /** The PEM certificates to trust for `url`, in place of the system's. */
  ca?: string | undefined;
  /** Where the settings of the master on this host are. */
  configDir?: string | undefined;
  /** How many seconds a call keeps trying while no master answers: 900. */
  patience?: number | undefined;
}

export interface CallOptions {
  arg?: readonly unknown[] | undefined;
  kwarg?: Readonly<Record<string, unknown>> | undefined;
}

/** Times are in seconds. */
export interface JobOptions extends CallOptions {
  /** `glob`, `pcre`, `list`, `grain`, `grain_pcre`, `pillar`, `pillar_pcre`, `ipcidr`, `nodegroup` or `compound`. */
  tgtType?: string | undefined;
  delimiter?: string | undefined;
  /** How long each minion has to start the job, one that is long gone included. A started job is always waited for. */
  ttl?: number | undefined;
  deadline?: number | undefined;
  stallTimeout?: number | undefined;
  /** A number of minions, or a percentage such as `'10%'`. */
  batch?: number | string | undefined;
  batchWait?: number | undefined;
  maxFailures?: number | string | undefined;
  failhard?: boolean | undefined;
  subset?: number | undefined;
  returners?: readonly string[] | undefined;
  metadata?: unknown;
  /** A second call with the same key gets the first call's job, or is refused if its target, function or arguments differ. */
  idempotencyKey?: string | undefined;
}

export interface Answer {
  readonly jid: string;
  readonly minion: string;
  readonly status: Status;
  /** If not, `value` is a sentence that says why. */
  readonly didReturn: boolean;
  readonly value: Data;
  readonly retcode: number;
  readonly failure?: { readonly code: string; readonly retryable: boolean; readonly hint: string } | undefined;
}

export interface Event {
  /** Give it to `events` to go on after this one. */
  readonly cursor: number;
  readonly tag: string;
  readonly data: Data;
}

type OneOrMore = string | readonly string[];

/** A call that is refused or cannot be made rejects with an Error whose `code` is one of docs/failures.md. */
export interface Client {
  /** An answer for every targeted minion, by id. */
  cmd(tgt: OneOrMore, fun: OneOrMore, options?: JobOptions): Promise<Record<string, Answer>>;
  /** The same answers, each as it comes. */
  cmdIter(tgt: OneOrMore, fun: OneOrMore, options?: JobOptions): AsyncGenerator<Answer, void>;
  /** Returns once the job is stored. `jid` is null if no minion matches. */
  cmdAsync(tgt: OneOrMore, fun: OneOrMore, options?: JobOptions): Promise<{ jid: string | null; minions: string[] }>;
  /** The answers to a job that exists, from the first. */
  follow(jid: string): AsyncGenerator<Answer, void>;
  /** If the function reports a failure, the error has the code `function.failed` and the result as its `cause`. */
  runner(fun: string, options?: CallOptions): Promise<Data>;
  wheel(fun: string, options?: CallOptions): Promise<Data>;
  /** From the moment of this call unless a cursor is given. `tag` is a glob. */
  events(options?: { tag?: string | undefined; cursor?: number | undefined }): Promise<AsyncGenerator<Event, void>>;
  /** Calls that are open reject. Their jobs go on. */
  close(): void;
}

export function connect(options?: ConnectOptions): Promise<Client>;
