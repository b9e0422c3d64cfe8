// Which SLS the top files of all environments give this minion.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { readTopFiles, selectSls, type SlsReference, type TopEntry, type TopFile } from '../../render/top.ts';
import { topEntryMatches } from '../../target/top.ts';

/** The entries of each environment, by target. */
type Sections = Map<string, Map<string, TopEntry>>;

/** Grouped by environment. The `saltenv` setting, if there is one, is the only environment looked at. */
export async function selectStateSls(context: Context): Promise<Map<string, SlsReference[]>> {
  const { opts } = context;
  const only = setting(opts, 'saltenv');
  const pinned = only ?? setting(opts, 'state_top_saltenv');
  const tops = new Map<string, TopFile[]>();
  for (const saltenv of pinned ? [pinned] : await orderedEnvironments(context)) {
    tops.set(saltenv, await readTopFiles({ ...context, saltenv }, saltenv, setting(opts, 'state_top')));
  }
  const matches = (entry: TopEntry) => topEntryMatches(entry, context, setting(opts, 'nodegroups'), context.log);
  const selected = new Map<string, SlsReference[]>();
  for (const [saltenv, section] of mergeTops(context, tops)) {
    if (only && saltenv !== only) continue;
    for (const reference of [...section.values()].flatMap((entry) => selectSls(entry, matches))) {
      if (!selected.has(reference.saltenv)) selected.set(reference.saltenv, []);
      selected.get(reference.saltenv)!.push(reference);
    }
  }
  for (const { saltenv, names } of (await context.host.externalTop?.()) ?? []) {
    if (only && saltenv !== only) continue;
    const [own, given] = [selected.get(saltenv) ?? [], names.map((name) => ({ name, saltenv }))];
    const [first, second] = setting(opts, 'master_tops_first') ? [given, own] : [own, given];
    selected.set(saltenv, [...first, ...second.filter(({ name }) => !first.some((each) => each.name === name))]);
  }
  return selected;
}

export async function orderedEnvironments({ files, opts }: Context): Promise<string[]> {
  const served = await files.environments();
  const order = setting(opts, 'env_order');
  return [
    ...new Set(
      order.length > 0 ? order.filter((name) => served.includes(name) || served.length === 0) : ['base', ...served],
    ),
  ];
}

function mergeTops({ opts }: Context, tops: ReadonlyMap<string, TopFile[]>): Sections {
  const strategy = setting(opts, 'top_file_merging_strategy');
  const sections: Sections = new Map();
  const add = (saltenv: string, entries: readonly TopEntry[] = []) => {
    for (const entry of entries) {
      const section = sections.get(saltenv) ?? new Map<string, TopEntry>();
      const earlier = strategy === 'merge_all' ? section.get(entry.target) : undefined;
      sections.set(saltenv, section.set(entry.target, earlier ? joinEntries(earlier, entry) : entry));
    }
  };
  const addAll = (files: readonly TopFile[] = []) =>
    files.forEach((top) => top.forEach((entries, saltenv) => add(saltenv, entries)));
  if (strategy === 'merge') addAll(tops.get('base'));
  for (const [saltenv, files] of tops) {
    if (strategy === 'merge_all') addAll(files);
    // With `merge`, the base environment's section for another environment wins over that one's own.
    else if (!sections.has(saltenv)) {
      const usesDefault = strategy === 'same' && files.every((top) => top.size === 0);
      for (const top of (usesDefault ? tops.get(setting(opts, 'default_top')) : files) ?? [])
        add(saltenv, top.get(saltenv));
    }
  }
  return sections;
}

function joinEntries(earlier: TopEntry, later: TopEntry): TopEntry {
  const isNew = (item: TopEntry['items'][number]) =>
    !('name' in item) || !earlier.items.some((other) => 'name' in other && other.name === item.name);
  return {
    ...later,
    matcher: later.matcher ?? earlier.matcher,
    items: [...earlier.items, ...later.items.filter(isNew)],
  };
}
