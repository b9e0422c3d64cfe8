// `saltutil.sync_*`: copies a tree's extensions to this host.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { defineFunction, defineState, succeeded } from '../../contract/declare.ts';
import type { ExtensionKind } from '../../contract/extensions.ts';
import { type Args, p } from '../../contract/params.ts';
import { EXTENSION_KINDS, findFiles } from '../../extensions/folders.ts';
import { planSync, sourcesIn, type SyncPlan, type SyncRequest } from '../../extensions/sync.ts';
import { Dict } from '../../lang/values.ts';
import { selectStateSls } from '../../state/compile/top.ts';
import { BrineError, messageOf } from '../../system/failure.ts';

export const UNSUPPORTED_KINDS =
  'clouds engines executors log_handlers matchers output proxymodules renderers sdb serializers thorium'.split(' ');

const params = {
  saltenv: p.textList.optional(),
  refresh: p.bool.default(true),
  extmod_whitelist: p.value.default(null),
  extmod_blacklist: p.value.default(null),
  clean_pillar_cache: p.notNeeded,
};

/** A minion has no use for the master's kinds, whose code may hold secrets. */
function kindsOf({ opts }: Context): ExtensionKind[] {
  if (opts.get('__role') === 'master') return EXTENSION_KINDS;
  const compilesPillar = setting(opts, 'file_client') === 'local';
  return EXTENSION_KINDS.filter((kind) => kind !== 'runners' && (kind !== 'pillar' || compilesPillar));
}

/** Those in which the top file gives this minion something, or else `base`. */
async function defaultEnvironments(context: Context): Promise<string[]> {
  const pinned = setting(context.opts, 'saltenv');
  if (pinned) return [pinned];
  const served = await context.files.environments();
  if (context.opts.get('__role') === 'master' || served.every((name) => name === 'base')) return ['base'];
  try {
    const matched = [...(await selectStateSls(context)).keys()];
    return matched.length > 0 ? matched : ['base'];
  } catch (error) {
    // The top file may need the very module that is to be synced.
    context.log.warning(`Only 'base' is synced, since the top file failed: ${messageOf(error)}`);
    return ['base'];
  }
}

async function requestOf(context: Context, args: Args<typeof params>): Promise<SyncRequest> {
  const named = args.saltenv?.flatMap((names) => names.split(','));
  for (const name of named ?? []) {
    // Syncing from a misspelt environment would remove every extension.
    const isServed =
      (await context.files.environments()).includes(name) || (await context.files.list(name)).files.length > 0;
    if (!isServed) throw new BrineError('argument.invalid', `there is no environment '${name}'`);
  }
  const saltenvs = named ?? (await defaultEnvironments(context));
  return { saltenvs, whitelist: args.extmod_whitelist, blacklist: args.extmod_blacklist };
}

async function planAll(context: Context, kinds: readonly ExtensionKind[], request: SyncRequest): Promise<SyncPlan[]> {
  const plans: SyncPlan[] = [];
  for (const kind of kinds) plans.push(await planSync(context, kind, request));
  return plans;
}

function carryOut(context: Context, plans: readonly SyncPlan[]): boolean {
  const due = plans.filter(({ isDue }) => isDue);
  for (const plan of due) plan.apply();
  if (due.length > 0) context.registry.extensions?.reload(context);
  return due.length > 0;
}

/** At the start of a state run. True if anything changed. */
export async function syncForRun(context: Context, saltenvs: readonly string[], names = ['all']): Promise<boolean> {
  const odd = names.find((name) => !['all', ...EXTENSION_KINDS, ...UNSUPPORTED_KINDS].includes(name));
  if (odd)
    throw new BrineError('argument.invalid', `'sync_mods' may name all, ${EXTENSION_KINDS.join(', ')}; not '${odd}'`);
  const kinds = kindsOf(context).filter((kind) => names.includes('all') || names.includes(kind));
  const hasChanged = carryOut(context, await planAll(context, kinds, { saltenvs }));
  if (hasChanged) await context.host.refreshGrains();
  return hasChanged;
}

async function unsupportedIn(
  { files }: Context,
  kind: string,
  saltenvs: readonly string[],
): Promise<string | undefined> {
  const folder = kind === 'proxymodules' ? 'proxy' : kind;
  for (const saltenv of saltenvs) {
    const [found] = await sourcesIn(files, saltenv, folder);
    if (found)
      return `extensions in _${folder} are not supported, and the environment '${saltenv}' has _${folder}/${found}`;
  }
  return undefined;
}

async function prepare(context: Context, kind: ExtensionKind | 'all', args: Args<typeof params>) {
  const request = await requestOf(context, args);
  const plans = await planAll(context, kind === 'all' ? kindsOf(context) : [kind], request);
  for (const other of kind === 'all' ? UNSUPPORTED_KINDS : []) {
    const reason = await unsupportedIn(context, other, request.saltenvs);
    if (reason) context.log.warning(`Not synced: ${reason}`);
  }
  const apply = async () => {
    carryOut(context, plans);
    if (args.refresh && ['all', 'grains'].includes(kind)) await context.host.refreshGrains();
    if (args.refresh && kind === 'pillar') await context.host.refreshPillar();
  };
  return { plans, apply };
}

const SUPPORTED = ['all', ...EXTENSION_KINDS] as const;
const docOf = (kind: string) => (kind === 'all' ? 'every kind of extension' : `the tree's _${kind}`);

export const syncFunctions = [
  ...SUPPORTED.map((kind) =>
    defineFunction({
      name: `saltutil.sync_${kind}`,
      doc: `Copy ${docOf(kind)} to this minion, and list what is new or changed.`,
      example: `saltutil.sync_${kind}`,
      params,
      async run(context, args) {
        const { plans, apply } = await prepare(context, kind, args);
        await apply();
        if (kind !== 'all') return plans[0]!.names;
        const all = new Dict([...UNSUPPORTED_KINDS, 'pillar', ...kindsOf(context)].sort().map((each) => [each, []]));
        for (const plan of plans) all.set(plan.kind, plan.names);
        return all;
      },
    }),
  ),
  ...UNSUPPORTED_KINDS.map((kind) =>
    defineFunction({
      name: `saltutil.sync_${kind}`,
      aliases: kind === 'output' ? ['saltutil.sync_outputters'] : [],
      doc: `Check that the tree has no ${kind} of its own, which are not supported.`,
      example: `saltutil.sync_${kind}`,
      params,
      async run(context, args) {
        const reason = await unsupportedIn(context, kind, (await requestOf(context, args)).saltenvs);
        if (reason) throw new BrineError('unsupported', reason);
        return [];
      },
    }),
  ),
  defineFunction({
    name: 'saltutil.list_extmods',
    doc: 'List the extensions on this minion, by kind.',
    example: 'saltutil.list_extmods',
    params: {},
    run(context) {
      const all = EXTENSION_KINDS.map((kind) => [kind, findFiles(context, kind).map(({ stem }) => stem)] as const);
      return new Dict(all.filter(([, stems]) => stems.length > 0));
    },
  }),
];

export const syncStates = SUPPORTED.map((kind) =>
  defineState({
    name: `saltutil.sync_${kind}`,
    doc: `Keeps ${docOf(kind)} synced, for the states that follow.`,
    example: `extensions:\n  saltutil.sync_${kind}`,
    params: { name: p.text, ...params },
    async plan(context, args) {
      const { plans, apply } = await prepare(context, kind, args);
      if (!plans.some(({ isDue }) => isDue)) return succeeded('There is nothing to sync');
      const changes = new Dict(plans.filter(({ isDue }) => isDue).map((plan) => [plan.kind, plan.names]));
      return {
        comment: 'Extensions would be synced',
        changes,
        apply: () => apply().then(() => succeeded('Extensions were synced', changes)),
      };
    },
  }),
);
