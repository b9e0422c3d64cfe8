// The mine of a masterless minion, which holds only what that minion has sent to it.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Context, Mine } from '../../contract/context.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict } from '../../lang/values.ts';
import { dumpYaml } from '../../lang/yaml/dump.ts';
import { loadYaml } from '../../lang/yaml/load.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { compileTarget } from '../../target/match.ts';

export function localMine(context: Context): Mine {
  const path = join(context.folders.data, 'mine.yaml');
  const stored = existsSync(path) ? loadYaml(plainSource(readFileSync(path, 'utf8'), path)) : null;
  const mine = stored instanceof Dict ? stored : new Dict();
  return {
    async get(tgt, tgtType, names) {
      if (mine.size === 0 || !compileTarget(tgt, tgtType).matches(context)) return new Dict();
      return new Dict(
        names.flatMap((name) => (mine.has(name) ? [[name, new Dict([[context.id, mine.get(name)!]])]] : [])),
      );
    },
    async change(remove, set) {
      for (const name of remove === 'all' ? [...mine.keys()] : remove) mine.delete(name);
      for (const { name, value } of set) mine.set(name, value);
      mkdirSync(context.folders.data, { recursive: true, mode: 0o700 });
      writeAtomically(path, dumpYaml(mine, { sortKeys: false }), { mode: 0o600 });
    },
  };
}
