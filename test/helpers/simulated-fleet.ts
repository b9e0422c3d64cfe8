// Any number of minions without processes: one connection speaks for them as a syndic, to a real master.
import { createHash } from 'node:crypto';
import { encodeValue } from '../../src/link/codec.ts';
import { failure } from '../../src/system/failure.ts';
import { startApi } from './api.ts';
import { greet } from './bare-link.ts';
import { toValue } from './context.ts';
import { until } from './processes.ts';

const ROLES = ['api', 'cache', 'db', 'web', 'worker'];
const STATES = [
  ['pkg', 'installed', 'base-packages', 2100],
  ['user', 'present', 'deploy-user', 60],
  ['pkg', 'installed', 'nginx', 9400],
  ['file', 'managed', '/etc/nginx/nginx.conf', 35],
  ['archive', 'extracted', 'release', 5200],
  ['cmd', 'run', 'migrate', 3100],
  ['service', 'running', 'nginx-service', 1300],
];
const DIFF =
  '--- \n+++ \n@@ -3,4 +3,4 @@\n events {\n-    worker_connections 768;\n+    worker_connections 4096;\n }\n';
const TROUBLES = {
  nginx: ['pkg.locked', 'Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 912 (unattended-upgr)'],
  release: ['disk.full', 'No space left on device: /srv/app/releases'],
};

const bytes = (data) => encodeValue(toValue(data));

async function inPieces(peer, method, items) {
  for (let start = 0; start < items.length; start += 500) await peer.request(method, items.slice(start, start + 500));
}

function stateRun(index, failing) {
  let [clock, hasFailed] = [Date.UTC(2026, 0, 1, 9), false];
  const results = STATES.map(([module, fun, id, usualMs], place) => {
    const [code, comment] = id === failing ? TROUBLES[id] : hasFailed ? ['requisite.failed', 'A requisite failed'] : [];
    const duration = hasFailed ? 0 : usualMs * (0.7 + ((index * 7 + place * 13) % 20) / 25);
    const changes = { file: { diff: DIFF }, service: { nginx: true } }[module];
    const start_time = new Date(clock).toISOString().slice(11, 23);
    [clock, hasFailed] = [clock + duration, Boolean(code)];
    const outcome = code
      ? { comment, changes: {}, failure: failure(code) }
      : { comment: changes ? 'Updated' : 'Already so', changes: changes ?? {} };
    return [
      `${module}_|-${id}_|-${id}_|-${fun}`,
      { ...outcome, result: !code, __sls__: 'web', __run_num__: place, start_time, duration },
    ];
  });
  const value = bytes(Object.fromEntries(results));
  return failing
    ? { status: 'failed', retcode: 2, value, failure: failure(TROUBLES[failing][0]) }
    : { status: 'succeeded', retcode: 0, value };
}

/** Of every 200 minions, one is away, three find the package manager locked, and one has a full disk. */
export async function startSimulatedFleet(test, count, options = {}) {
  const started = await startApi(test, { ids: [], ...options, master: { order_masters: true, ...options.master } });
  const each = Math.ceil(count / ROLES.length);
  const ids = Array.from(
    { length: count },
    (_, index) => `${ROLES[Math.floor(index / each)]}-${String((index % each) + 1).padStart(String(each).length, '0')}`,
  );
  const luck = (index) => createHash('sha1').update(String(index)).digest().readUInt32BE() % 200;
  const delivered = new Map();
  const take = ({ jobs }) => (
    jobs.forEach(({ jid, turns }) => delivered.set(jid, (delivered.get(jid) ?? 0) + turns.length)),
    []
  );
  const handlers = { 'syndic.jobs': take, 'syndic.cancel': () => null };
  const { peer } = await greet(test, started.master, { id: 'eu-west', role: 'syndic', version: '0.1.0' }, { handlers });
  await peer.request('syndic.join', null);
  const roster = ids.map((id, index) => ({
    id,
    fingerprint: id,
    away: luck(index) === 0 ? { ms: 3_600_000, reason: 'no answer to heartbeats for 30 s' } : null,
    lastSeenMs: 3_600_000,
    address: `10.8.${index >> 8}.${index & 255}`,
    version: '0.1.0',
    conflict: null,
    stamp: 's',
    data: { grains: bytes({ id, os: 'Debian', role: id.split('-')[0], num_cpus: 4 }), pillar: bytes({}) },
  }));
  await inPieces(peer, 'syndic.roster', roster);
  const present = (from, to) =>
    roster.flatMap(({ id, away }, index) => (away || index < from || index >= to ? [] : [[id, index]]));
  const report = async (jid, from, to, reportOf) => {
    await until(() => delivered.get(jid) >= present(0, count).length);
    await inPieces(
      peer,
      'syndic.report',
      present(from, to).map(([minion, index]) => ({ jid, minion, ...reportOf(index) })),
    );
  };
  return {
    ...started,
    ids,
    /** These two act for the minions from one place in `ids` up to another, in a job that targets all. */
    begin: (jid, from, to) =>
      report(jid, from, to, (index) => {
        const done = [2, 4, 2, 5, 0, 6][index % 6];
        const output = { 2: 'Unpacking nginx (1.22.1-9) ...\n', 5: 'Applying 0042_add_index\n' }[done];
        return {
          kind: 'running',
          pid: 1,
          progress: { step: STATES[done][2], done, total: STATES.length, ...(output && { output }) },
        };
      }),
    finish: (jid, from, to) =>
      report(jid, from, to, (index) => {
        const failing = luck(index) <= 3 ? 'nginx' : luck(index) === 4 ? 'release' : undefined;
        return { kind: 'answer', hasStarted: true, answer: stateRun(index, failing) };
      }),
  };
}
