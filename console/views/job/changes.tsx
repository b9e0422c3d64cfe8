import { stateKey, type StateSum } from '../../lib/job-digest.ts';
import { href } from '../../lib/router.ts';
import { number, oneLine } from '../../lib/text.ts';
import { Empty } from '../../parts/notices.tsx';
import { Icon } from '../../parts/status.tsx';
import { Output, Some, Value } from '../../parts/value.tsx';

function Sample({ jid, sample: { minion, changes, comment } }: { jid: string; sample: StateSum['samples'][number] }) {
  return (
    <div class="stack">
      <p class="dim">
        On <a href={href(['jobs', jid, minion])}>{oneLine(minion)}</a>
      </p>
      <div class="well">{changes === null ? <Output text={comment} /> : <Value of={changes} />}</div>
    </div>
  );
}

export function Changes({ jid, states, isDryRun }: { jid: string; states: readonly StateSum[]; isDryRun: boolean }) {
  // An example with a diff says most.
  const weight = ({ changes }: StateSum['samples'][number]) => Number(JSON.stringify(changes).includes('@@ '));
  const changed = states
    .filter((state) => state.changed > 0)
    .map((state) => ({ ...state, samples: state.samples.toSorted((a, b) => weight(b) - weight(a)) }));
  if (states.length === 0)
    return <Empty title="No states have been reported">A minion's changes appear when its run ends.</Empty>;
  if (changed.length === 0) return <Empty title={isDryRun ? 'Nothing would change' : 'Nothing changed'} />;
  return (
    <ul class="entries">
      <Some items={changed} first={30}>
        {(state) => (
          <li key={stateKey(state)}>
            <div class="line wrap">
              <Icon of={isDryRun ? 'predicted' : 'changed'} />
              <strong>{oneLine(state.id)}</strong>
              <span class="dim code grow">{oneLine(state.function)}</span>
              <span class="dim">
                {isDryRun ? 'Would change' : 'Changed'} in {number(state.changed)} of {number(state.runs)}{' '}
                {state.runs === 1 ? 'run' : 'runs'}
              </span>
            </div>
            <Sample jid={jid} sample={state.samples[0]!} />
            {state.samples.length > 1 && (
              <details>
                <summary>Examples that differ</summary>
                {state.samples.slice(1).map((sample) => (
                  <Sample jid={jid} sample={sample} />
                ))}
              </details>
            )}
          </li>
        )}
      </Some>
    </ul>
  );
}
