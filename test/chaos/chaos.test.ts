// CHAOS_JOBS and CHAOS_SEED set the length and the seed. `npm run test:long` runs it at full length.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bundleInto } from '../../scripts/bundle.js';
import { scratch } from '../helpers/context.ts';
import { violations } from './checker.ts';
import { Storm } from './storm.ts';

const [jobs, seed] = [Number(process.env.CHAOS_JOBS ?? 150), Number(process.env.CHAOS_SEED ?? 1)];

test(
  `${jobs} jobs keep every promise through a storm (seed ${seed})`,
  { timeout: 240_000 + jobs * 1500 },
  async (t) => {
    const storm = await Storm.gather(t, { minions: 20, seed });
    await storm.rage(jobs);
    const evidence = await storm.evidence();
    const statuses = {};
    for (const { status } of evidence.assignments) statuses[status] = (statuses[status] ?? 0) + 1;
    console.log({ jobs: storm.accepted.size, retriedSubmissions: storm.refusals, statuses, faults: storm.dealt });

    expect(violations(evidence)).toEqual([]);
    expect(storm.accepted.size).toBeGreaterThanOrEqual(jobs);
    // A cluster that ran nothing would break no promise either.
    expect(statuses.succeeded).toBeGreaterThan(evidence.assignments.length / 3);
    expect(storm.fleet.groups.flatMap(({ log }) => log.match(/.*(crashed|Handling .* failed).*/g) ?? [])).toEqual([]);
  },
);

/** The product has no such switch, so this builds a minion that does not look whether it has had a job before. */
async function buildWithoutDeduplication() {
  const outdir = scratch({});
  const forget = ({ path }) => {
    let contents = readFileSync(path, 'utf8');
    for (const [check, instead] of [
      ['if (held) return held.supervisor &&', 'if (false) return held.supervisor &&'],
      ['this.#done.has(jid) ?', 'false ?'],
      ['(supervisor && !job.own ? [job.jid] : [])', '[]'],
    ]) {
      expect(contents).toContain(check);
      contents = contents.replace(check, instead);
    }
    return { contents, loader: 'ts' };
  };
  const plugin = { name: 'forget', setup: ({ onLoad }) => onLoad({ filter: /minion\/jobs\.ts$/ }, forget) };
  await bundleInto(outdir, { plugins: [plugin], logLevel: 'error' });
  return outdir;
}

test('the checker fails when deduplication is switched off', { timeout: 300_000 }, async (t) => {
  const storm = await Storm.gather(t, { minions: 6, seed, minionDist: await buildWithoutDeduplication() });
  await storm.rage(40);
  expect(violations(await storm.evidence())).toContainEqual(expect.stringMatching(/^ran twice/));
});

test.each([
  ['running', 1, 'no true final status'],
  ['expired', 1, 'expired and ran'],
  ['succeeded', 0, 'succeeded and did not run'],
  ['interrupted', 2, 'ran twice'],
])('the checker objects to %s with %i marks', (status, count, objection) => {
  const assignments = [{ jid: '1', key: 'k', minion: 'n', status, marks: ['k'] }];
  const marks = new Map([['n', Array(count).fill('k')]]);
  expect(violations({ accepted: new Map([['1', 'k']]), assignments, marks })).toEqual([
    expect.stringContaining(objection),
  ]);
});
