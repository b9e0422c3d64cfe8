// The `jobs` runner: what ran, where, and what came of it.
import { p, Param } from '../../contract/params.ts';
import { loadJson } from '../../lang/json.ts';
import { str } from '../../lang/repr.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict, dict, float, type Value } from '../../lang/values.ts';
import { decodeSpec, isReturn, type JobSpec } from '../../link/job.ts';
import { activeJids, assignmentsOf, jobSpec } from '../../store/jobs.ts';
import type { Db } from '../../store/schema.ts';
import { BrineError } from '../../system/failure.ts';
import { formatTime } from '../../system/time.ts';
import { defineRunner } from './declare.ts';
import { findJobs, jobRecord, jobReturns, jobSummary } from './job-records.ts';

const jid = p.text;
const { unsupported: ext_source, notNeeded: display_progress } = p;
const patterns = new Param('text or a list of texts', (value) =>
  p.textList.read(value)?.flatMap((item) => item.split(',').map((each) => each.trim())),
).optional();

async function specOf(db: Db, id: string): Promise<JobSpec | undefined> {
  const bytes = await jobSpec(db, id);
  return bytes && decodeSpec(bytes);
}

const fromJson = (text: string | null) => (text === null ? undefined : loadJson(plainSource(text, 'the store')));
const time = (ms: Value | undefined) => (typeof ms === 'number' ? formatTime(ms) : undefined);

const status = defineRunner({
  name: 'jobs.status',
  doc: 'Show where a job stands on each minion that it targets.',
  example: 'jobs.status 20260316190000123456',
  params: { jid },
  async run({ store }, args) {
    const rows = await assignmentsOf(store.db, args.jid);
    if (rows.length === 0) throw new BrineError('argument.invalid', `there is no job ${args.jid}`);
    const entries = rows.map((row): [string, Dict] => {
      const progress = row.status === 'succeeded' || row.status === 'failed' ? undefined : fromJson(row.progress);
      if (progress instanceof Dict) {
        const seconds = Math.round(((row.finished_at ?? store.now()) - Number(progress.get('since'))) / 100) / 10;
        for (const name of ['since', 'at']) progress.set(name, time(progress.get(name)) ?? null);
        progress.set('seconds', float(seconds));
      }
      const isAway = row.left_at !== null && !(row.finished_at !== null && isReturn(row.status, row.started_at));
      const fields = {
        status: row.status,
        retcode: row.retcode ?? undefined,
        failure: fromJson(row.failure),
        progress,
        start_by: time(row.start_by),
        sent_at: time(row.sent_at),
        started_at: time(row.started_at),
        finished_at: time(row.finished_at),
        cancel_requested_at: time(row.cancel_at),
        away: isAway ? dict({ last_seen: time(row.last_seen) ?? null, reason: row.left_reason }) : undefined,
      };
      return [row.minion, dict(fields)];
    });
    return new Dict(entries);
  },
});

const lookupJid = defineRunner({
  name: 'jobs.lookup_jid',
  doc: 'Show the results of a job. With missing=True, also name the minions that gave none.',
  example: 'jobs.lookup_jid 20260316190000123456',
  params: { jid, ext_source, returned: p.bool.default(true), missing: p.bool.default(false), display_progress },
  async run({ store, presentation }, args) {
    const returns = await jobReturns(store.db, args.jid);
    const results = new Dict();
    for (const [minion, entry] of args.returned ? returns : []) {
      results.set(minion, entry.get('return') ?? null);
      if (entry.has('out')) presentation.outputter = str(entry.get('out') ?? '');
    }
    for (const row of args.missing ? await assignmentsOf(store.db, args.jid) : []) {
      if (!returns.has(row.minion))
        results.set(row.minion, `Minion did not return. The job's status there is ${row.status}.`);
    }
    return results;
  },
});

async function recordOrAbsence(db: Db, id: string): Promise<Dict> {
  const spec = await specOf(db, id);
  return spec ? jobRecord(db, id, spec) : dict({ Error: `There is no job ${id}`, Result: new Dict() });
}

const listJob = defineRunner({
  name: 'jobs.list_job',
  doc: 'Show a job with its results.',
  example: 'jobs.list_job 20260316190000123456',
  params: { jid, ext_source, display_progress },
  run: async ({ store }, args) => new Dict([['jid', args.jid], ...(await recordOrAbsence(store.db, args.jid))]),
});

const printJob = defineRunner({
  name: 'jobs.print_job',
  doc: 'Show a job with its results, under its id.',
  example: 'jobs.print_job 20260316190000123456',
  params: { jid, ext_source },
  run: async ({ store }, args) => new Dict([[args.jid, await recordOrAbsence(store.db, args.jid)]]),
});

const exitSuccess = defineRunner({
  name: 'jobs.exit_success',
  doc: 'Show for each targeted minion whether the job succeeded.',
  example: 'jobs.exit_success 20260316190000123456',
  params: { jid, ext_source },
  run: async ({ store }, args) =>
    new Dict((await assignmentsOf(store.db, args.jid)).map((row) => [row.minion, row.status === 'succeeded'])),
});

const listJobs = defineRunner({
  name: 'jobs.list_jobs',
  doc: 'List the jobs that are kept. Functions and targets are globs, and times are in UTC.',
  example: "jobs.list_jobs search_function='state.*' start_time='2026-03-16 19:00'",
  params: {
    ext_source,
    outputter: p.text.optional(),
    search_metadata: p.dict.optional(),
    search_function: patterns,
    search_target: patterns,
    start_time: p.text.optional(),
    end_time: p.text.optional(),
    display_progress,
  },
  async run({ store, presentation }, args) {
    presentation.outputter = args.outputter;
    const filter = { functions: args.search_function, targets: args.search_target, metadata: args.search_metadata };
    const found: [string, Dict][] = [];
    for await (const [id, spec] of findJobs(store.db, { ...filter, from: args.start_time, until: args.end_time })) {
      found.push([id, jobSummary(id, spec)]);
    }
    return new Dict(found.reverse());
  },
});

const listJobsFilter = defineRunner({
  name: 'jobs.list_jobs_filter',
  doc: 'List the most recent jobs, oldest first.',
  example: 'jobs.list_jobs_filter 50',
  params: {
    count: p.int,
    filter_find_job: p.bool.default(true),
    ext_source,
    outputter: p.text.optional(),
    display_progress,
  },
  async run({ store, presentation }, { count, filter_find_job, outputter }) {
    presentation.outputter = outputter;
    const found: Dict[] = [];
    for await (const [id, spec] of findJobs(store.db, {})) {
      if (found.length >= count) break;
      if (!filter_find_job || spec.fun !== 'saltutil.find_job') found.push(jobSummary(id, spec).set('JID', id));
    }
    return found.reverse();
  },
});

const lastRun = defineRunner({
  name: 'jobs.last_run',
  doc: 'Show the most recent job that matches, or False.',
  example: 'jobs.last_run function=state.apply target=web1',
  params: {
    ext_source,
    outputter: p.text.optional(),
    metadata: p.dict.optional(),
    function: patterns,
    target: patterns,
    display_progress,
  },
  async run({ store, presentation }, args) {
    presentation.outputter = args.outputter;
    for await (const [id, spec] of findJobs(store.db, {
      functions: args.function,
      targets: args.target,
      metadata: args.metadata,
    })) {
      return new Dict([[id, await jobRecord(store.db, id, spec)]]);
    }
    return false;
  },
});

const active = defineRunner({
  name: 'jobs.active',
  doc: 'Show the jobs that are running, from the store: no minion is asked.',
  example: 'jobs.active',
  params: { display_progress },
  async run({ store }) {
    const jobs = new Dict();
    for (const id of await activeJids(store.db)) {
      const [spec, rows] = [await specOf(store.db, id), await assignmentsOf(store.db, id)];
      const running = rows.filter((row) => row.status === 'running').map((row) => new Dict([[row.minion, row.pid]]));
      const returned = rows
        .filter((row) => row.finished_at !== null && isReturn(row.status, row.started_at))
        .map((row) => row.minion);
      if (spec) jobs.set(id, jobSummary(id, spec).set('Running', running).set('Returned', returned));
    }
    return jobs;
  },
});

export const jobsRunners = [
  active,
  exitSuccess,
  lastRun,
  listJob,
  listJobs,
  listJobsFilter,
  lookupJid,
  printJob,
  status,
];
