// Pillar's top files: how they merge, and which SLS they give a minion.
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import { Dict, dict, type Value } from '../lang/values.ts';
import { readTopFiles, selectSls, type SlsReference, type TopEntry, type TopFile } from '../render/top.ts';
import { topEntryMatches } from '../target/top.ts';

export interface Selected extends SlsReference {
  readonly isOptional?: boolean;
}

/** The top files of `topEnvironments` as one, with each environment's entries in merging order. */
export async function readPillarTop(
  context: Context,
  topEnvironments: readonly string[],
  only: string | undefined,
): Promise<TopFile> {
  const merged: TopFile = new Map();
  for (const environment of topEnvironments) {
    for (const top of await readTopFiles(context, environment, setting(context.opts, 'state_top'))) {
      for (const [saltenv, entries] of top) {
        if (only !== undefined && saltenv !== only) continue;
        const byTarget = new Map([...(merged.get(saltenv) ?? []), ...entries].map((entry) => [entry.target, entry]));
        merged.set(saltenv, [...byTarget.values()]);
      }
    }
  }
  for (const entries of merged.values()) entries.sort((a, b) => a.order - b.order);
  return merged;
}

export function selectPillarSls(context: Context, top: TopFile): Selected[] {
  const matches = (entry: TopEntry) =>
    topEntryMatches(entry, context, setting(context.opts, 'nodegroups'), context.log);
  const selected = new Map<string, Selected>();
  for (const entry of [...top.values()].flat()) {
    for (const reference of selectSls(entry, matches)) {
      const key = `${reference.saltenv}:${reference.name}`;
      const known = selected.get(key);
      selected.set(key, { ...(known ?? reference), isOptional: entry.ignoreMissing || known?.isOptional === true });
    }
  }
  return [...selected.values()];
}

/** As `pillar.show_top` gives it. */
export function topToData(top: TopFile): Dict {
  const itemsOf = ({ matcher, items }: TopEntry): Value[] => [
    ...(matcher === undefined ? [] : [dict({ match: matcher })]),
    ...new Set(items.flatMap((item) => ('name' in item ? item.name : []))),
  ];
  const sectionOf = (entries: TopEntry[]) => new Dict(entries.map((entry) => [entry.target, itemsOf(entry)]));
  return new Dict(Array.from(top, ([saltenv, entries]) => [saltenv, sectionOf(entries)]));
}
