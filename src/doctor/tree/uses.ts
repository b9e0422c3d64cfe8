// What a state's arguments name: `salt://` files, template engines, and the functions that some states call.
import { normalizeServedPath } from '../../files/roots.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, isTruthy, type Value } from '../../lang/values.ts';
import { parseSource } from '../../modules/cp/sources.ts';
import { requireEngine } from '../../modules/cp/templates.ts';
import { templateParam } from '../../modules/file/states/source-content.ts';
import type { SeenState } from './arguments.ts';
import type { Place } from './branches.ts';
import type { Checker } from './checker.ts';
import type { Sort } from './features.ts';
import { hasHole } from './holes.ts';
import { isPlain } from './outline.ts';
import type { Reader } from './reader.ts';

/** In other arguments, such as `contents`, an address is only text. */
const FILE_ARGUMENTS = ['source', 'sources', 'source_hash', 'key_url', 'requirements', 'identity'];

/** States whose `name` is that of a feature. */
const NAMED_BY_STATE: Readonly<Record<string, Sort>> = {
  'salt.function': 'function',
  'salt.runner': 'runner',
  'beacon.present': 'beacon',
};

export function checkNamedFeatures({ features }: Checker, state: SeenState): void {
  const { name, low } = state;
  const check = (sort: Sort, argument: string, value = low.get(argument)) => {
    if (typeof value === 'string') features.require(sort, value, state.placeOf(argument) ?? state.place);
  };
  if (Object.hasOwn(NAMED_BY_STATE, name))
    check(NAMED_BY_STATE[name]!, low.has('beacon_module') ? 'beacon_module' : 'name');
  if (name === 'schedule.present') for (const sort of ['function', 'returner'] as const) check(sort, sort);
  if (!name.startsWith('module.')) return;
  const listed = [...low.keys()].map(str).filter((key) => key.includes('.') || hasHole(key));
  for (const key of listed) check('function', key, key.split(':')[0]);
  if (listed.length === 0 && (isPlain(state.place) || /^\w+\.\w+$/.test(str(low.get('name') ?? ''))))
    check('function', 'name');
}

export function checkFiles(checker: Checker, reader: Reader, state: SeenState, ownSaltenv: string): void {
  const { low } = state;
  const [template, saltenv] = [low.get('template'), str(low.get('saltenv') ?? ownSaltenv)];
  const namesEngine = checker.features.states.get(state.name)?.params.template?.expects === templateParam.expects;
  const engine = namesEngine && isTruthy(template) && !hasHole(template) ? str(template!) : undefined;
  const enginePlace = state.placeOf('template');
  if (engine && enginePlace)
    checker.findings.attempt(enginePlace, `template engine ${engine}`, () => requireEngine(engine));

  const isScript = /^cmd\.(wait_)?script$/.test(state.name) && !low.has('source');
  for (const argument of isScript ? ['name'] : FILE_ARGUMENTS) {
    const place = state.placeOf(argument);
    if (!place) continue;
    const addresses = asList(low.get(argument)).map((item) => addressIn(item, argument));
    // Of a list in `source`, the first that exists is used.
    if (argument === 'source' && addresses.length > 1 && !isPlain(place)) continue;
    for (const choices of argument === 'source' ? [addresses] : addresses.map((each) => [each])) {
      const used = isScript ? choices.map((each) => each.split(' ')[0]!) : choices;
      checkChoices(checker, reader, used, {
        place,
        saltenv,
        engine: argument === 'source' || isScript ? engine : undefined,
      });
    }
  }
}

/** `sources` has `name: address`, and `source` has `address: hash`. */
function addressIn(item: Value, argument: string): string {
  const [key = '', value = ''] = item instanceof Dict ? ([...item][0] ?? []) : [item, item];
  return str(argument === 'sources' ? value : key);
}

interface Use {
  readonly place: Place;
  readonly saltenv: string;
  readonly engine: string | undefined;
}

export function checkChoices(
  { findings }: Checker,
  reader: Reader,
  addresses: readonly string[],
  { place, saltenv, engine }: Use,
): void {
  const missing: { path: string; saltenv: string }[] = [];
  for (const address of addresses) {
    if (hasHole(address) || hasHole(saltenv)) {
      if (!/^(https?:|\/)/.test(address)) findings.unjudged(place, 'the address of a source is computed');
      continue;
    }
    const source = findings.attempt(place, `source ${address.split(':')[0]}://`, () => parseSource(address, saltenv));
    if (source?.kind !== 'salt') continue;
    const found = reader.find(source.saltenv, source.path);
    const { files, directories } = reader.roots.list(source.saltenv);
    const folder = normalizeServedPath(source.path) ?? '';
    const isFolder = !found && (folder === '.' || directories.includes(folder));
    if (!found && !isFolder) missing.push(source);
    const members = isFolder ? files.filter((path) => path.startsWith(`${folder}/`)) : [];
    for (const each of found ? [found] : members.flatMap((path) => reader.find(source.saltenv, path) ?? [])) {
      reader.borrowed.add(each.file);
      // Of a folder, patterns may leave some files out.
      if (isFolder) continue;
      if (engine === 'jinja' || engine === 'py') reader.template(each, engine);
    }
  }
  const [first] = missing;
  if (!first || missing.length < addresses.length) return;
  const folder = first.path.slice(0, first.path.lastIndexOf('/') + 1);
  const siblings = reader.roots
    .list(first.saltenv)
    .files.flatMap((path) => (path.startsWith(folder) ? path.slice(folder.length) : []));
  const message = `${addresses.join(' or ')} does not exist in the environment '${first.saltenv}'.`;
  reader.reportMissing(place, 'missing source', message + didYouMean(first.path.slice(folder.length), siblings));
}
