// A job's own durable notes, from which another process carries it on after a crash or a reboot.
import type { Value } from '../lang/values.ts';

export interface Checkpoints {
  /** The number of commits so far, those of earlier processes included. */
  readonly count: number;
  /** Names the minion's present daemon. */
  readonly daemon: string;
  /** An earlier process of this job has died. */
  readonly isResumed: boolean;
  /** False once a commit has failed. */
  readonly isResumable: boolean;
  /** Why the job may only report what it had done, and do no more. */
  readonly refusal: string | undefined;
  /** What earlier processes of this job committed under a kind, oldest first. */
  earlier(kind: string): Value[];
  /** Adds to the next commit. `read` is called then, so a job that never commits pays nothing. */
  note(kind: string, read: () => Value): void;
  /** Syncs the notes to disk. If that fails, the job goes on without the means to resume. */
  commit(): void | Promise<void>;
  /** Ends what earlier processes started once they had made this many commits. */
  endProcessesSince(count: number): Promise<void>;
}

/** What is known of a state's earlier attempt, which ended with its process. */
export interface Interruption {
  readonly isReaction: boolean;
  /** When the attempt began, in milliseconds since 1970. */
  readonly startedAt: number;
  readonly hasHostRebooted: boolean;
  /** The minion's daemon is not the one under which the attempt began. */
  readonly hasMinionRestarted: boolean;
}
