// The `iptables` states.
import { bindArguments } from '../../contract/bind.ts';
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../contract/declare.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { Dict, dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { which } from '../../system/which.ts';
import { chainParam, family, Firewall, table } from './firewall.ts';
import { ruleWords } from './rule.ts';

const save = new Param('True, False or a path', (value) =>
  typeof value === 'boolean' || typeof value === 'string' ? value : undefined,
).default(false);

interface Subject {
  readonly name: string;
  readonly table: string;
  readonly family: string;
  readonly save?: boolean | string;
}

type Work = (() => Promise<unknown>) | undefined;

async function planWork(
  context: StateContext,
  args: Subject,
  participle: string,
  find: (firewall: Firewall) => Promise<Work>,
): Promise<Outcome | Plan> {
  const firewall = new Firewall(context, args);
  if (context.state.isTest && !which(firewall.program))
    return planned(args.name, `${participle} once iptables is installed`, new Dict(), () => {});
  const saving = async () => (args.save ? firewall.saving(args.save === true ? undefined : args.save) : undefined);
  const work = await find(firewall);
  const saveOnly = work ? undefined : await saving();
  if (saveOnly) return unpredicted(context, planned('The rules', 'saved', dict({ saved: true }), saveOnly));
  if (!work) return succeeded(`${args.name} is as it should be`);
  // `locale` is Salt's key for this, and reactors may read it.
  return unpredicted(
    context,
    planned(args.name, participle, dict({ locale: args.name }), async () => void (await work().then(saving))?.()),
  );
}

const ruleParams = {
  name: p.text,
  table,
  family,
  chain: chainParam.optional(),
  position: p.int.optional(),
  save,
  rules: p.list.default([]),
  rule: p.keywords,
};
const anyPosition = new Param<number | undefined>(p.notNeeded.expects, () => 0).optional();
type Rule = Args<typeof ruleParams>;

function ruleState(
  action: string,
  participle: string,
  doc: string,
  more: string,
  find: (firewall: Firewall, chain: string, words: string[], rule: Rule) => Promise<Work>,
) {
  const name = `iptables.${action}`;
  // Formulas write `position: last` there, which Salt passes over.
  const params = action === 'append' ? { ...ruleParams, position: anyPosition } : ruleParams;
  const workFor = (firewall: Firewall, rule: Rule) => {
    if (!rule.chain) throw new BrineError('argument.invalid', `${name}: the argument 'chain' is missing`);
    return find(firewall, rule.chain, ruleWords(rule.rule), rule);
  };
  return defineState({
    name,
    doc,
    example: `ssh:\n  ${name}:\n    - chain: INPUT\n${more}    - protocol: tcp\n    - dport: 22\n    - jump: ACCEPT`,
    params,
    plan(context, args) {
      if (args.rules.length === 0) return planWork(context, args, participle, (firewall) => workFor(firewall, args));
      const inherited = dict({ name: args.name, table: args.table, family: args.family, chain: args.chain });
      const rules = args.rules.map((each) =>
        bindArguments({ name, params }, [], new Dict([...inherited, ...(p.dict.read(each) ?? [])])),
      );
      return planWork(
        context,
        { ...args, save: args.save || (rules.find((each) => each.save)?.save ?? false) },
        participle,
        async () => {
          const all = async () => {
            for (const rule of rules) await (await workFor(new Firewall(context, rule), rule))?.();
          };
          for (const rule of rules) if (await workFor(new Firewall(context, rule), rule)) return all;
          return undefined;
        },
      );
    },
  });
}

export const states = [
  ruleState(
    'append',
    'appended',
    'Adds a rule at the end of a chain, unless the chain has it. Further arguments are options of iptables.',
    '',
    async (firewall, chain, words) =>
      (await firewall.hasRule(chain, words)) ? undefined : () => firewall.run('-A', chain, ...words),
  ),
  ruleState(
    'insert',
    'inserted',
    'Adds a rule at a position, unless the chain has it. A negative one counts from the end.',
    '    - position: 1\n',
    async (firewall, chain, words, { position = 1 }) =>
      (await firewall.hasRule(chain, words)) ? undefined : () => firewall.insert(chain, position, words),
  ),
  ruleState(
    'delete',
    'deleted',
    'Removes a rule, or whichever is at a position.',
    '',
    async (firewall, chain, words, { position }) => {
      if (words.length > 0 || position === undefined)
        return (await firewall.hasRule(chain, words)) ? () => firewall.run('-D', chain, ...words) : undefined;
      return (await firewall.countRules(chain)) >= position
        ? () => firewall.run('-D', chain, String(position))
        : undefined;
    },
  ),
  defineState({
    name: 'iptables.chain_present',
    doc: 'Creates a chain.',
    example: 'services:\n  iptables.chain_present',
    params: { name: chainParam, table, family },
    plan: (context, args) =>
      planWork(context, args, 'created', async (firewall) =>
        (await firewall.hasChain(args.name)) ? undefined : () => firewall.run('-N', args.name),
      ),
  }),
  defineState({
    name: 'iptables.chain_absent',
    doc: 'Empties and deletes a chain.',
    example: 'services:\n  iptables.chain_absent',
    params: { name: chainParam, table, family },
    plan: (context, args) =>
      planWork(context, args, 'deleted', async (firewall) =>
        (await firewall.hasChain(args.name))
          ? () => firewall.run('-F', args.name).then(() => firewall.run('-X', args.name))
          : undefined,
      ),
  }),
  defineState({
    name: 'iptables.set_policy',
    doc: "Sets a built-in chain's policy.",
    example: 'drop-forwarded:\n  iptables.set_policy:\n    - chain: FORWARD\n    - policy: DROP',
    params: { name: p.text, table, family, chain: chainParam, policy: p.oneOf('ACCEPT', 'DROP'), save },
    plan: (context, args) =>
      planWork(context, args, 'set', async (firewall) =>
        (await firewall.policy(args.chain)) === args.policy
          ? undefined
          : () => firewall.run('-P', args.chain, args.policy),
      ),
  }),
  defineState({
    name: 'iptables.flush',
    doc: 'Removes every rule of a chain, or of a whole table.',
    example: 'start-afresh:\n  iptables.flush:\n    - chain: INPUT',
    params: { name: p.text, table, family, chain: chainParam.optional(), save },
    plan: (context, args) =>
      planWork(context, args, 'flushed', async (firewall) =>
        (await firewall.countRules(args.chain)) > 0
          ? () => firewall.run('-F', ...(args.chain ? [args.chain] : []))
          : undefined,
      ),
  }),
];
