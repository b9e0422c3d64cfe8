import { api } from '../lib/api.ts';
import { counted, number, oneLine, sentence } from '../lib/text.ts';
import { useLive } from '../lib/use-live.ts';
import type { Reply } from '../lib/wire.ts';
import { Empty, Loaded, Problem } from '../parts/notices.tsx';
import { Ago, Facts, Page, Panel } from '../parts/page.tsx';
import { Badge } from '../parts/status.tsx';
import { type Column, List } from '../parts/table.tsx';

type Cluster = Reply<'getCluster'>;

/** Half of a lease. */
const LATE_SECONDS = 5;

const columns = (name: string, since: string): Column[] => [
  { name, width: '2fr', narrow: '1fr' },
  { name: 'Health', width: '4fr', narrow: '120px' },
  { name: 'Minions', width: '80px', narrow: '64px', isNumber: true },
  { name: since, width: '120px' },
  { name: 'Version', width: '80px' },
];

function Syndics({ syndics }: Pick<Cluster, 'syndics'>) {
  if (syndics.length === 0) return <Empty title="No syndics">Every minion connects to these masters directly.</Empty>;
  return (
    <>
      <List
        label="Syndics"
        columns={columns('Syndic', 'Arrived or left')}
        items={syndics}
        keyOf={({ id }) => id}
        cells={({ id, connected, address, minions, last_seen, version }) => [
          <span class="name">{oneLine(id)}</span>,
          <>
            <Badge of={connected ? 'connected' : 'away'} />
            <span class="dim aside">{oneLine(address)}</span>
          </>,
          number(minions),
          <Ago time={last_seen} />,
          oneLine(version),
        ]}
      />
      {syndics.map(({ id, reason, conflicts }) => (
        <>
          <Problem of={reason && `the syndic ${id} is away: ${reason}`} />
          <Problem
            of={
              conflicts.length > 0
                ? `the syndic ${id} has ${counted(conflicts.length, 'id')} in dispute: ${oneLine(conflicts.join(', '))}`
                : null
            }
          />
        </>
      ))}
    </>
  );
}

export function Masters() {
  const live = useLive('cluster', (signal) => api('getCluster', {}, { signal }), { everyMs: 3000 });
  return (
    <Page title="Masters and syndics">
      <Loaded live={live}>
        {({ database, masters, syndics, upper_master: upper }) => (
          <>
            <Facts
              of={{
                Database: oneLine(database),
                'Upper master': upper && oneLine(upper.addresses.join(', ')),
                'Link to it': upper && (
                  <Badge
                    of={upper.reason ? 'away' : 'connected'}
                    label={upper.reason ? sentence(upper.reason) : undefined}
                  />
                ),
              }}
            />
            <Panel title="Masters">
              <List
                label="Masters"
                columns={columns('Master', 'Started')}
                items={masters}
                keyOf={({ name, started_at }) => name + started_at}
                cells={({ name, silent_seconds: silent, minions, started_at, version }) => [
                  <span class="name">{oneLine(name)}</span>,
                  silent < LATE_SECONDS ? (
                    <Badge of="connected" label="Healthy" />
                  ) : (
                    <Badge of="warning" label={`Silent for ${Math.round(silent)} s`} />
                  ),
                  number(minions),
                  <Ago time={started_at} />,
                  oneLine(version),
                ]}
              />
            </Panel>
            <Panel title="Syndics">
              <Syndics syndics={syndics} />
            </Panel>
          </>
        )}
      </Loaded>
    </Page>
  );
}
