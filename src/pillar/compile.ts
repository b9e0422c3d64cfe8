// Compiles one minion's pillar. On a master the id, the grains and the whole request come from that minion.
import { setting } from '../config/settings.ts';
import type { Context, PillarRequest } from '../contract/context.ts';
import { mayHoldGitLogin } from '../git/used.ts';
import { str } from '../lang/repr.ts';
import { traverse } from '../lang/traverse.ts';
import { asList, deepCopy, Dict, dict, type Value } from '../lang/values.ts';
import { decryptWith } from '../render/gpg.ts';
import type { TopEntry } from '../render/top.ts';
import { SALT_VERSION } from '../system/version.ts';
import { Assembly, PlainPillarError } from './assembly.ts';
import { readPillarTop, selectPillarSls, topToData } from './top.ts';
import { PillarTree } from './tree.ts';

const TOP_FILE = 'The pillar top file';

/** Never throws for a mistake in the sources: each goes in `_errors`, which stops every state run. */
export function compilePillar(given: Context, request: PillarRequest): Promise<Dict> {
  return listingErrors(given, (assembly) => assemble(given, request, assembly));
}

/** The top files as they render for this minion, with the entries that do not match it too. */
export function pillarTop(given: Context, request: PillarRequest): Promise<Dict> {
  return listingErrors(given, async (assembly) => topToData((await readTop(given, request, assembly)).top));
}

async function listingErrors(context: Context, work: (assembly: Assembly) => Promise<Dict>): Promise<Dict> {
  const assembly = new Assembly(context);
  const result = (await assembly.attempt('Compiling pillar', () => work(assembly))) ?? new Dict();
  if (assembly.errors.length > 0) result.set('_errors', [...new Set(assembly.errors)]);
  return result;
}

/** The merged top files, with the context and the external pillar that they were rendered with. */
async function readTop(given: Context, request: PillarRequest, assembly: Assembly) {
  const saltenv = request.saltenv ?? setting(given.opts, 'saltenv') ?? undefined;
  const fromSaltenv = setting(given.opts, 'pillarenv_from_saltenv') ? saltenv : undefined;
  const pillarenv = (request.pillarenv ?? fromSaltenv ?? setting(given.opts, 'pillarenv')) || undefined;
  const opts = new Dict([
    ...given.opts,
    ...dict({ id: given.id, minion_id: given.id, saltenv: saltenv ?? null, pillarenv: pillarenv ?? null }),
  ]);
  const context: Context = { ...given, opts, pillar: new Dict() };
  const environments = await topEnvironments(context, saltenv, pillarenv);

  // What the top file targets on must not come from the minion, or it could ask for another's SLS.
  const external = setting(opts, 'ext_pillar_first') ? await withExternal(context, assembly, new Dict()) : new Dict();
  const top = await assembly.attempt(TOP_FILE, () =>
    readPillarTop({ ...context, pillar: external }, environments, pillarenv),
  );
  return { context, external, top: top ?? new Map<string, TopEntry[]>() };
}

async function assemble(given: Context, request: PillarRequest, assembly: Assembly): Promise<Dict> {
  const override = request.override ?? new Dict();
  const { context, external, top } = await readTop(given, request, assembly);
  const { opts } = context;
  const isExternalFirst = setting(opts, 'ext_pillar_first');
  const selected = await assembly.attempt(TOP_FILE, async () => selectPillarSls({ ...context, pillar: external }, top));

  let pillar = new Dict();
  const configured = isExternalFirst ? new Dict() : configuredPillar(opts);
  const seenBySls = isExternalFirst ? assembly.merge(deepCopy(override), external) : deepCopy(configured);
  await new PillarTree({ ...context, pillar: seenBySls }, assembly).mergeInto(pillar, selected ?? []);
  pillar = isExternalFirst
    ? assembly.merge(external, pillar)
    : await withExternal(context, assembly, assembly.merge(pillar, override));
  if (configured.size > 0) pillar = assembly.merge(configured, pillar);

  if (setting(opts, 'pillar_opts')) {
    const shown = [...deepCopy(opts)].filter(
      ([key, value]) => key !== 'database' && key !== 'grains' && !mayHoldGitLogin(key, value),
    );
    pillar.set('master', new Dict(shown).set('saltversion', SALT_VERSION));
  }
  await decrypt(context, assembly, assembly.merge(pillar, override));
  return pillar;
}

/** A `pillar:` block in the settings, which lies under every other source. */
function configuredPillar(opts: Dict): Dict {
  const block = opts.get('pillar');
  return block instanceof Dict ? deepCopy(block) : new Dict();
}

async function topEnvironments(
  { files, opts, log }: Context,
  saltenv: string | undefined,
  pillarenv: string | undefined,
): Promise<string[]> {
  const named = await files.environments();
  for (const name of [saltenv, pillarenv]) {
    // These names become parts of paths and of rendered text.
    const isSafe =
      !name || named.includes(name) || (/^[\p{L}\p{N}_][\p{L}\p{N}_.+@/-]*$/u.test(name) && !name.includes('..'));
    if (!isSafe) throw new PlainPillarError("the name of an environment may hold only letters, digits and '_.+@/-'");
  }
  const available = new Set(named.includes('base') ? ['base', ...named] : named);
  if (setting(opts, 'pillar_roots').has('__env__')) available.add(pillarenv ?? saltenv ?? 'base');
  const only =
    pillarenv ?? (setting(opts, 'pillar_source_merging_strategy') === 'none' ? (saltenv ?? 'base') : undefined);
  if (only === undefined) return [...available];
  if (available.has(only)) return [only];
  log.warning(`pillar_roots has no environment '${only}', so no pillar comes from files`);
  return [];
}

async function withExternal(context: Context, assembly: Assembly, pillar: Dict): Promise<Dict> {
  if (setting(context.opts, 'ext_pillar').length > 0) {
    const { mergeExternalPillar } = await import('./external/index.ts');
    await mergeExternalPillar({ ...context, pillar }, assembly);
  }
  return pillar;
}

async function decrypt(context: Context, assembly: Assembly, pillar: Dict): Promise<void> {
  const { opts } = context;
  const entries = asList(setting(opts, 'decrypt_pillar')).flatMap((item): [Value, Value][] =>
    item instanceof Dict ? [...item] : [[item, null]],
  );
  for (const [path, renderer] of entries) {
    const keys = str(path).split(setting(opts, 'decrypt_pillar_delimiter'));
    const [parent, key] = [traverse(pillar, keys.slice(0, -1)), keys.at(-1)!];
    if (!(parent instanceof Dict) || !parent.has(key)) continue;
    await assembly.attempt(`Decrypting the pillar key '${str(path)}'`, async () => {
      parent.set(
        key,
        await decryptWith(context, str(renderer ?? setting(opts, 'decrypt_pillar_default')), parent.get(key)!),
      );
    });
  }
}
