// The real programs are in test/system/servers/docker-and-firewall.
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bindArguments } from '../../src/contract/bind.ts';
import { bytes, portBindings } from '../../src/modules/docker/forms.ts';
import { compareContainers, optionParams, specOf, withImage } from '../../src/modules/docker_container/options.ts';
import { states as containers } from '../../src/modules/docker_container/index.ts';
import { states as selinux } from '../../src/modules/selinux/index.ts';
import { testContext, toPlain, toValue } from '../helpers/context.ts';

const spec = (options) => specOf(bindArguments({ name: 'running', params: optionParams }, [], toValue(options)), false);

test('a range of ports is bound one to one', () => {
  const [port, address] = [fc.integer({ min: 1, max: 65_000 }), fc.constantFrom('', '10.0.0.1', '::1')];
  const property = fc.property(address, port, port, fc.nat(3), (HostIp, outer, inner, more) => {
    const prefix = HostIp && `${HostIp.includes(':') ? `[${HostIp}]` : HostIp}:`;
    const read = toPlain(portBindings.read(`${prefix}${outer}-${outer + more}:${inner}-${inner + more}/udp`));
    const entries = Array.from({ length: more + 1 }, (_, n) => [
      `${inner + n}/udp`,
      [{ HostIp, HostPort: `${outer + n}` }],
    ]);
    expect(read).toEqual(Object.fromEntries(entries));
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
});

test.each(['80-81:80', '70000', '80:', '81-80', '80/icmp', 'web:80'])('the port binding %s is refused', (given) => {
  expect(() => spec({ port_bindings: given })).toThrow("'port_bindings' must be a list of");
});

test.each([
  [{ skip_translate: true }, 'unsupported'],
  [{ skip_translate: 'port_bindings', publish: '80:80' }, 'unsupported'],
  [{ skip_translate: 'port_bindings', user: 'ann' }, 'docker.unreachable'],
])('a container with %j gets as far as %s', async (options, code) => {
  const running = containers.find(({ name }) => name === 'docker_container.running');
  const { context, root } = testContext();
  context.environment.DOCKER_HOST = `unix://${root}/no.sock`;
  const args = bindArguments(running, [], toValue({ name: 'web', image: 'box', ...options }));
  await expect(running.plan({ ...context, state: { isTest: false } }, args)).rejects.toMatchObject({ code });
});

test('sizes have binary units', () => {
  expect(['512m', '1.5G', 7, '2kb', -1, 'lots'].map(bytes.read)).toEqual([
    2 ** 29,
    1.5 * 2 ** 30,
    7,
    2048,
    -1,
    undefined,
  ]);
});

test('two names of one option are refused', () => {
  expect(() => spec({ env: 'A=1', environment: 'A=2' })).toThrow("'environment' and 'env' are one option");
});

test("a container differs by what the state says, not by its image's or the daemon's defaults", () => {
  const image = toValue({ Config: { Env: ['PATH=/bin', 'A=0'], Cmd: ['serve'], Labels: { vendor: 'x' } } });
  const present = toValue({
    Config: { Env: ['A=1', 'PATH=/bin'], Cmd: ['serve'], Labels: { vendor: 'x' }, Hostname: '34a1c26d9969', User: '' },
    HostConfig: {
      NetworkMode: 'bridge',
      ShmSize: 2 ** 26,
      RestartPolicy: { Name: 'no' },
      Links: ['/db:/web/sql'],
      CapAdd: ['CAP_KILL'],
    },
  });
  const compare = (options) => toPlain(compareContainers(present, withImage(spec(options), image), spec(options)));
  const same = { env: { A: 1 }, links: 'db:sql', cap_add: 'kill' };
  expect(compare({ ...same, restart: false })).toEqual({});
  expect(compare({ ...same, entrypoint: 'sh', cap_add: [] })).toEqual({
    Config: { Cmd: { old: ['serve'], new: null }, Entrypoint: { old: null, new: ['sh'] } },
    HostConfig: { CapAdd: { old: ['KILL'], new: [] } },
  });
});

test('relabelling reports the parts of each context that change', async () => {
  const script = `#!/bin/sh
echo "with $*" >>"$0.log"
[ "$1" = -n ] && said='Would relabel' || said=Relabeled
echo "$said /srv/a b from system_u:object_r:var_t:s0 to system_u:object_r:etc_t:s0"`;
  const { context, root } = testContext({ files: { restorecon: script } });
  chmodSync(join(root, 'restorecon'), 0o755);
  const state = selinux.find(({ name }) => name.endsWith('applied'));
  const plan = await state.plan(
    { ...context, environment: { PATH: root }, state: {} },
    { name: '/srv', recursive: true },
  );
  expect(toPlain((await plan.apply()).changes)).toEqual({
    '/srv/a b': { old: { sel_type: 'var_t' }, new: { sel_type: 'etc_t' } },
  });
  expect(readFileSync(join(root, 'restorecon.log'), 'utf8')).toBe('with -n -v -R -- /srv\nwith -F -v -R -- /srv\n');
});
