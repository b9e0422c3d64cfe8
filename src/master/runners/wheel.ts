// Salt's wheel functions for keys, which reactors and orchestrations call.
import { setTimeout as sleep } from 'node:timers/promises';
import type { KeyName } from '../../client/control-api.ts';
import { bySection, listedStates, matching, SECTIONS, STATES } from '../../client/key-sections.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict } from '../../lang/values.ts';
import { generateIdentity, publicKeyOf } from '../../link/identity.ts';
import { idProblem } from '../../link/protocol.ts';
import { hasStartedJobs } from '../../store/jobs.ts';
import { type KeyAction, offerKey } from '../../store/keys.ts';
import { keysPage } from '../../store/listings.ts';
import { BrineError } from '../../system/failure.ts';
import { defineRunner, type Runner, type RunnerContext } from './declare.ts';

const ANSWER_PATIENCE_MS = 2000;

const off = p.bool.default(false);
const match = p.textList;

async function allKeys({ control }: RunnerContext) {
  return (await control('keys.list', null)).keys;
}

function inSections(keys: readonly KeyName[], sections: Dict): KeyName[] {
  const isListed = ({ id, state }: KeyName) => asList(sections.get(SECTIONS[state])).map(str).includes(id);
  return keys.filter(isListed);
}

/** A minion often asks to be retired with a job that sends an event, and that job's result is a moment behind. */
async function letJobsAnswer({ store }: RunnerContext, keys: readonly KeyName[]): Promise<void> {
  const ids = keys.flatMap(({ id, state }) => (state === 'accepted' ? [id] : []));
  const deadline = performance.now() + ANSWER_PATIENCE_MS;
  while (performance.now() < deadline && (await hasStartedJobs(store.db, ids))) await sleep(50);
}

function changers(action: KeyAction, doc: string): Runner[] {
  const change = async (context: RunnerContext, keys: readonly KeyName[]) => {
    if (action !== 'accept') await letJobsAnswer(context, keys);
    const changed = await context.control('keys.change', {
      action,
      keys: keys.map(({ id, state, fingerprint }) => ({ id, state, fingerprint })),
    });
    const state = action === 'accept' ? 'accepted' : 'rejected';
    return bySection(action === 'delete' ? [] : changed.map((key) => ({ ...key, state })));
  };
  const includes = { include_rejected: off, include_accepted: off, include_denied: off };
  const mayChange =
    (flags: Record<keyof typeof includes, boolean>) =>
    ({ state }: KeyName) =>
      action === 'delete' || state === 'pending' || flags[`include_${state}`];
  const order =
    action === 'reject'
      ? { include_accepted: off, include_denied: off }
      : { include_rejected: off, include_denied: off };
  return [
    defineRunner({
      name: `key.${action}`,
      doc,
      example: `key.${action} web1`,
      params: { match, ...order, ...includes },
      run: async (context, args) =>
        change(context, matching(await allKeys(context), args.match.join(',')).filter(mayChange(args))),
    }),
    defineRunner({
      name: `key.${action}_dict`,
      doc: 'The same, for the ids in a dict of lists such as key.list_all gives.',
      example: `key.${action}_dict '{minions_pre: [web1]}'`,
      params: { match: p.dict, ...order, ...includes },
      run: async (context, args) => change(context, inSections(await allKeys(context), args.match)),
    }),
  ];
}

function shower(name: string, doc: string, detail?: (key: KeyName & { pem: string }) => string): Runner {
  return defineRunner({
    name: `key.${name}`,
    doc,
    example: `key.${name} 'web*'`,
    params: { match, hash_type: p.oneOf('sha256').optional() },
    run: async (context, args) => bySection(matching(await allKeys(context), args.match.join(',')), undefined, detail),
  });
}

/** `priv` is the content of the minion's `pki/minion.pem`. */
function generator(name: string, doc: string, isAccepted: boolean): Runner {
  return defineRunner({
    name: `key.${name}`,
    doc,
    example: `key.${name} web1`,
    params: { id_: isAccepted ? p.text : p.text.default(''), keysize: p.notNeeded, force: off },
    async run(context, { id_: id, force }) {
      const problem = isAccepted && idProblem(id);
      if (problem) throw new BrineError('argument.invalid', `that cannot be a minion's id: ${problem}`);
      const priv = await generateIdentity();
      const key = publicKeyOf(priv);
      const pair = dict({ priv, pub: key.pem });
      if (!isAccepted) return pair;
      const outcome = await context.store.write(async (transaction) => {
        const [taken] = await keysPage(transaction.db, { id, state: 'accepted', limit: 1 });
        if (taken && !force) return undefined;
        return offerKey(transaction, { id, key, address: 'the master', policy: 'accepted', isOpen: true });
      });
      if (outcome?.replaced) context.sessions.dismiss(id, 'its key was replaced', key.fingerprint);
      return outcome ? pair : new Dict();
    },
  });
}

export const wheelFunctions: Runner[] = [
  generator('gen', 'Make a key pair.', false),
  generator('gen_accept', 'Make a key pair and accept it, unless the id has an accepted key.', true),
  ...changers('accept', 'Accept the pending keys that match.'),
  ...changers('reject', 'Reject the pending keys that match.'),
  ...changers('delete', 'Delete the keys that match.'),
  shower('name_match', 'List the keys that match.'),
  shower('finger', 'Show their fingerprints.', ({ fingerprint }) => fingerprint),
  { ...shower('print', 'Show the public keys.', ({ pem }) => pem), aliases: ['key.key_str'] },
  defineRunner({
    name: 'key.list',
    aliases: ['key.list_all'],
    doc: 'List the keys of one kind, or all.',
    example: 'key.list accepted',
    params: { match: p.text.default('all') },
    run: async (context, args) =>
      bySection(await allKeys(context), args.match === 'all' ? STATES : listedStates(args.match)),
  }),
  defineRunner({
    name: 'key.finger_master',
    doc: "Show the master's fingerprint.",
    example: 'key.finger_master',
    params: {},
    run: async ({ control }) =>
      dict({ local: dict({ 'master.pub': (await control('keys.list', null)).master.fingerprint }) }),
  }),
];
