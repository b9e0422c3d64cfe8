// Finds IDs that two files always declare, where the files always go together.
import { formatLocation } from '../../lang/source.ts';
import { addTo } from '../../state/compile/references.ts';
import { isUnconditional } from './branches.ts';
import type { Findings } from './findings.ts';
import { hasHole } from './holes.ts';
import type { Runs } from './runs.ts';
import type { Declared, StateFile } from './states.ts';

export function checkIds(findings: Findings, runs: Runs): void {
  const byId = new Map<string, [StateFile, Declared][]>();
  for (const file of runs.files) {
    const certain = file.declared.filter(({ id, place }) => isUnconditional(place) && !hasHole(id));
    for (const [id, state] of new Map(certain.map((each) => [each.id, each]))) addTo(byId, id, [file, state]);
  }
  const shared = new Map<StateFile, Declared[]>();
  for (const all of byId.values()) if (all.length > 1) for (const [file, state] of all) addTo(shared, file, state);
  if (shared.size === 0) return;

  const reported = new Set<Declared>();
  for (const files of runs.certain()) {
    const first = new Map<string, Declared>();
    for (const state of [...files].flatMap((file) => shared.get(file) ?? [])) {
      const other = first.get(state.id);
      if (!other) first.set(state.id, state);
      if (!other || (reported.has(state) && reported.has(other))) continue;
      reported.add(state).add(other);
      const message = `conflicting ID '${state.id}': ${formatLocation(other.place)} declares it too, in the same run`;
      findings.mistake(state.place, 'duplicate ID', message);
    }
  }
}
