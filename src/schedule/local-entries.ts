// A minion's schedule or beacons: its settings, then its pillar, then what `schedule.*` and `beacons.*` have changed.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { placeOf } from '../config/place.ts';
import { setting } from '../config/settings.ts';
import { str } from '../lang/repr.ts';
import { plainSource } from '../lang/source.ts';
import { Dict, dict, type Value } from '../lang/values.ts';
import { dumpYaml } from '../lang/yaml/dump.ts';
import { loadYaml } from '../lang/yaml/load.ts';
import { writeAtomically } from '../system/atomic.ts';
import { type EntryKind, type EntrySources, localEntriesFile } from './local-file.ts';

/** In the file's `enabled`, and at the top of the settings, this name stands for all entries. */
export const ALL = 'enabled';

/** Salt saves its own housekeeping in `minion.d/_schedule.conf`. The link and the mine do that work here. */
const SALTS_OWN = /^__(mine_interval|master_alive|master_failback)/;

const dictIn = (from: Value | undefined) => (from instanceof Dict ? from : new Dict());

export class LocalEntries {
  /** By name. None hides an entry of the settings. */
  readonly #changed: Dict;
  readonly #enabled: Dict;
  readonly #file: string;

  constructor(
    readonly kind: EntryKind,
    private readonly sources: EntrySources,
  ) {
    const file = (this.#file = localEntriesFile(kind, sources));
    const stored = dictIn(existsSync(file) ? loadYaml(plainSource(readFileSync(file, 'utf8'), file)) : null);
    [this.#changed, this.#enabled] = [dictIn(stored.get('entries')), dictIn(stored.get('enabled'))];
  }

  get fromSettings(): Dict {
    return setting(this.sources.opts, this.kind);
  }

  get fromPillar(): Dict {
    return dictIn(this.sources.pillar.get(this.kind));
  }

  /** Each entry as it was written, or with `enabled` as it has been switched since. */
  all(): Dict {
    const entries = new Dict([...this.fromSettings, ...this.fromPillar, ...this.#changed]);
    for (const name of this.fromSettings.keys()) if (SALTS_OWN.test(str(name))) entries.delete(name);
    for (const [name, entry] of this.#changed) if (entry === null) entries.delete(name);
    for (const [name, isEnabled] of this.#enabled) {
      const entry = entries.get(name);
      if (name === ALL) entries.set(ALL, isEnabled);
      else if (entry instanceof Dict) entries.set(name, new Dict(entry).set('enabled', isEnabled));
      else if (Array.isArray(entry))
        entries.set(name, [
          ...entry.filter((item) => !(item instanceof Dict && item.size === 1 && item.has('enabled'))),
          dict({ enabled: isEnabled }),
        ]);
    }
    return entries;
  }

  /** To put before a complaint about an entry. */
  placeOf(name: Value): string {
    if (this.#changed.has(name)) return placeOf(this.#changed, name);
    return this.fromPillar.has(name) ? `pillar, under '${this.kind}': ` : placeOf(this.fromSettings, name);
  }

  /** None deletes it. */
  put(name: string, entry: Value): void {
    if (entry === null && !this.fromSettings.has(name)) this.#changed.delete(name);
    else this.#changed.set(name, entry);
    this.#enabled.delete(name);
    this.#save();
  }

  setEnabled(name: string, isEnabled: boolean): void {
    this.#enabled.set(name, isEnabled);
    this.#save();
  }

  /** Goes back to the settings and pillar. */
  reset(): void {
    for (const part of [this.#changed, this.#enabled]) part.clear();
    this.#save();
  }

  #save(): void {
    mkdirSync(join(this.#file, '..'), { recursive: true, mode: 0o700 });
    const content = dumpYaml(dict({ entries: this.#changed, enabled: this.#enabled }), {
      sortKeys: false,
      flowStyle: false,
    });
    writeAtomically(this.#file, content, { mode: 0o600, durable: true });
  }
}
