// The `salt://` files and the template engines that a state's arguments name.
import { normalizeServedPath } from '../../files/roots.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, isTruthy, type Value } from '../../lang/values.ts';
import { parseSource } from '../../modules/cp/sources.ts';
import { isCopiedAsItIs, requireEngine } from '../../modules/cp/templates.ts';
import { templateParam } from '../../modules/file/states/source-content.ts';
import type { SeenState } from './arguments.ts';
import type { Place } from './branches.ts';
import type { Checker } from './checker.ts';
import { hasHole } from './holes.ts';
import { isPlain } from './outline.ts';
import type { Reader } from './reader.ts';

/** In other arguments, such as `contents`, an address is only text. */
const FILE_ARGUMENTS = ['source', 'sources', 'source_hash', 'key_url', 'requirements', 'identity'];

/** States whose `name` is an address, unless they have a `source`. */
const NAMED_BY_ADDRESS = /^(cmd\.(wait_)?script|cron\.file|file\.cached)$/;
/** States whose `source` must be a file. */
const READS_ONE_FILE = /^(file\.(managed|append|prepend|patch|blockreplace)|archive\.extracted|cmd\.(wait_)?script)$/;

function sourceKindOf(state: string): Use['wants'] {
  if (state === 'file.recurse') return 'folder';
  return READS_ONE_FILE.test(state) ? 'file' : undefined;
}

export function checkFiles(checker: Checker, reader: Reader, state: SeenState, ownSaltenv: string): void {
  const { low } = state;
  const [template, saltenv] = [low.get('template'), str(low.get('saltenv') ?? ownSaltenv)];
  const namesEngine = checker.features.states.get(state.name)?.params.template?.expects === templateParam.expects;
  const engine = namesEngine && isTruthy(template) && !hasHole(template) ? str(template!) : undefined;
  const enginePlace = state.placeOf('template');
  if (engine && enginePlace)
    checker.findings.attempt(enginePlace, `template engine ${engine}`, () => requireEngine(engine));

  const isNamed = NAMED_BY_ADDRESS.test(state.name) && !low.has('source');
  const isScript = isNamed && state.name.startsWith('cmd.');
  for (const argument of isNamed ? ['name'] : FILE_ARGUMENTS) {
    const place = state.placeOf(argument);
    if (!place) continue;
    const addresses = asList(low.get(argument)).map((item) => addressIn(item, argument));
    // Of a list in `source`, the first that exists is used.
    if (argument === 'source' && addresses.length > 1 && !isPlain(place)) continue;
    for (const choices of argument === 'source' ? [addresses] : addresses.map((each) => [each])) {
      const used = isScript ? choices.map((each) => each.split(' ')[0]!) : choices;
      const isContent = argument === 'source' || isNamed;
      checkChoices(checker, reader, used, {
        place,
        saltenv,
        engine: isContent ? engine : undefined,
        wants: isContent ? sourceKindOf(state.name) : undefined,
        takesAll: isPlain(place) && !['include_pat', 'exclude_pat', 'maxdepth'].some((each) => low.has(each)),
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
  readonly wants: 'file' | 'folder' | undefined;
  /** No pattern leaves a file of the folder out. */
  readonly takesAll: boolean;
}

function checkChoices(
  { findings }: Checker,
  reader: Reader,
  addresses: readonly string[],
  { place, saltenv, engine, wants, takesAll }: Use,
): void {
  const missing: { path: string; saltenv: string }[] = [];
  for (const address of addresses) {
    if (hasHole(address) || hasHole(saltenv)) {
      if (!/^(https?:|\/)/.test(address)) findings.unjudged(place, 'the address of a source is computed');
      continue;
    }
    const source = findings.attempt(place, `source ${address.split(':')[0]}://`, () => parseSource(address, saltenv));
    const meant = source?.kind === 'local' && wants ? address.replace(/^salt(:\/*|\/\/)/, '') : '';
    if (meant && !address.startsWith('/') && (/^salt(:|\/\/)/.test(address) || reader.find(saltenv, address)))
      findings.mistake(
        place,
        'missing source',
        `${address} is read as a path on the minion. Did you mean 'salt://${meant}'?`,
      );
    if (source?.kind !== 'salt') continue;
    const found = reader.find(source.saltenv, source.path);
    const { files, directories } = reader.roots.list(source.saltenv);
    const folder = normalizeServedPath(source.path) ?? '';
    const isFolder = !found && (folder === '.' || directories.includes(folder));
    if (!found && !isFolder) missing.push(source);
    else if (addresses.length === 1 && wants === (isFolder ? 'file' : 'folder'))
      reader.reportMissing(
        place,
        'missing source',
        `${address} is a ${isFolder ? 'folder' : 'file'}, and this state takes a ${wants}`,
      );
    const members = isFolder ? files.filter((path) => path.startsWith(`${folder}/`)) : [];
    for (const each of found ? [found] : members.flatMap((path) => reader.find(source.saltenv, path) ?? [])) {
      reader.borrowed.add(each.file);
      if (isFolder && !(wants === 'folder' && takesAll)) continue;
      if ((engine === 'jinja' || engine === 'py') && !isCopiedAsItIs(each.read(), engine))
        reader.template(each, engine);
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
