// Checks every file under `pillar_roots`.
import { Dict } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { readIncludes } from '../../pillar/tree.ts';
import { resolveRelative } from '../../render/sls.ts';
import type { Checker } from './checker.ts';
import { hasHole } from './holes.ts';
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
  const outlines = sources.map((source) => ({ source, ...reader.outline(source, source.name) }));
  const listed = top.entries.flatMap(({ items }) => items.filter((item) => 'name' in item));
  const used = new Set(listed.flatMap(({ name, saltenv }) => (hasHole(name) ? [] : names.matching(name, saltenv))));
  for (const { source, documents, isOpen } of outlines.filter((each) => !reader.borrowed.has(each.source.file))) {
    const [whole = null] = documents;
    if (
      used.has(source) &&
      !isOpen &&
      documents.length === 1 &&
      whole !== null &&
      !(whole instanceof Dict) &&
      !hasHole(whole)
    )
      findings.mistake(startOf(source), 'malformed pillar', 'a pillar SLS must be a mapping');
    for (const data of documents.filter((each) => each instanceof Dict)) {
      checkRoutines(checker, data);
      const [included, place] = [data.get('include'), locationOf(data, 'include') ?? startOf(source)];
      if (included === undefined || (!Array.isArray(included) && !isLiteral(place))) continue;
      for (const { name, location } of findings.attempt(place, 'malformed pillar', () =>
        readIncludes(included, place),
      ) ?? []) {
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
