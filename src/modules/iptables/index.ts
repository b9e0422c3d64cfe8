// The `iptables` module.
import { brief } from '../../contract/brief.ts';
import { p, Param } from '../../contract/params.ts';
import { splitWords } from '../../lang/shlex.ts';
import { BrineError } from '../../system/failure.ts';
import { chainParam as chain, family, Firewall, table } from './firewall.ts';
import { ruleText, ruleWords } from './rule.ts';

export { states } from './states.ts';

const rule = new Param('the text of a rule', (value) => (typeof value === 'string' ? splitWords(value) : undefined));
const text = p.text.optional();

export const functions = [
  brief(
    'iptables.version',
    'The version of iptables.',
    { family },
    async (context, args) => (await new Firewall(context, args).run('--version')).split(/\s/)[1]!,
  ),
  brief(
    'iptables.build_rule protocol=tcp dport=22 jump=ACCEPT',
    'The text of a rule; with full, the whole command.',
    {
      table,
      chain: chain.optional(),
      command: text,
      position: p.text.default(''),
      full: p.bool.default(false),
      family,
      name: p.notNeeded,
      save: p.notNeeded,
      rule: p.keywords,
    },
    (context, args) => {
      const built = ruleText(ruleWords(args.rule));
      if (!args.full) return built;
      if (!args.chain || !args.command)
        throw new BrineError('argument.invalid', "iptables.build_rule: 'full' needs 'chain' and 'command'");
      const action = args.command.length === 1 ? `-${args.command}` : `--${args.command}`;
      return `${new Firewall(context, args).program} --wait -t ${args.table} ${action} ${args.chain} ${args.position} ${built}`;
    },
  ),
  brief(
    "iptables.check filter INPUT '-p tcp --dport 22 -j ACCEPT'",
    'Whether a chain has a rule.',
    { table, chain, rule, family },
    (context, args) => new Firewall(context, args).hasRule(args.chain, args.rule),
  ),
  brief('iptables.check_chain filter INPUT', 'Whether a chain exists.', { table, chain, family }, (context, args) =>
    new Firewall(context, args).hasChain(args.chain),
  ),
  brief('iptables.new_chain filter services', 'Creates a chain.', { table, chain, family }, (context, args) =>
    new Firewall(context, args).run('-N', args.chain).then(() => true),
  ),
  brief('iptables.delete_chain filter services', 'Deletes an empty chain.', { table, chain, family }, (context, args) =>
    new Firewall(context, args).run('-X', args.chain).then(() => true),
  ),
  brief(
    "iptables.append filter INPUT '-p tcp --dport 22 -j ACCEPT'",
    'Adds a rule at the end. False if the chain has it.',
    { table, chain, rule, family },
    async (context, args) => {
      const firewall = new Firewall(context, args);
      return (
        !(await firewall.hasRule(args.chain, args.rule)) &&
        firewall.run('-A', args.chain, ...args.rule).then(() => true)
      );
    },
  ),
  brief(
    "iptables.insert filter INPUT 1 '-p tcp --dport 22 -j ACCEPT'",
    'Adds a rule at a position. False if the chain has it.',
    { table, chain, position: p.int, rule, family },
    async (context, args) => {
      const firewall = new Firewall(context, args);
      return !(await firewall.hasRule(args.chain, args.rule)) && firewall.insert(args.chain, args.position, args.rule);
    },
  ),
  brief(
    'iptables.delete filter INPUT position=3',
    'Removes a rule, by position or by text.',
    { table, chain, position: p.int.optional(), rule: rule.optional(), family },
    (context, args) => {
      if ((args.position === undefined) === (args.rule === undefined))
        throw new BrineError('argument.invalid', "iptables.delete: give either 'position' or 'rule'");
      return new Firewall(context, args).run('-D', args.chain, ...(args.rule ?? [String(args.position)]));
    },
  ),
  brief(
    'iptables.flush filter INPUT',
    'Removes every rule of a chain or a table.',
    { table, chain: chain.optional(), family },
    (context, args) => new Firewall(context, args).run('-F', ...(args.chain ? [args.chain] : [])),
  ),
  brief(
    'iptables.get_policy filter INPUT',
    "A built-in chain's policy.",
    { table, chain, family },
    async (context, args) => (await new Firewall(context, args).policy(args.chain)) ?? null,
  ),
  brief(
    'iptables.set_policy filter FORWARD DROP',
    "Sets a built-in chain's policy.",
    { table, chain, policy: p.oneOf('ACCEPT', 'DROP'), family },
    (context, args) => new Firewall(context, args).run('-P', args.chain, args.policy),
  ),
  brief(
    'iptables.save',
    'Saves the rules for boot, without the lines that the option iptables.save_filters matches.',
    { filename: text, family },
    async (context, args) => {
      const save = await new Firewall(context, args).saving(args.filename);
      save?.();
      return save ? 'The rules were saved' : 'The saved rules are up to date';
    },
  ),
].map((declaration) => ({ ...declaration, needsProgram: 'iptables' }));

export const notes = [
  'A value that starts with `!` or `not ` negates its option. A failing `iptables` fails the job. Nothing rolls back a rule that cuts the minion off.',
  'Flushing an empty chain is no change, and saving rules that were already in force is one. A position of -1 appends. `get_rules`, `get_saved_rules` and `get_saved_policy` are not supported.',
];
