// Stores one minion's progress reports. A slow database must not make them queue ahead of its requests for files.
import type { ProgressReport } from '../link/job.ts';
import { recordProgress } from '../store/assignments.ts';
import type { Transaction } from '../store/store.ts';

const MAX_WAITING_JOBS = 1000;

/** One write is under way at a time, and of the reports that arrive meanwhile each job's latest is kept. */
export function progressRecorder(
  minion: string,
  write: (work: (transaction: Transaction) => Promise<void>) => Promise<void>,
) {
  const waiting = new Map<string, ProgressReport>();
  let isWriting = false;
  return async (report: { jid: string; progress: ProgressReport }): Promise<void> => {
    if (waiting.size < MAX_WAITING_JOBS) waiting.set(report.jid, report.progress);
    if (isWriting) return;
    isWriting = true;
    try {
      while (waiting.size > 0) {
        const reports = [...waiting];
        waiting.clear();
        await write(async (transaction) => {
          for (const [jid, progress] of reports) await recordProgress(transaction, { jid, minion }, progress);
        });
      }
    } finally {
      isWriting = false;
    }
  };
}
