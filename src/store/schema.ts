// The tables as the queries see them. Times are milliseconds on the store's clock; blobs are encoded values.
import type { Generated, Kysely } from 'kysely';
import type { JobStatus } from '../link/job.ts';

export type KeyState = 'accepted' | 'pending' | 'rejected' | 'denied';

export interface Schema {
  facts: { name: string; value: string };
  /** An id has at most one key that is not `denied`, and one that is: the latest rival for the id. */
  minion_keys: { id: string; state: KeyState; pem: string; fingerprint: string; address: string; changed_at: number };
  /** `hash` is that of the token's secret, and `ids` a glob for the ids that may use it. */
  join_tokens: {
    hash: string;
    ids: string;
    issued_by: string;
    expires_at: number;
    revoked_at: number | null;
    used_at: number | null;
    used_by: string | null;
  };
  /** One row for each running master, which it renews as a lease. */
  masters: {
    /** New for each lease, so that a master which lost one cannot pass for its former self. */
    id: string;
    name: string;
    version: string;
    started_at: number;
    alive_at: number;
    /** As JSON, the digest of each environment of its file and pillar roots at `surveyed_at`. */
    trees: string | null;
    surveyed_at: number | null;
  };
  /** One row for each minion with an accepted key, here or behind a syndic. */
  minions: {
    id: string;
    /** Grows with each connection, so that a superseded one can no longer act. */
    epoch: number;
    /** Null while it is connected. */
    left_at: number | null;
    left_reason: string | null;
    last_seen: number | null;
    /** The master that holds its connection. It stays set after a departure that was the master's doing. */
    master: string | null;
    /** The run of the daemon that last connected, and which of that run's attempts it was. */
    run: string | null;
    attempt: number | null;
    /** Another live machine with this id and key. */
    clone_address: string | null;
    clone_seen_at: number | null;
    address: string | null;
    version: string | null;
    journal: string | null;
    /** The run of the daemon whose `start` event has been fired. */
    instance: string | null;
    grains: Uint8Array | null;
    pillar: Uint8Array | null;
    /** The directly attached syndic that it is behind. */
    syndic: string | null;
    /** Behind a syndic, that of the key which its own master accepted. */
    fingerprint: string | null;
    /** New whenever its grains or pillar are stored, so that a syndic need not send what is known. */
    data_stamp: string | null;
  };
  /** One row for each accepted key that has connected as a syndic. The columns mean what they do for a minion. */
  syndics: {
    id: string;
    epoch: number;
    left_at: number | null;
    left_reason: string | null;
    last_seen: number;
    master: string;
    run: string;
    attempt: number;
    address: string;
    version: string;
    /** The identity of its store. */
    journal: string;
  };
  /** The latest changes to `minions`, numbered without gaps. Each names its ids with commas between, or null for any. */
  roster_changes: { seq: number; minions: string | null };
  /** An id that a syndic has a minion for, and that something else has too. */
  syndic_conflicts: { syndic: string; minion: string; reason: string };
  jobs: {
    jid: string;
    idempotency_key: string | null;
    spec: Uint8Array;
    created_at: number;
    /** From a minion's release to its start-by time. */
    ttl: number;
    batch_size: number | null;
    batch_wait: number;
    /** 1 if a failure cancels the rest of the batch. */
    failhard: number;
    /** This many failures cancel the rest of the batch. */
    max_failures: number | null;
    /** The orchestration of which it is a step. */
    parent: string | null;
    /** How many reactions lie between it and something that no reactor caused. */
    depth: Generated<number>;
    /** These two repeat the spec, for filtering. */
    fun: string;
    user_name: string;
    /** The backend and name of the user who may read it without further permission. */
    login: string | null;
    /** 1 if it came from the upper master, which gets its answers. */
    is_relayed: Generated<number>;
  };
  /** One row for each minion that a job targets. */
  assignments: {
    jid: string;
    minion: string;
    status: JobStatus;
    /** The order in which a batch releases minions. */
    position: number;
    /** This and `start_by` are null until a batch releases the minion. */
    not_before: number | null;
    start_by: number | null;
    /** The journal that the job was handed to, for as long as that journal may still answer. */
    journal: string | null;
    sent_at: number | null;
    started_at: number | null;
    finished_at: number | null;
    /** The worker's process on the minion. */
    pid: number | null;
    progress: string | null;
    retcode: number | null;
    failure: string | null;
    outputter: string | null;
    /** The event that announced the answer. Callers follow a job by it. */
    event_seq: number | null;
    value_bytes: number | null;
    value: Uint8Array | null;
    /** When someone asked for it to be stopped. */
    cancel_at: number | null;
    /** For a job on a master: how often one has begun it. */
    attempts: Generated<number>;
    /** 1 in a job of the `state` module. */
    of_states: Generated<number>;
    /** The syndic that it was handed to, and when that was known to have stored it. */
    syndic: string | null;
    relayed_at: number | null;
  };
  /** Those of an orchestration that is under way. */
  checkpoints: { jid: string; seq: number; notes: Uint8Array };
  /** `detail` holds the permissions of an API token, or the groups of a session's user. */
  tokens: {
    hash: string;
    backend: string;
    name: string;
    detail: Uint8Array;
    created_at: number;
    expires_at: number | null;
  };
  cursors: { name: string; seq: number; holder: string };
  /** `audience` is a target and its type, which limit who may read the entry. */
  mine: { minion: string; name: string; value: Uint8Array; audience: Uint8Array | null };
  /** When each entry of the masters' schedule is next due. */
  schedules: { name: string; due_at: number | null };
  events: {
    seq: Generated<number>;
    tag: string;
    at: number;
    /** Makes a repeated event the same event. */
    origin: string | null;
    /** The job that caused it. An answer's event has no data of its own: it names its assignment. */
    jid: string | null;
    minion: string | null;
    data: Uint8Array | null;
  };
}

export type Db = Kysely<Schema>;
