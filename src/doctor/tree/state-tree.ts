// Checks every file under `file_roots`.
import type { Checker } from './checker.ts';
import { hasHole } from './holes.ts';
import { checkIds } from './ids.ts';
import { type Reader, startOf, type TreeFile } from './reader.ts';
import { Requisites } from './requisites.ts';
import { Runs } from './runs.ts';
import { type SlsFile, SlsNames } from './sls-names.ts';
import { checkReactor, checkStateFile, includesOf, natureOf, type StateFile } from './states.ts';

const LARGEST_TEMPLATE_BYTES = 1 << 20;
const NOT_TEMPLATES = /(^|\/)\.|\.(md|rst)$/;

/** `pillar` has the paths of the files that were read as pillar. Returns the number of SLS files. */
export async function checkStateTree(
  checker: Checker,
  reader: Reader,
  pillar: ReadonlyMap<string, string>,
): Promise<number> {
  // Where one root lies inside the other, a file belongs to the inner one.
  const isPillar = ({ file, path }: TreeFile) => (pillar.get(file) ?? path).length < path.length;
  const names = await SlsNames.list(checker, reader);
  const top = names.readTops();
  const sources = names.all().filter((source) => !top.files.has(source.file) && !isPillar(source));
  const outlines = new Map(sources.map((source) => [source, reader.outline(source, source.name)]));
  const listed = top.entries.flatMap(({ items }) => items.filter((item) => 'name' in item));
  const natures = new Map(Array.from(outlines, ([source, outline]) => [source, natureOf(checker, outline)]));
  const included = [...outlines].flatMap(([source, outline]) =>
    natures.get(source) === 'states' ? includesOf(source, outline) : [],
  );
  const applied = new Set(
    [...listed, ...included].flatMap(({ name, saltenv }) => (hasHole(name) ? [] : names.matching(name, saltenv))),
  );

  const files: StateFile[] = [];
  const check = (source: SlsFile) => files.push(checkStateFile(checker, reader, source, outlines.get(source)!));
  for (const source of applied) if (outlines.has(source)) check(source);
  const others = sources.filter((source) => !applied.has(source));
  for (const source of others) {
    if (natures.get(source) === 'reactor') checkReactor(checker, source, outlines.get(source)!);
    else if (natures.get(source) === 'states' && !reader.borrowed.has(source.file)) check(source);
  }
  for (const source of others)
    if (natures.get(source) === 'data' && !reader.borrowed.has(source.file))
      checker.findings.unjudged(startOf(source), 'SLS files that nothing includes, and that do not look like states');

  const runs = new Runs(names, files, top.entries);
  new Requisites(checker, reader, names, runs).check();
  checkIds(checker.findings, runs);
  for (const saltenv of reader.roots.environments()) {
    for (const path of reader.roots.list(saltenv).files) {
      const source = NOT_TEMPLATES.test(path) ? undefined : reader.find(saltenv, path);
      if (!source || source.size > LARGEST_TEMPLATE_BYTES || isPillar(source)) continue;
      if (path.endsWith('.jinja')) reader.template(source);
      else checker.findings.attempt(startOf(source), 'unreadable file', () => reader.possibleTemplate(source));
    }
  }
  return sources.length + top.files.size;
}
