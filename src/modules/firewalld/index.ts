// The `firewalld` state.
import type { Context } from '../../contract/context.ts';
import { defineState, failedBy, succeeded } from '../../contract/declare.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { unpredicted } from '../../contract/plans.ts';
import { awaiting } from '../../contract/predict.ts';
import { Dict, dict, type Value } from '../../lang/values.ts';
import { outputOf, runTool, type Symptoms } from '../../system/tools.ts';

const SYMPTOMS: Symptoms = [['service.failed', /not running|DBUS_ERROR|Waiting on dbus/i]];

async function firewallCmd(context: Context, ...words: string[]): Promise<string> {
  return outputOf(await runTool(context, ['firewall-cmd', ...words]), 'function.failed', SYMPTOMS).trim();
}

/** A question is answered with the status 0 or 1. */
async function holds(context: Context, ...words: string[]): Promise<boolean> {
  const result = await runTool(context, ['firewall-cmd', ...words]);
  return result.stdout.trim() !== 'no' && outputOf(result, 'function.failed', SYMPTOMS).trim() === 'yes';
}

const forwards = new Param("a list of 'PORT:TO_PORT:PROTOCOL[:ADDRESS]'", (value) => {
  const matches = p.textList.read(value)?.map((item) => /^([\d-]+):([\d-]*):(\w+)(?::(.*))?$/.exec(item));
  if (!matches?.every((match) => match !== null)) return undefined;
  return matches.map(
    ([, port, to, protocol, address = '']) => `port=${port}:proto=${protocol}:toport=${to}:toaddr=${address}`,
  );
});

function describeForward(item: string): Value {
  const [, port, protocol, to, address] = /^port=(.*):proto=(.*):toport=(.*?):toaddr=(.*)$/.exec(item) ?? [];
  return dict({ 'Source port': port, 'Destination port': to, Protocol: protocol, 'Destination address': address });
}

const [items, no] = [p.textList.default([]), p.bool.default(false)];

const params = {
  name: p.text,
  block_icmp: items,
  prune_block_icmp: no,
  default: no,
  masquerade: no,
  ports: items,
  prune_ports: no,
  port_fwd: forwards.default([]),
  prune_port_fwd: no,
  services: items,
  prune_services: no,
  interfaces: items,
  prune_interfaces: no,
  sources: items,
  prune_sources: no,
  rich_rules: items,
  prune_rich_rules: no,
};

/** The lists of a zone: the argument, and firewall-cmd's word for one item. */
const LISTS = [
  ['block_icmp', 'icmp-block'],
  ['ports', 'port'],
  ['port_fwd', 'forward-port'],
  ['services', 'service'],
  ['interfaces', 'interface'],
  ['sources', 'source'],
  ['rich_rules', 'rich-rule'],
] as const;

interface Step {
  readonly key: string;
  readonly change: Dict;
  readonly commands: readonly string[][];
}

const quoted = (rule: string) =>
  rule.trim().replace(/=(?:"([^"]*)"|'([^']*)'|(\S+))/g, (_, double, single, bare) => `="${double ?? single ?? bare}"`);

async function listStep(
  context: Context,
  args: Args<typeof params>,
  exists: boolean,
  [argument, noun]: (typeof LISTS)[number],
): Promise<Step[]> {
  const zone = ['--permanent', `--zone=${args.name}`];
  const [wanted, prunes] = [
    [...new Set(noun === 'rich-rule' ? args[argument].map(quoted) : args[argument])],
    args[`prune_${argument}`],
  ];
  if (wanted.length === 0 && !prunes) return [];
  const listing = exists ? await firewallCmd(context, ...zone, `--list-${noun}s`) : '';
  const old = listing.split(noun === 'rich-rule' ? '\n' : /\s+/).filter(Boolean);
  const surplus = prunes ? old.filter((item) => !wanted.includes(item)) : [];
  // firewalld respells rules and merges ranges of ports, so it is asked about what it does not list.
  const [unlisted, missing] = [wanted.filter((item) => !old.includes(item)), new Array<string>()];
  for (const item of unlisted)
    if (!exists || !(await holds(context, ...zone, `--query-${noun}=${item}`))) missing.push(item);
  if (missing.length + surplus.length === 0) return [];
  const shown = (list: readonly string[]) =>
    list.map((item) => (noun === 'forward-port' ? describeForward(item) : item));
  const add = noun === 'interface' ? 'change' : 'add';
  return [
    {
      key: argument === 'block_icmp' ? 'icmp_types' : argument,
      change: dict({ old: shown(old), new: shown(prunes ? wanted : [...old, ...missing]) }),
      commands: [
        ...surplus.map((item) => [...zone, `--remove-${noun}=${item}`]),
        ...(surplus.length > 0 ? unlisted : missing).map((item) => [...zone, `--${add}-${noun}=${item}`]),
      ],
    },
  ];
}

async function stepsFor(context: Context, args: Args<typeof params>): Promise<Step[]> {
  const { name, masquerade } = args;
  const zone = ['--permanent', `--zone=${name}`];
  const zones = (await firewallCmd(context, '--permanent', '--get-zones')).split(/\s+/);
  const exists = zones.includes(name);
  const steps: Step[] = exists
    ? []
    : [{ key: name, change: dict({ old: zones, new: name }), commands: [['--permanent', `--new-zone=${name}`]] }];
  if (masquerade !== (exists && (await holds(context, ...zone, '--query-masquerade')))) {
    const change = dict({ old: !masquerade, new: masquerade });
    steps.push({ key: 'masquerade', change, commands: [[...zone, `--${masquerade ? 'add' : 'remove'}-masquerade`]] });
  }
  for (const list of LISTS) steps.push(...(await listStep(context, args, exists, list)));
  const old = args.default ? await firewallCmd(context, '--get-default-zone') : name;
  // Last and after a reload, so that traffic moves to the zone only once it has its rules.
  if (old !== name)
    steps.push({
      key: 'default',
      change: dict({ old, new: name }),
      commands: [['--reload'], [`--set-default-zone=${name}`]],
    });
  return steps;
}

const present = defineState({
  name: 'firewalld.present',
  doc: 'Gives a zone these ports, services and rules, permanently, and reloads firewalld if that changed anything.',
  example: 'public:\n  firewalld.present:\n    - services: [https]\n    - ports: [8080/tcp]',
  params,
  async plan(context, args) {
    const steps = await stepsFor(context, args);
    if (steps.length === 0) return succeeded(`The zone ${args.name} is as it should be`);
    return unpredicted(context, {
      comment: `The zone ${args.name} would change: ${steps.map(({ key }) => key).join(', ')}`,
      changes: new Dict(steps.map(({ key, change }) => [key, change])),
      async apply() {
        const changes = new Dict();
        try {
          for (const { key, change, commands } of steps) {
            for (const words of commands) await firewallCmd(context, ...words);
            changes.set(key, change);
          }
          await firewallCmd(context, '--reload');
          return succeeded(`The zone ${args.name} was changed`, changes);
        } catch (error) {
          return failedBy(error, changes);
        }
      },
    });
  },
});

export const states = [awaiting(['cmd.not_started', 'service.failed'], present)];

export const notes = [
  'As in Salt, leaving `masquerade` out turns it off. Its entry in `changes` is True and False, and an unknown ICMP type is an error. After a failure nothing is reloaded.',
  'With `prune_ports` or `prune_rich_rules`, write the items as `firewall-cmd` lists them, or they change on every run.',
  '`firewalld.service` and the `firewalld` functions are not supported.',
];
