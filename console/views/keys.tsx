import { useState } from 'preact/hooks';
import { api } from '../lib/api.ts';
import { hrefWith, oneOf, useQuery } from '../lib/router.ts';
import { capitalised, oneLine } from '../lib/text.ts';
import { useLive } from '../lib/use-live.ts';
import { usePages } from '../lib/use-pages.ts';
import type { Reply } from '../lib/wire.ts';
import { Confirm } from '../parts/dialog.tsx';
import { Empty, Loaded, Loading } from '../parts/notices.tsx';
import { Ago, Facts, Page, Panel, Tab } from '../parts/page.tsx';
import { type Column, List } from '../parts/table.tsx';

type Key = Reply<'listKeys'>['items'][number];
type Action = Key['may'][number];

const PAGE = 200;
const STATES = ['pending', 'accepted', 'rejected', 'denied'] as const;
const OFFERED: Readonly<Record<Key['state'], readonly Action[]>> = {
  pending: ['accept', 'reject'],
  accepted: ['delete'],
  rejected: ['accept', 'delete'],
  denied: ['delete'],
};
const WHEN_EMPTY = {
  pending: 'A new minion appears here when it first connects.',
  accepted: 'Minions behind a syndic have their keys there.',
  rejected: 'A key that you reject is kept here, so that it is not offered again.',
  denied: 'A key is denied when its id already has another.',
};
const EFFECTS = {
  accept:
    'Its holder will get the jobs and the pillar of this id. Compare the fingerprint with what this prints on the minion:',
  reject: 'Its holder is turned away until the key is accepted or deleted.',
  delete: 'A minion that is connected with it is cut off, and may offer it again.',
};

const COLUMNS: Column[] = [
  { name: 'Minion', width: 'minmax(140px, 1fr)', narrow: '1fr' },
  { name: 'Fingerprint', width: 'minmax(0, 692px)' },
  { name: 'From', width: '120px', narrow: '76px' },
  { name: 'Since', width: '84px' },
  { name: '', width: '136px', narrow: '136px', isNumber: true },
];

function Question({ of: key, action, done, close }: { of: Key; action: Action; done: () => void; close: () => void }) {
  const { id, fingerprint, state, address } = key;
  const act = () => api('changeKey', { id, action }, { body: { fingerprint, state } }).finally(done);
  return (
    <Confirm
      title={`${capitalised(action)} the key of ${oneLine(id)}?`}
      verb={capitalised(action)}
      isHarmful={action !== 'accept'}
      act={act}
      close={close}
    >
      <Facts of={{ Fingerprint: <span class="code">{oneLine(fingerprint)}</span>, 'Offered from': oneLine(address) }} />
      <p class="dim">{EFFECTS[action]}</p>
      {action === 'accept' && <code class="code">brine-call --local key.finger</code>}
    </Confirm>
  );
}

export function Keys() {
  const state = oneOf(STATES, useQuery()[0].state) ?? 'pending';
  const counts = useLive('counts', (signal) => api('countKeys', {}, { signal }), { everyMs: 2000 });
  const keys = usePages(state, (cursor, signal) => api('listKeys', { state, cursor, limit: PAGE }, { signal }));
  const [asked, ask] = useState<{ of: Key; action: Action }>();
  const cells = (key: Key) => [
    <span class="name">{oneLine(key.id)}</span>,
    <span class="code">{oneLine(key.fingerprint)}</span>,
    oneLine(key.address),
    <span class="dim">
      <Ago time={key.since} />
    </span>,
    OFFERED[key.state]
      .filter((action) => key.may.includes(action))
      .map((action) => (
        <button
          class="small"
          aria-label={`${capitalised(action)} ${oneLine(key.id)}`}
          onClick={() => ask({ of: key, action })}
        >
          {capitalised(action)}
        </button>
      )),
  ];
  return (
    <Page title="Keys">
      <div class="filters">
        <nav class="tabs" aria-label="State">
          {STATES.map((each) => (
            <Tab to={hrefWith({ state: each })} isChosen={each === state} count={counts.data?.[each]}>
              {capitalised(each)}
            </Tab>
          ))}
        </nav>
      </div>
      <Panel>
        <Loaded live={keys}>
          {({ items, next, name }) => {
            if (name !== JSON.stringify(state)) return <Loading />;
            if (items.length === 0) return <Empty title={`No ${state} keys`}>{WHEN_EMPTY[state]}</Empty>;
            return (
              <>
                <List label="Keys" columns={COLUMNS} items={items} keyOf={({ id }) => id} cells={cells} />
                {next && (
                  <button class="more" onClick={keys.more}>
                    Show more keys
                  </button>
                )}
              </>
            );
          }}
        </Loaded>
      </Panel>
      {asked && (
        <Question
          {...asked}
          done={() => [keys, counts].forEach((live) => live.refresh())}
          close={() => ask(undefined)}
        />
      )}
    </Page>
  );
}
