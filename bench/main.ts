import { cpus, loadavg } from 'node:os';
import { backlog } from './backlog.ts';
import { failover } from './failover.ts';
import { fleet } from './fleet.ts';
import { largeFile, largeResults } from './large.ts';
import { soak } from './soak.ts';
import { states } from './states.ts';
import { syndic } from './syndic.ts';

const usual = { fleet, failover, backlog, results: largeResults, file: largeFile, states, syndic };
const all = { ...usual, soak };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(usual);
const unknown = names.find((name) => !Object.hasOwn(all, name));
if (unknown) {
  console.error(`There is no benchmark '${unknown}'. There are: ${Object.keys(all).join(', ')}`);
  process.exit(64);
}

const endings = [];
const failures = [];
const finish = async () => {
  while (endings.length > 0) await endings.pop()();
};
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => finish().then(() => process.exit(130)));
/** What the test helpers expect of a test. */
const run = {
  onTestFinished: (ending) => endings.push(ending),
  onTestFailed: (report) => failures.push(report),
  skip(why) {
    throw new Error(why);
  },
};

console.log(`Node ${process.versions.node} on ${cpus().length} cores of ${cpus()[0].model}`);
for (const name of names) {
  console.log(`\n${name} (load ${loadavg()[0].toFixed(1)})`);
  try {
    await all[name](run);
  } catch (error) {
    for (const report of failures) report();
    console.error(error);
    process.exitCode = 1;
  }
  failures.length = 0;
  await finish();
}
process.exit();
