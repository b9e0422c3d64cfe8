import { appendFileSync, existsSync, readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startFleet } from '../helpers/fleet.ts';
import { isRunning, signal, until } from '../helpers/processes.ts';

const WAIT = 'until test -e @/go; do sleep .1; done';
const mark = (name, more = '') => `${name}:\n  cmd.run:\n    - name: echo ${name} >>@/marks${more}\n`;
const stuck = (name) => mark(name, `; ${WAIT}`);

/** Starts `state.apply run`, and returns once the mark `at` is there. */
async function begin(t, sls, { at = 'stuck', files = {}, ...options } = {}) {
  const parts = await startFleet(t, { files: { 'salt/run.sls': sls, ...files }, ...options });
  const { fleet, master, minion } = parts;
  const jid = await master.submit('web1', 'state.apply', 'run');
  await until(() => fleet.lines('marks').includes(at));
  const finish = async (status) => {
    fleet.write({ go: '' });
    await master.reaches(jid, 'web1', status);
    const { web1 } = await master.runner('jobs.lookup_jid', jid);
    return Object.fromEntries(Object.values(web1).map((result) => [result.__id__, result]));
  };
  const workerPid = async () => (await master.call('web1', 'saltutil.find_job', jid)).web1.pid;
  return { ...parts, jid, finish, workerPid, runLog: join(minion.data, 'journal', `${jid}.run`) };
}

const outcomes = (results) =>
  Object.entries(results).map(([id, { result, failure }]) => `${id} ${failure?.code ?? result}`);

describe.concurrent('a run that resumes', () => {
  test('does not repeat an unguarded command, and lets requisites take it from there', async (t) => {
    const sls = [
      mark('first'),
      stuck('stuck'),
      mark('needs', '\n    - require: [stuck]'),
      mark('rescue', '\n    - onfail: [stuck]'),
      mark('last'),
    ];
    const { fleet, minion, finish } = await begin(t, sls.join(''));
    await minion.killAll();
    minion.start();
    const results = await finish('interrupted');
    expect(outcomes(results)).toEqual([
      'first true',
      'stuck interrupted',
      'needs requisite.failed',
      'rescue true',
      'last true',
    ]);
    expect(Object.values(results).map((result) => result.__run_num__)).toEqual([0, 1, 2, 3, 4]);
    expect(fleet.lines('marks')).toEqual(['first', 'stuck', 'rescue', 'last']);
  });

  test('keeps its plan, pillar, files and accumulators, and gives its waiting caller one whole result', async (t) => {
    const sls = `
gathered:
  file.accumulated: [filename: '@/out', text: early, require_in: [file: '@/out']]
copy:
  file.managed: [name: '@/copy', source: 'salt://text']
${mark('stuck', `; ${WAIT}\n    - creates: '@/go'`)}
'@/out':
  file.managed: [source: 'salt://text', template: jinja, context: {keys: {z: 1, a: 2}}]`;
    const files = {
      'salt/run.sls': sls,
      'salt/text': '{{ pillar.word }} {{ accumulator.gathered[0] }} {{ keys | yaml }}',
      'pillar/top.sls': "base: {'*': [data]}",
      'pillar/data.sls': 'word: old',
    };
    const { fleet, master, minion } = await startFleet(t, { files });
    const waiting = master.call('web1', 'state.apply', 'run');
    await until(() => fleet.lines('marks').length > 0);
    await minion.killAll();
    fleet.write({ 'salt/run.sls': '{{ broken', 'salt/text': 'new', 'pillar/data.sls': 'word: new', go: '' });
    minion.start();
    expect(Object.values((await waiting).web1).map(({ result }) => result)).toEqual([true, true, true, true]);
    expect(fleet.lines('out')).toEqual(['old early {z: 1, a: 2}']);
  });

  test('tells watchers of a change that was made and not yet recorded', async (t) => {
    const sls = [
      mark('stuck', `; touch @/made; ${WAIT}\n    - creates: '@/made'`),
      mark('changed', '\n    - onchanges: [stuck]'),
      mark('watching', '\n    - watch: [stuck]').replace('cmd.run', 'cmd.wait'),
      mark('listening', '\n    - listen: [cmd: stuck]').replace('cmd.run', 'cmd.wait'),
    ];
    const { fleet, minion, finish } = await begin(t, sls.join(''));
    await until(() => existsSync(fleet.path('made')));
    await minion.killAll();
    minion.start();
    await finish('succeeded');
    expect(fleet.lines('marks')).toEqual(['stuck', 'changed', 'watching', 'listening']);
  });

  test('repeats no reaction', async (t) => {
    const listener = (text) => `${text}    - listen: [cmd: first]\n`.replace('cmd.run', 'cmd.wait');
    const sls = [mark('first'), ...[mark('early'), stuck('stuck'), mark('late')].map(listener)];
    const { fleet, minion, finish } = await begin(t, sls.join(''));
    await minion.killAll();
    minion.start();
    expect(outcomes(await finish('interrupted')).slice(4)).toEqual([
      'listener_early true',
      'listener_stuck interrupted',
      'listener_late true',
    ]);
    expect(fleet.lines('marks')).toEqual(['first', 'early', 'stuck', 'late']);
  });

  test("ends the interrupted state's processes, and spares a server that a finished state started", async (t) => {
    const sls = [
      mark('server', '; sleep 300 >/dev/null 2>&1 & echo $! >@/server'),
      mark('parallel', `; echo $$ >@/beside; ${WAIT}\n    - parallel: True`),
      mark('between'),
      `stuck:\n  cmd.run:\n    - name: echo $$ >@/shell; echo stuck >>@/marks; ${WAIT}\n`,
      mark('last'),
    ];
    const { fleet, finish, workerPid } = await begin(t, sls.join(''));
    signal(await workerPid(), 'SIGKILL');
    await until(() => fleet.lines('marks').includes('last'));
    expect(['server', 'beside', 'shell'].map((name) => isRunning(fleet.lines(name)[0]))).toEqual([true, false, false]);
    expect(outcomes(await finish('interrupted'))).toEqual([
      'server true',
      'parallel interrupted',
      'between true',
      'stuck interrupted',
      'last true',
    ]);
  });

  test('goes before a state run that was queued while the minion was down', async (t) => {
    const files = { 'salt/other.sls': mark('other') };
    const { fleet, master, minion, finish } = await begin(t, stuck('stuck') + mark('last'), { files });
    await minion.killAll();
    const other = await master.submit('web1', 'state.apply', 'other', 'queue=True');
    minion.start();
    await finish('interrupted');
    await master.reaches(other, 'web1', 'succeeded');
    expect(fleet.lines('marks')).toEqual(['stuck', 'last', 'other']);
  });

  test.for([
    ['its checkpoints are damaged', (file) => appendFileSync(file, 'torn')],
    ['more than resume_max_seconds', (file) => utimesSync(file, new Date(), new Date(Date.now() - 7_200_000))],
  ])('only reports what it had done when: %s', async ([reason, spoil], t) => {
    const { fleet, minion, finish, runLog } = await begin(t, mark('first') + stuck('stuck') + mark('last'));
    await minion.killAll();
    spoil(runLog);
    minion.start();
    const results = await finish('interrupted');
    expect(outcomes(results)).toEqual(['first true', 'stuck interrupted', 'last interrupted']);
    expect(results.last.comment).toContain(reason);
    expect(fleet.lines('marks')).toEqual(['first', 'stuck']);
  });

  test('gives up on a state that kills it every time', async (t) => {
    const sls = mark('stuck', "; kill -9 $PPID\n    - unless: 'false'");
    const { fleet, finish } = await begin(t, sls, { minion: { resume_max_count: 2 } });
    expect((await finish('interrupted')).stuck.comment).toContain('resume_max_count');
    expect(fleet.lines('marks')).toHaveLength(3);
  });

  test('is not what a job that was killed on request does', async (t) => {
    const { fleet, master, jid } = await begin(t, stuck('stuck') + mark('last'));
    await master.call('web1', 'saltutil.kill_job', jid);
    await master.reaches(jid, 'web1', 'cancelled');
    expect(fleet.lines('marks')).toEqual(['stuck']);
  });

  test('writes no checkpoint, and so no pillar, until it changes something', async (t) => {
    const { runLog } = await begin(t, `idle:\n  cmd.run:\n    - unless: echo stuck >>@/marks; ${WAIT}\n`);
    expect(readFileSync(runLog)).toHaveLength(0);
  });
});
