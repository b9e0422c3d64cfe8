import { href } from '../../lib/router.ts';
import { counted, number, oneLine } from '../../lib/text.ts';
import type { Live } from '../../lib/use-live.ts';
import type { Reply } from '../../lib/wire.ts';
import { Empty, Loaded, Problem } from '../../parts/notices.tsx';
import { Panel } from '../../parts/page.tsx';
import { Icon } from '../../parts/status.tsx';

const SHOWN = 30;

/** Null while there is no target. */
export type Preview = Reply<'previewJob'> | null;

export function Matched({ live, everyOne }: { live: Live<Preview>; everyOne: string | undefined }) {
  const { data } = live;
  return (
    <Panel
      title="Matched minions"
      beside={
        data && (
          <span class="dim" role="status">
            {counted(data.matched, 'minion') + (data.away > 0 ? `, ${number(data.away)} away` : '')}
          </span>
        )
      }
    >
      <Loaded live={live}>
        {(preview) => {
          if (!preview)
            return <Empty title="Type a target">The minions that it matches appear here before anything runs.</Empty>;
          const { matched, minions, undecided } = preview;
          return (
            <>
              <Problem
                of={undecided > 0 ? `left out for lack of grains or pillar: ${counted(undecided, 'minion')}` : null}
              />
              {matched === 0 ? (
                <Empty title="No minion matches" />
              ) : (
                <ul class="tiles padded">
                  {minions.slice(0, SHOWN).map(({ id, connected }) => (
                    <li key={id}>
                      <a class="tile quiet" href={href(['fleet', id])} title={oneLine(id)}>
                        <Icon of={connected ? 'connected' : 'away'} isAlone />
                        <span>{oneLine(id)}</span>
                      </a>
                    </li>
                  ))}
                  {matched > SHOWN && (
                    <li>
                      <a class="tile" href={everyOne}>
                        and {number(matched - SHOWN)} more
                      </a>
                    </li>
                  )}
                </ul>
              )}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
