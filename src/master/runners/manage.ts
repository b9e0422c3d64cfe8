// The `manage` runner: which minions are there.
import { randomUUID } from 'node:crypto';
import { followJob } from '../../client/follow.ts';
import { setting } from '../../config/settings.ts';
import { type Args, p } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { encodeSpec } from '../../link/job.ts';
import { listMinions } from '../../store/minions.ts';
import { listSyndics } from '../../store/syndics.ts';
import { BRINE_VERSION } from '../../system/version.ts';
import { hierarchyOverview } from '../syndic/overview.ts';
import { defineRunner, type RunnerContext } from './declare.ts';
import { why } from './why.ts';

const pingParams = {
  tgt: p.value.default('*'),
  tgt_type: p.text.default('glob'),
  timeout: p.number.optional(),
  gather_job_timeout: p.notNeeded,
};

async function ping({ control, config, user }: RunnerContext, { tgt, tgt_type, timeout }: Args<typeof pingParams>) {
  const { jid } = await control('job.submit', {
    spec: encodeSpec({ fun: 'test.ping', arg: [], tgt, tgtType: tgt_type, user, metadata: null }),
    idempotencyKey: randomUUID(),
    ttlMs: Math.round(Math.max(0, timeout ?? setting(config.opts, 'timeout')) * 1000),
    waitForGone: timeout !== undefined,
  });
  const answered = new Map<string, boolean>();
  if (jid) for await (const { minion, didReturn } of followJob(control, jid)) answered.set(minion, didReturn);
  const those = (wanted: boolean) => [...answered.keys()].filter((minion) => answered.get(minion) === wanted).sort();
  return { up: those(true), down: those(false) };
}

const status = defineRunner({
  name: 'manage.status',
  doc: 'Ping minions, and list those that answer and those that do not.',
  example: "manage.status tgt='web*' timeout=5",
  params: { output: p.notNeeded, ...pingParams },
  run: async (context, args) => dict(await ping(context, args)),
});

const up = defineRunner({
  name: 'manage.up',
  doc: 'List the minions that answer a ping.',
  example: 'manage.up',
  params: pingParams,
  run: async (context, args) => (await ping(context, args)).up,
});

const down = defineRunner({
  name: 'manage.down',
  doc: 'List the minions that do not answer a ping. With removekeys=True, also delete their keys.',
  example: 'manage.down',
  params: { removekeys: p.bool.default(false), ...pingParams },
  async run(context, args) {
    const silent = new Set((await ping(context, args)).down);
    if (args.removekeys) {
      const { keys } = await context.control('keys.list', null);
      // A syndic may share its key with a minion, and would take every minion behind it along.
      const syndics = new Set((await listSyndics(context.store.db)).map(({ id }) => id));
      const unused = keys.filter(({ id }) => silent.has(id) && !syndics.has(id));
      await context.control('keys.change', { action: 'delete', keys: unused });
    }
    return [...silent];
  },
});

function presence(names: [string, ...string[]], doc: string, isConnected: boolean) {
  const [name, ...aliases] = names.map((each) => `manage.${each}`) as [string, ...string[]];
  return defineRunner({
    name,
    aliases,
    doc,
    example: `${name} show_ip=True`,
    params: { subset: p.textList.optional(), show_ip: p.bool.default(false) },
    async run({ store, isLive }, { subset, show_ip }) {
      const isServed = await isLive();
      const wanted = subset?.flatMap((item) => item.split(','));
      const rows = (await listMinions(store.db)).filter(
        ({ id, left_at }) => (isServed && left_at === null) === isConnected && (!wanted || wanted.includes(id)),
      );
      return show_ip ? new Dict(rows.map(({ id, address }) => [id, address])) : rows.map(({ id }) => id);
    },
  });
}

const versions = defineRunner({
  name: 'manage.versions',
  doc: "Compare each minion's release of Brine, as of its last connection, with the master's.",
  example: 'manage.versions',
  params: {},
  async run({ store, isLive }) {
    const [groups, isServed] = [new Map<string, Dict>(), await isLive()];
    for (const { id, version, left_at } of await listMinions(store.db)) {
      const order = version?.localeCompare(BRINE_VERSION, 'en', { numeric: true }) ?? 0;
      const standing = order < 0 ? 'Minion requires update' : order > 0 ? 'Minion newer than master' : 'Up to date';
      const isOffline = !isServed || left_at !== null;
      const label = isOffline ? 'Minion offline' : standing;
      groups.set(label, (groups.get(label) ?? new Dict()).set(id, isOffline ? false : version));
    }
    return new Dict([...groups, ['Master', BRINE_VERSION]]);
  },
});

const syndics = defineRunner({
  name: 'manage.syndics',
  doc: 'Show the syndics below this master, with any ids that are in dispute, and its own link to an upper master.',
  example: 'manage.syndics',
  params: {},
  async run(context) {
    const overview = await hierarchyOverview(context, await context.isLive());
    return dict({ syndics: overview.syndics ?? new Dict(), upper_master: overview.upper_master ?? null });
  },
});

export const manageRunners = [
  syndics,
  status,
  up,
  down,
  versions,
  why,
  presence(
    ['present', 'list_state', 'alived', 'allowed', 'joined', 'not_reaped'],
    'List the connected minions, without a ping.',
    true,
  ),
  presence(
    ['not_present', 'list_not_state', 'not_alived', 'not_allowed', 'not_joined', 'reaped'],
    'List the accepted minions that are not connected, without a ping.',
    false,
  ),
];
