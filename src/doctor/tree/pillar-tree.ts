// Checks every file under `pillar_roots`.
import { Dict } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { readIncludes } from '../../pillar/tree.ts';
import { resolveRelative } from '../../render/sls.ts';
import type { Checker } from './checker.ts';
import { isLiteral } from './outline.ts';
import { type Reader, startOf } from './reader.ts';
import { checkRoutines } from './routines.ts';
import { SlsNames } from './sls-names.ts';

/** Returns the number of SLS files. */
export async function checkPillarTree(checker: Checker, reader: Reader): Promise<number> {
  const { findings } = checker;
  const names = await SlsNames.list(checker, reader);
  const top = names.readTops();
  const sources = names.all().filter(({ file }) => !top.files.has(file));
  const outlines = sources.map((source) => ({ source, documents: reader.outline(source, source.name).documents }));
  for (const { source, documents } of outlines.filter((each) => !reader.borrowed.has(each.source.file))) {
    for (const data of documents.filter((each) => each instanceof Dict)) {
      checkRoutines(checker, data);
      const [listed, place] = [data.get('include'), locationOf(data, 'include') ?? startOf(source)];
      if (listed === undefined || (!Array.isArray(listed) && !isLiteral(place))) continue;
      for (const { name, location } of findings.attempt(place, 'malformed pillar', () => readIncludes(listed, place)) ??
        []) {
        // A relative name is also looked for at the top.
        const fromTop = name.replace(/^\.+/, '');
        if (fromTop !== name && names.matching(fromTop, source.saltenv).length > 0) continue;
        names.require(
          { name: resolveRelative(name, source.path) ?? fromTop, saltenv: source.saltenv, location },
          'missing include',
        );
      }
    }
  }
  return sources.length + top.files.size;
}
