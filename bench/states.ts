// How a state run grows with its tree, on one real minion.
import assert from 'node:assert/strict';
import { Fleet } from '../test/helpers/fleet.ts';
import { median, report, timed } from './measure.ts';
import { startMaster } from './rig.ts';

const upTo = (count) => Array.from({ length: count }, (_, index) => index);

/** As in the speed drill, a role is 5 directories, 44 templated files and a guarded command. */
function role(name) {
  const base = `@/out/${name}`;
  const sls = [
    ...upTo(5).map((index) => `${base}/${index}:\n  file.directory: [makedirs: True]`),
    ...upTo(44).map(
      (index) => `${base}/${index % 5}/${index}:
  file.managed:
    - source: salt://${name}/${index}.jinja
    - template: jinja
    - context: {port: ${8000 + index}}
    - require: [file: ${base}/${index % 5}]`,
    ),
    `${name}-ready:\n  cmd.run: [name: touch ${base}/ready, unless: test -e ${base}/ready]\n`,
  ];
  const template = (index) => `# ${name} ${index} on {{ grains['id'] }}\nlisten {{ port }}\n`;
  return [
    [`salt/${name}/init.sls`, sls.join('\n')],
    ...upTo(44).map((index) => [`salt/${name}/${index}.jinja`, template(index)]),
  ];
}

/** The last state runs in the worker's place in the tree of processes, and reads how large it has been. */
const PEAK = "peak:\n  cmd.run: [name: 'grep VmHWM /proc/$PPID/status', order: last]\n";

export async function states(run) {
  for (const count of [500, 5000]) {
    const roles = upTo(count / 50).map((index) => `role${index}`);
    const top = `include: [${roles}]\n${PEAK}`;
    const fleet = new Fleet(run, { 'salt/tree.sls': top, ...Object.fromEntries(roles.flatMap(role)) });
    const master = await startMaster(fleet);
    await master.hasPresent(fleet.minion('web1', master.address).start().name);
    let peak = 0;
    const apply = async (changing) => {
      const results = Object.values((await master.client.cmd('web1', 'state.apply', { arg: ['tree'] })).web1.value);
      assert.equal(results.filter(({ result }) => result === true).length, count + 1);
      assert.equal(results.filter(({ changes }) => Object.keys(changes).length > 0).length, changing + 1);
      const { stdout } = results.find(({ __id__ }) => __id__ === 'peak').changes;
      peak = Math.max(peak, parseInt(stdout.slice(6)) * 0.001024);
    };
    report(`${count} states: first apply`, await timed(() => apply(count)), 'ms');
    const again = [];
    for (const _ of upTo(5)) again.push(await timed(() => apply(0)));
    report(`${count} states: nothing to change`, median(again), 'ms');
    report(`${count} states: memory of the worker, at its highest`, peak, 'MB');
  }
}
