// Sees and stops the jobs that are running on this minion.
import { constants } from 'node:os';
import type { Context } from '../../contract/context.ts';
import { defineFunction } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict } from '../../lang/values.ts';

const signal = new Param('a signal, by number or name', (value) => {
  const name = `SIG${str(value).toUpperCase().replace(/^SIG/, '')}`;
  return Object.entries(constants.signals).find(([each, number]) => each === name || number === value)?.[0] as
    NodeJS.Signals | undefined;
});

async function signalOne({ host }: Context, jid: string, name: NodeJS.Signals): Promise<string> {
  const pid = (await host.runningJobs()).find((job) => job.get('jid') === jid)?.get('pid');
  const wasSent = pid !== undefined && (await host.signalJob(jid, name));
  return wasSent ? `Signal ${constants.signals[name]} sent to job ${jid} at pid ${str(pid)}` : '';
}

function stoppers(verb: 'kill' | 'term', name: NodeJS.Signals) {
  const one = defineFunction({
    name: `saltutil.${verb}_job`,
    doc: `End a job and every process that it started, with ${name}.`,
    example: `saltutil.${verb}_job 20260316190000123456`,
    params: { jid: p.text },
    run: (context, { jid }) => signalOne(context, jid, name),
  });
  const all = defineFunction({
    name: `saltutil.${verb}_all_jobs`,
    doc: `End every other job on this minion, with ${name}.`,
    example: `saltutil.${verb}_all_jobs`,
    params: {},
    async run(context) {
      const reports = [];
      for (const job of await context.host.runningJobs())
        reports.push(await signalOne(context, str(job.get('jid') ?? ''), name));
      return reports;
    },
  });
  return [one, all];
}

export const jobFunctions = [
  ...stoppers('kill', 'SIGKILL'),
  ...stoppers('term', 'SIGTERM'),
  defineFunction({
    name: 'saltutil.signal_job',
    doc: 'Send a signal to a job and every process that it started.',
    example: 'saltutil.signal_job 20260316190000123456 15',
    params: { jid: p.text, sig: signal },
    run: (context, { jid, sig }) => signalOne(context, jid, sig),
  }),
  defineFunction({
    name: 'saltutil.running',
    doc: 'List the other jobs that are running on this minion.',
    example: 'saltutil.running',
    params: {},
    readOnly: true,
    run: ({ host }) => host.runningJobs(),
  }),
  defineFunction({
    name: 'saltutil.is_running',
    doc: 'List the running jobs whose function matches a glob.',
    example: "saltutil.is_running 'state.*'",
    params: { fun: p.text },
    readOnly: true,
    run: async ({ host }, { fun }) =>
      (await host.runningJobs()).filter((job) => asList(job.get('fun')).some((name) => fnmatch(str(name), fun))),
  }),
  defineFunction({
    name: 'saltutil.find_job',
    doc: 'Show a running job, or an empty dict.',
    example: 'saltutil.find_job 20260316190000123456',
    params: { jid: p.text },
    readOnly: true,
    run: async ({ host }, { jid }) => (await host.runningJobs()).find((job) => job.get('jid') === jid) ?? new Dict(),
  }),
];
