// Lists, accepts, rejects and deletes minions' keys, and issues join tokens.
import { createInterface } from 'node:readline';
import type { Control, KeyName } from '../../client/control-api.ts';
import { bySection, listedStates, matching, STATES } from '../../client/key-sections.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { type AccessFlags, accessOf, addAccessOptions } from '../access-options.ts';
import { type CommonFlags, configFor, EXIT, newCommand, refuseOptions, runCommand } from '../command.ts';
import { reachMaster } from '../master-access.ts';
import { addOutputOptions, type OutputFlags, outputOverrides, Printer } from '../printer.ts';
import { say, warn, writeFully } from '../streams.ts';
import { addTokenOptions, isAboutTokens, manageTokens, type TokenFlags } from '../token-options.ts';

type State = KeyName['state'];
type Action = 'accept' | 'reject' | 'delete';
type Selector = Action | 'print' | 'finger';
type Flags = CommonFlags &
  AccessFlags &
  OutputFlags &
  TokenFlags &
  Partial<Record<Selector | 'list', string>> &
  Partial<Record<`${Selector}All` | `include${'All' | 'Accepted' | 'Rejected' | 'Denied'}` | 'yes' | 'quiet', boolean>>;

const SELECTORS = ['accept', 'reject', 'delete', 'print', 'finger'] as const;
const DONE = { accept: 'accepted', reject: 'rejected', delete: 'deleted' } as const;

const command = newCommand('brine-key', "Manage minions' keys. IDS is a glob, or several with commas between.", {
  logLevelFlags: '--log-level <level>',
})
  .option('-l, --list <kind>', 'list the accepted, unaccepted, rejected, denied or all keys')
  .option('-L, --list-all', 'list all keys (the default)')
  .option('-a, --accept <ids>', 'accept these pending keys')
  .option('-A, --accept-all', 'accept all pending keys')
  .option('-r, --reject <ids>', 'reject these pending keys')
  .option('-R, --reject-all', 'reject all pending keys')
  .option('-d, --delete <ids>', 'delete these keys')
  .option('-D, --delete-all', 'delete all keys')
  .option('-p, --print <ids>', 'show these public keys')
  .option('-P, --print-all', 'show all public keys')
  .option('-f, --finger <ids>', 'show these fingerprints')
  .option('-F, --finger-all', "show all fingerprints, the master's too")
  .option('--include-accepted', 'also reject keys that are accepted')
  .option('--include-rejected', 'also accept keys that are rejected')
  .option('--include-denied', 'also accept or reject keys that are denied')
  .option('--include-all', 'both --include-accepted and --include-rejected')
  .option('-y, --yes', 'ask no question')
  .option('-q, --quiet', 'print nothing')
  .option('--rotate-aes-key <boolean>', 'accepted for Salt scripts; minions share no key');
addTokenOptions(
  command,
  [...SELECTORS, 'list'].flatMap((name) => [name, `${name}All`]),
);
addOutputOptions(command);
refuseOptions(
  addAccessOptions(command, '--auth <backend>'),
  '--gen-keys <name>',
  '--gen-signature',
  '--preserve-minions <boolean>',
);

function changeableStates(action: Action, flags: Flags): State[] {
  if (action === 'delete') return STATES;
  const opposite = action === 'accept' ? 'rejected' : 'accepted';
  const withOpposite = flags.includeAll ?? (action === 'accept' ? flags.includeRejected : flags.includeAccepted);
  return [
    'pending',
    ...(withOpposite ? ([opposite] as const) : []),
    ...(flags.includeDenied ? (['denied'] as const) : []),
  ];
}

/** An empty line takes the default; no input at all is never a yes. */
async function confirm(byDefault: boolean): Promise<boolean> {
  writeFully(1, byDefault ? 'Proceed? [n/Y] ' : 'Proceed? [N/y] ');
  for await (const line of createInterface({ input: process.stdin, terminal: false })) {
    return line.trim() === '' ? byDefault : /^y/i.test(line.trim());
  }
  return false;
}

async function change(
  control: Control,
  printer: Printer,
  action: Action,
  chosen: KeyName[],
  flags: Flags,
): Promise<number> {
  if (!flags.yes || !(flags.quiet || flags.out)) {
    say(`The following keys are going to be ${DONE[action]}:`);
    await printer.print(bySection(chosen), { outputter: 'key' });
  }
  if (!flags.yes && !(await confirm(action !== 'delete'))) return EXIT.ok;
  // Accepting both keys of one id would let the rival replace the first at once.
  const pendingIds = new Set(chosen.flatMap(({ id, state }) => (state === 'denied' ? [] : [id])));
  const keys = chosen.filter(({ id, state }) => action === 'delete' || state !== 'denied' || !pendingIds.has(id));
  const changed = await control('keys.change', { action, keys });
  if (flags.out)
    await printer.print(bySection(changed.map((key) => (action === 'delete' ? key : { ...key, state: DONE[action] }))));
  else if (!flags.quiet) for (const { id } of changed) say(`Key for minion ${id} ${DONE[action]}.`);
  if (changed.length === keys.length) return EXIT.ok;
  warn(`${keys.length - changed.length} of the keys changed in the meantime, and were left alone.`);
  return EXIT.failure;
}

await runCommand<Flags>(command, async (flags) => {
  const config = configFor(
    'master',
    flags,
    outputOverrides(flags),
    dict({ output: flags.quiet ? 'quiet' : undefined }),
  );
  const printer = new Printer(config.opts, flags);
  const selectors = SELECTORS.filter((name) => flags[name] !== undefined || flags[`${name}All`]);
  if (selectors.length > 1) throw new BrineError('argument.invalid', `give only one of --${selectors.join(', --')}`);
  const control = await reachMaster(config, new URL('master-helper.js', import.meta.url), {
    access: await accessOf(flags),
  });
  if (isAboutTokens(flags)) return manageTokens(control, printer, flags);
  const { master, keys } = await control('keys.list', null);
  const [selector] = selectors;
  const ids = (selector && flags[selector]) ?? '*';

  if (selector === undefined) {
    await printer.print(bySection(keys, listedStates(flags.list ?? 'all')), { outputter: 'key' });
  } else if (selector === 'print' || selector === 'finger') {
    const detail = selector === 'print' ? 'pem' : 'fingerprint';
    const shown = bySection(matching(keys, ids), undefined, (key) => key[detail]);
    if (selector === 'finger' && fnmatch('master.pub', ids))
      shown.set('local', dict({ 'master.pub': master.fingerprint }));
    await printer.print(shown, { outputter: 'key' });
  } else {
    const states = changeableStates(selector, flags);
    const chosen = matching(keys, ids).filter(({ state }) => states.includes(state));
    if (chosen.length > 0) return change(control, printer, selector, chosen, flags);
    if (!flags.quiet) warn(`'${ids}' matches no ${selector === 'delete' ? '' : `${states.join(' or ')} `}key.`);
  }
  return EXIT.ok;
});
