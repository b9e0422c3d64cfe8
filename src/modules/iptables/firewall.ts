// One table of the packet filter, through iptables or ip6tables.
import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { p, Param } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { compileRegex } from '../../lang/regex.ts';
import { str } from '../../lang/repr.ts';
import { asList } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { outputOf, runTool, type ToolResult } from '../../system/tools.ts';
import { openText, saveIfChanged } from '../file/edits/configured.ts';

export const chainParam = new Param(
  'the name of a chain',
  (value) => /^[^\s!-]\S*$/.exec(p.text.read(value) ?? '')?.[0],
);
export const table = p.oneOf('filter', 'nat', 'mangle', 'raw', 'security').default('filter');
export const family = p.oneOf('ipv4', 'ipv6').default('ipv4');

/** For IPv4 and IPv6: what each family's service loads at boot. */
const SAVED_RULES = new Map([
  ['Debian', ['/etc/iptables/rules.v4', '/etc/iptables/rules.v6']],
  ['RedHat', ['/etc/sysconfig/iptables', '/etc/sysconfig/ip6tables']],
  ['Arch', ['/etc/iptables/iptables.rules', '/etc/iptables/ip6tables.rules']],
  ['Alpine', ['/etc/iptables/rules-save', '/etc/iptables/rules6-save']],
]);

export class Firewall {
  readonly program: string;

  constructor(
    private readonly context: Context,
    private readonly where: { readonly table?: string; readonly family: string },
  ) {
    this.program = where.family === 'ipv6' ? 'ip6tables' : 'iptables';
  }

  #try(words: readonly string[]): Promise<ToolResult> {
    return runTool(this.context, [this.program, '--wait', '-t', this.where.table ?? 'filter', ...words]);
  }

  async run(...words: string[]): Promise<string> {
    return outputOf(await this.#try(words), 'function.failed');
  }

  /** Without counters, one line for each chain and rule. */
  async #listing(): Promise<string[][]> {
    return (await this.run('-S')).split('\n').map((line) => line.split(' '));
  }

  /** A rule whose chain or target does not exist yet is missing too; a malformed one fails when it is added. */
  async hasRule(chain: string, rule: readonly string[]): Promise<boolean> {
    const result = await this.#try(['-C', chain, ...rule]);
    if (result.status > 2) outputOf(result, 'function.failed');
    return result.status === 0;
  }

  async hasChain(chain: string): Promise<boolean> {
    return (await this.#listing()).some(([, name]) => name === chain);
  }

  async countRules(chain?: string): Promise<number> {
    return (await this.#listing()).filter(([action, name]) => action === '-A' && name === (chain ?? name)).length;
  }

  async policy(chain: string): Promise<string | undefined> {
    return (await this.#listing()).find(([action, name]) => action === '-P' && name === chain)?.[2];
  }

  /** A negative position counts from the end, where -1 appends. */
  async insert(chain: string, position: number, rule: readonly string[]): Promise<string> {
    const place = position < 0 ? Math.max(1, (await this.countRules(chain)) + position + 2) : position;
    return this.run('-I', chain, String(place), ...rule);
  }

  /** The way to save the rules for boot, if the file has others. */
  async saving(named: string | undefined): Promise<(() => void) | undefined> {
    const { context } = this;
    const path =
      named ?? SAVED_RULES.get(str(context.grains.get('os_family') ?? ''))?.[Number(this.where.family === 'ipv6')];
    if (!path) throw new BrineError('unsupported', 'this system has no known file for saved rules; name one');
    const filters = asList((await callFunction(context, 'config.option', ['iptables.save_filters'])) || null).map(
      (each) => compileRegex(str(each)),
    );
    const all = outputOf(await runTool(context, [`${this.program}-save`]), 'function.failed').split('\n');
    const [file, text] = [
      openText(path),
      all.filter((line) => !filters.some((filter) => filter.search(line))).join('\n'),
    ];
    const rulesIn = (saved: string) => saved.replace(/^#.*\n| ?\[\d+:\d+\]/gm, '');
    if (file.stats && rulesIn(file.text) === rulesIn(text)) return undefined;
    return () => {
      mkdirSync(dirname(file.path), { recursive: true });
      saveIfChanged(file, text);
    };
  }
}
