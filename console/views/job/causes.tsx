import { type Cause, causeKey } from '../../lib/job-digest.ts';
import { href, hrefWith } from '../../lib/router.ts';
import { counted, number, oneLine, visible } from '../../lib/text.ts';
import { Panel } from '../../parts/page.tsx';
import { Icon } from '../../parts/status.tsx';
import { Output, Some } from '../../parts/value.tsx';

const NAMED = 3;

export function Hint({ hint, retryable }: { hint: string; retryable: boolean }) {
  return (
    <p class="hint">
      {visible(hint)} {retryable && <span class="tag">A retry may help</span>}
    </p>
  );
}

export function Causes({ jid, causes }: { jid: string; causes: readonly Cause[] }) {
  return (
    <Panel title="Failures by cause">
      <ul class="entries">
        <Some items={causes} first={6}>
          {(cause) => (
            <li key={causeKey(cause)}>
              <div class="line">
                <Icon of="failed" />
                <span class="grow">
                  <strong>{oneLine(cause.code)}</strong>
                  {cause.state !== null && <span> in {oneLine(cause.state)}</span>}
                </span>
                <a href={hrefWith({ cause: causeKey(cause), status: '', tab: '' })}>
                  {counted(cause.minions.length, 'minion')}
                </a>
              </div>
              <div class="well short">
                {cause.minions.length > 1 && <span class="dim code">{oneLine(cause.message_from, 60)}:</span>}
                <Output text={cause.message} />
              </div>
              <Hint {...cause} />
              <p class="names">
                {cause.minions.slice(0, NAMED).map((id) => (
                  <a href={href(['jobs', jid, id])}>{oneLine(id, 60)}</a>
                ))}
                {cause.minions.length > NAMED && (
                  <span class="dim">and {number(cause.minions.length - NAMED)} more</span>
                )}
              </p>
            </li>
          )}
        </Some>
      </ul>
    </Panel>
  );
}
