import { useState } from 'preact/hooks';
import { api, freshKey } from '../../lib/api.ts';
import type { Board } from '../../lib/job-board.ts';
import { countOf, OPEN, RETRIED } from '../../lib/jobs.ts';
import { href, navigate } from '../../lib/router.ts';
import { counted } from '../../lib/text.ts';
import type { Job, Reply } from '../../lib/wire.ts';
import { Confirm } from '../../parts/dialog.tsx';
import { canApply, draftFrom } from '../run/draft.ts';

interface Props {
  readonly job: Job;
  readonly command: Reply<'getJobCommand'>;
  readonly board: Board;
  readonly refresh: () => void;
}

export function Actions({ job, command, board: { counts, ids }, refresh }: Props) {
  // A retry whose reply was lost is the same job when it is confirmed again.
  const [[asked, ask], [idempotencyKey]] = [useState<'cancel' | 'retry'>(), useState(freshKey)];
  const [{ jid }, open, failed] = [job, countOf(counts, OPEN), countOf(counts, RETRIED)];
  if (!command.may_control) return null;
  const retry = async () => {
    const again = await api('retryJob', { jid }, { body: {}, idempotencyKey });
    if (again.jid === null) throw new Error('none of those minions has an accepted key any more');
    navigate(href(['jobs', again.jid]));
  };
  const applies = canApply(job, command);
  return (
    <>
      {open > 0 && <button onClick={() => ask('cancel')}>Cancel…</button>}
      {failed > 0 && <button onClick={() => ask('retry')}>Retry failed…</button>}
      {open === 0 && draftFrom(job, command, ids) && (
        <a class={applies ? 'button primary' : 'button'} href={href(['run'], { [applies ? 'apply' : 'again']: jid })}>
          {applies ? 'Apply…' : 'Run again…'}
        </a>
      )}
      {asked === 'cancel' && (
        <Confirm
          title={`Cancel the job on ${counted(open, 'minion')}?`}
          verb="Cancel the job"
          isHarmful
          act={() => api('cancelJob', { jid }, { body: {} }).then(refresh)}
          close={() => ask(undefined)}
        >
          <p class="dim">Where it is running, its processes are ended. What it has changed stays changed.</p>
        </Confirm>
      )}
      {asked === 'retry' && (
        <Confirm title={`Retry on ${counted(failed, 'minion')}?`} verb="Retry" act={retry} close={() => ask(undefined)}>
          <p class="dim">
            A new job with the same function and arguments goes to those on which this one failed, timed out or expired.
          </p>
        </Confirm>
      )}
    </>
  );
}
