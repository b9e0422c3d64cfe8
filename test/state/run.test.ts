import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { parseSlot } from '../../src/state/run/slots.ts';
import { scratch, testContext, toValue } from '../helpers/context.ts';
import { applySls, call } from './helpers.ts';

it('gives each failure a cause, and the job the first of them', async () => {
  const { results, failures } = await applySls(`
    exits: {cmd.run: [name: exit 3]}
    follows: {test.nop: [require: [exits]]}
    lost: {test.nop: [require: [{test: folows}]]}
    unknown: test.nopp
    checked: {test.nop: [check_cmd: ['false']]}
    incomplete: test.show_notification`);
  expect(Object.values(results).map((each) => each.failure.code)).toEqual([
    'cmd.exit_status',
    'requisite.failed',
    'requisite.not_found',
    'function.not_found',
    'state.check_failed',
    'argument.invalid',
  ]);
  expect(results.lost.comment).toMatch(/^s.sls:4: .* Did you mean 'follows'\?$/);
  expect(failures).toMatchObject([{ retcode: 2, code: 'cmd.exit_status' }]);
});

it('runs nothing when pillar has errors', async () => {
  const mark = join(scratch(), 'ran');
  const { context, failures, returned } = await applySls(`touch ${mark}: cmd.run`, { pillar: { _errors: ['broken'] } });
  expect(returned).toContain('broken');
  expect(await call(context, 'state.single', ['cmd.run', `touch ${mark}`])).toContain('broken');
  expect(await call(context, 'state.apply', ['s'], { force: true })).toContain('broken');
  expect(failures.map(({ retcode }) => retcode)).toEqual([5, 5, 5]);
  expect(existsSync(mark)).toBe(false);
});

it('stops when reloaded pillar has errors', async () => {
  const pillars = [{}, { _errors: ['broken'] }];
  const host = { refreshPillar: async () => {}, compilePillar: async () => toValue(pillars.shift()) };
  const { results } = await applySls('a: {test.nop: [reload_pillar: True]}\nb: test.nop', { host });
  expect(Object.keys(results)).toEqual(['a']);
  expect(results.a.failure.code).toBe('pillar.failed');
});

it('fails a state whose condition rendered as nothing', async () => {
  const { results } = await applySls("a: {test.nop: [unless: '']}");
  expect(results.a).toMatchObject({ result: false, comment: expect.stringMatching(/^s.sls:1: .* must be a command/) });
});

it('honours boolean conditions, a test of one state, and a failed prereq', async () => {
  const { results } = await applySls(`
    a: {test.succeed_with_changes: [onlyif: False]}
    b: {test.succeed_with_changes: [unless: True]}
    c: {test.succeed_with_changes: [test: True]}
    d: {test.fail_without_changes: [prereq: [e]]}
    e: test.succeed_with_changes`);
  expect(Object.values(results).map(({ result, changes }) => [result, 'testing' in changes])).toEqual([
    [true, false],
    [true, false],
    [null, true],
    [false, false],
    [false, false],
  ]);
});

it('reports progress before each state, and sends events after', async () => {
  const told = [];
  const files = { 'salt/s.sls': 'a: {test.nop: [fire_event: done/a]}\nb: test.nop' };
  const { context } = testContext({ files, host: { sendEvent: async (tag) => told.push(tag) } });
  context.job.progress = ({ step, done, total }) => told.push(`${step} ${done}/${total}`);
  await call(context, 'state.apply', ['s'], { state_events: true });
  const { jid } = context.job;
  expect(told).toEqual(['a 0/2', `salt/state_result/${jid}/web1/done/a`, 'b 1/2', `salt/job/${jid}/prog/web1/1`]);
});

it('waits for parallel states even after failhard', async () => {
  const { results } = await applySls(
    'slow: {cmd.run: [name: sleep 0.2, parallel: True]}\nstop: {test.fail_without_changes: [failhard: True]}\nnever: test.nop',
  );
  expect(Object.values(results).map(({ result }) => result)).toEqual([true, false]);
});

it('pauses before a state until it is resumed, and ends on request', async () => {
  const { context, failures } = testContext({ files: { 'salt/s.sls': 'a: test.nop\nb: test.nop\nc: test.nop' } });
  const { jid } = context.job;
  const steps = [];
  context.job.progress = ({ step }) => steps.push(step);
  await call(context, 'state.pause', [jid, 'b']);
  const run = call(context, 'state.apply', ['s']);
  await vi.waitFor(() => expect(steps).toEqual(['a', 'b']), 10_000);
  await call(context, 'state.soft_kill', [jid, 'c']);
  expect(await call(context, 'state.get_pauses')).toEqual({ [jid]: { b: {}, c: { kill: true } } });
  await call(context, 'state.resume', [jid, 'b']);
  expect(Object.values(await run).map(({ __id__ }) => __id__)).toEqual(['a', 'b']);
  expect(failures).toMatchObject([{ code: 'job.cancelled' }]);
});

it('keeps a request until it has been run', async () => {
  const { context } = testContext({ files: { 'salt/s.sls': 'a: test.succeed_with_changes' } });
  expect(Object.values(await call(context, 'state.request', ['s']))).toMatchObject([{ result: null }]);
  expect(await call(context, 'state.check_request')).toMatchObject({ default: { mods: 's' } });
  expect(Object.values(await call(context, 'state.run_request'))).toMatchObject([{ result: true }]);
  await expect(call(context, 'state.run_request')).rejects.toThrow("no state request 'default'");
});

it('follows a chain of 20,000 requisites', async () => {
  const count = 20_000;
  const text = Array.from(
    { length: count },
    (_, n) => `s${n}: {test.nop: [require: [${n + 1 < count ? `s${n + 1}` : ''}]]}`,
  ).join('\n');
  const { results } = await applySls(`#!yaml\n${text}`);
  expect([results.s0.__run_num__, results[`s${count - 1}`].__run_num__]).toEqual([count - 1, 0]);
});

it('runs every state once, after its requisites, and never past a failed one', async () => {
  const kinds = ['require', 'watch', 'onchanges', 'onfail', 'require_any', 'onfail_all'];
  const state = fc.record({
    fun: fc.constantFrom('nop', 'succeed_with_changes', 'fail_without_changes', 'fail_with_changes'),
    order: fc.nat(20),
    parallel: fc.boolean(),
    links: fc.uniqueArray(fc.tuple(fc.constantFrom(...kinds), fc.nat()), { selector: ([kind]) => kind, maxLength: 3 }),
  });
  const { context } = testContext();
  const property = fc.asyncProperty(fc.array(state, { minLength: 1, maxLength: 12 }), async (states) => {
    const linksOf = (n) => (n === 0 ? [] : states[n].links.map(([kind, pick]) => [kind, `s${pick % n}`]));
    const high = states.map(({ fun, order, parallel }, n) => [
      `s${n}`,
      { test: [fun, { order }, { parallel }, ...linksOf(n).map(([kind, id]) => ({ [kind]: [id] }))] },
    ]);
    const all = Object.values(await call(context, 'state.high', [Object.fromEntries(high)]));
    const results = Object.fromEntries(all.map((each) => [each.__id__, each]));
    expect(all.map((each) => each.__run_num__)).toEqual([...states.keys()]);
    for (const n of states.keys()) {
      const own = results[`s${n}`];
      expect(linksOf(n).filter(([, id]) => results[id].__run_num__ > own.__run_num__)).toEqual([]);
      const isBlocked = linksOf(n).some(([kind, id]) => !kind.startsWith('onfail') && results[id].result === false);
      expect(own.failure?.code === 'requisite.failed').toBe(isBlocked);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

it('parses slots', () => {
  expect(parseSlot(`__slot__:salt:a.b(one two, "x, (y)", k='it\\'s', l=[1, 2]).p.q ~ /z`)).toEqual({
    fun: 'a.b',
    args: ['one two', 'x, (y)'],
    kwargs: toValue({ k: "it's", l: '[1, 2]' }),
    path: 'p.q',
    suffix: '/z',
  });
  expect(['__slot__:other:a.b()', '__slot__:salt:a.b(', '__slot__:salt:a.b() x'].map(parseSlot)).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});
