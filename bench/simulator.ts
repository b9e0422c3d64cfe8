// Many minions in one process. Each has its own key and the real link; its jobs are answered from memory.
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadConfig } from '../src/config/load.ts';
import { Dict, dict } from '../src/lang/values.ts';
import { encodeValue } from '../src/link/codec.ts';
import { generateIdentity } from '../src/link/identity.ts';
import { decodeSpec } from '../src/link/job.ts';
import { MasterLink } from '../src/minion/master-link.ts';
import { Outbox } from '../src/minion/outbox.ts';
import { collectCoreGrains } from '../src/modules/grains/core/index.ts';
import { Logger } from '../src/system/log.ts';

const { folder, prefix, first, count } = JSON.parse(process.argv[2]);
const config = loadConfig('minion', folder);
mkdirSync(`${config.folders.data}/pki`, { recursive: true });
const log = new Logger([{ level: 'warning', write: (line) => process.stderr.write(line) }]);
const hostGrains = collectCoreGrains({ id: prefix, opts: config.opts });

const stateResult = (index) => [
  `file_|-/etc/app/${index}.conf_|-/etc/app/${index}.conf_|-managed`,
  dict({
    name: `/etc/app/${index}.conf`,
    result: true,
    changes: dict({ diff: `--- \n+++ \n@@ -1 +1 @@\n-listen 80\n+listen ${index}\n` }),
    comment: `File /etc/app/${index}.conf updated`,
    __id__: `/etc/app/${index}.conf`,
    __sls__: 'app',
    __run_num__: index,
    start_time: '12:00:00.000000',
    duration: 1.5,
  }),
];
const RESULTS = {
  'test.ping': encodeValue(true),
  'state.apply': encodeValue(new Dict(Array.from({ length: 500 }, (_, index) => stateResult(index)))),
};

const links = [];
const joined = new Set();
let drops = 0;

async function startMinion(index) {
  const id = `${prefix}${index}`;
  const grains = encodeValue(new Dict(hostGrains).set('id', id).set('rack', index % 100));
  const held = new Set();
  const link = new MasterLink({
    config,
    log,
    id,
    identity: await generateIdentity(),
    role: 'minion',
    journal: randomUUID(),
    handlers: {
      async 'job.start'({ jid, spec }) {
        if (held.has(jid)) return;
        held.add(jid);
        const answer = { status: 'succeeded', retcode: 0, value: RESULTS[decodeSpec(spec).fun] };
        await outbox.deliver({ jid, spec }, { bytes: answer.value.length, load: () => answer });
        held.delete(jid);
      },
    },
    async onAccepted(peer, masterHasData) {
      if (!masterHasData) await peer.request('minion.sync', { grains });
      await peer.request('jobs.reconcile', { held: [...held] });
      if (joined.has(link)) drops++;
      joined.add(link);
    },
  });
  const outbox = new Outbox(link.requester(Infinity), log);
  links.push(link);
  void link.run();
}

process.on('message', ({ redial = 0 }) => {
  for (let done = 0; done < redial; done++) links[Math.floor(Math.random() * links.length)].redial('the benchmark');
  process.send({ connected: links.filter((link) => joined.has(link) && !link.trouble).length, drops });
});
process.send('ready');
process.on('disconnect', () => process.exit());

/** Hosts have a processor each. Here too many handshakes at once would time out for want of one. */
const JOINING_AT_ONCE = 50;
for (let index = 0; index < count; index++) {
  while (links.length - joined.size >= JOINING_AT_ONCE) await sleep(10);
  await startMinion(first + index);
}
