// Checks what one state file declares, and collects what the checks across files need.
import { callsIn } from '../../reactor/render.ts';
import { str } from '../../lang/repr.ts';
import type { Location } from '../../lang/source.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { locationOf } from '../../lang/yaml/locations.ts';
import { resolveRelative } from '../../render/sls.ts';
import type { SlsReference } from '../../render/top.ts';
import { type Block, declarationsOf, emptyHigh, Problems } from '../../state/compile/high.ts';
import { type LowState, textOf, toLowStates } from '../../state/compile/low.ts';
import { parseSls } from '../../state/compile/parse.ts';
import { readReferences, type Reference } from '../../state/compile/references.ts';
import { verifyHigh } from '../../state/compile/verify.ts';
import { RESOLVED_REQUISITES, WAITING_REQUISITES } from '../../state/keywords.ts';
import { checkArguments, missingArguments, type SeenState } from './arguments.ts';
import { implies, type Place } from './branches.ts';
import type { Checker } from './checker.ts';
import { splitPlace } from './findings.ts';
import { hasHole, showHoles } from './holes.ts';
import { checkEngineCalls, checkNamedFeatures, namesIn } from './named.ts';
import { isLiteral, isPlain, type Outline } from './outline.ts';
import { type Reader, startOf } from './reader.ts';
import type { SlsFile } from './sls-names.ts';
import { checkFiles } from './uses.ts';

const REQUISITES = new Set<string>([...WAITING_REQUISITES, ...RESOLVED_REQUISITES, 'listen', 'listen_in']);
const REACTION = /^(?:(?:local|cmd|caller)\.(\w+\.\w+)|runner\.(\w+\.\w+)|wheel\.(\w+\.\w+))$/;

export interface Declared {
  readonly module: string;
  readonly id: string;
  /** What a requisite can call it. */
  readonly names: readonly string[];
  /** An `_in` requisite also finds a state by any of these. */
  readonly values: readonly string[];
  readonly place: Place;
}

export interface Need extends Reference {
  /** A requisite, `extend`, or the `sls` of an orchestration's step. */
  readonly requisite: string;
}

export interface StateFile {
  readonly source: SlsFile;
  /** It may declare more than this shows. */
  isOpen: boolean;
  readonly includes: SlsReference[];
  readonly declared: Declared[];
  readonly needs: Need[];
  /** Required arguments that a state lacks, unless `extend` or `use_in` brings them. */
  readonly lacks: { readonly id: string; readonly place: Place; readonly message: string }[];
}

const mappingsOf = ({ documents }: Outline) => documents.filter((data) => data instanceof Dict);

export function includesOf(source: SlsFile, outline: Outline): SlsReference[] {
  return mappingsOf(outline).flatMap((data) => {
    const items = asList(data.get('include'));
    return items.flatMap((item, index) => {
      const [saltenv, given] = item instanceof Dict && item.size === 1 ? [...item][0]! : [source.saltenv, item];
      if (given === null || typeof given === 'object') return [];
      const location = locationOf(items, index) ?? locationOf(data, 'include') ?? startOf(source);
      return { name: resolveRelative(str(given), source.path) ?? str(given), saltenv: str(saltenv), location };
    });
  });
}

function callsOf(outline: Outline): { fun: string; place: Location | undefined }[] {
  return mappingsOf(outline).flatMap((data) =>
    [...data].flatMap(([id, body]) => (callsIn(body) ?? []).map(({ fun }) => ({ fun, place: locationOf(data, id) }))),
  );
}

/** Pillar, maps and reactors are often kept among the states, under the same suffix. */
export function natureOf({ features }: Checker, outline: Outline): 'states' | 'reactor' | 'data' {
  const calls = callsOf(outline);
  if (calls.some(({ fun }) => REACTION.test(fun))) return 'reactor';
  const isDotted = (key: Value) => /^[a-z]\w*\.[a-z_]+$/.test(str(key));
  const hasArguments = (body: Value) =>
    body instanceof Dict
      ? [...body].some(
          ([key, items]) =>
            isDotted(key) && (Array.isArray(items) || features.hasModule('state', str(key).split('.')[0]!)),
        )
      : isDotted(body) && features.hasModule('state', str(body).split('.')[0]!);
  const bodies = mappingsOf(outline).flatMap((data) =>
    [...data].flatMap(([id, body]) => (id === 'extend' && body instanceof Dict ? [...body.values()] : [body])),
  );
  const isState = ({ fun }: { fun: string }) =>
    features.states.has(fun) ||
    features.isOwn('state', fun) ||
    (hasHole(fun) && features.hasModule('state', fun.split('.')[0]!));
  const hasOnlyIncludes = mappingsOf(outline).every((data) =>
    [...data.keys()].every((key) => key === 'include' || key === 'extend'),
  );
  return hasOnlyIncludes || calls.some(isState) || bodies.some(hasArguments) ? 'states' : 'data';
}

export function checkReactor({ features }: Checker, source: { file: string }, outline: Outline): void {
  for (const { fun, place = startOf(source) } of callsOf(outline)) {
    const [, called, runner, wheel] = REACTION.exec(fun) ?? [];
    if (called) features.require('function', called, place);
    if (runner) features.require('runner', runner, place);
    if (wheel) features.require('wheel function', wheel, place);
  }
}

/** The compiler's complaints, where rendering cannot be what puts them right. */
class CertainProblems extends Problems {
  constructor(private readonly report: (place: Place, text: string) => void) {
    super();
  }

  override add(location: Location | undefined, text: string): void {
    if (location && isLiteral(location)) this.report(location, showHoles(text));
  }
}

export function checkStateFile(checker: Checker, reader: Reader, source: SlsFile, outline: Outline): StateFile {
  const { findings } = checker;
  const start = startOf(source);
  const file: StateFile = {
    source,
    isOpen: outline.isOpen,
    includes: includesOf(source, outline),
    declared: [],
    needs: [],
    lacks: [],
  };
  const problems = new CertainProblems((place, text) => findings.mistake(place, 'malformed state', text));
  for (const data of outline.documents) {
    if (!(data instanceof Dict)) {
      if (data && !hasHole(data) && !outline.isOpen && outline.documents.length === 1)
        problems.add(start, 'an SLS must be a mapping of IDs');
      continue;
    }
    if (data.has('include') && !Array.isArray(data.get('include')))
      problems.add(locationOf(data, 'include'), "'include' must be a list");
    const incomplete = fillComputedBodies(data);
    const high = emptyHigh();
    parseSls(data, { sls: source.name, saltenv: source.saltenv, start }, high, problems);
    verifyHigh(high, problems);
    file.isOpen ||= [...data].some(
      ([id, body]) =>
        id !== 'include' && id !== 'extend' && !high.blocks.has(str(id)) && (body === null || hasHole(body)),
    );
    for (const block of high.extensions) {
      const [kind = 'id'] = block.declarations.keys();
      file.needs.push({ requisite: 'extend', kind, name: block.id, location: block.location });
    }
    for (const block of [...high.blocks.values(), ...high.extensions]) collectNeeds(block, file, problems);
    const extensions = { ...emptyHigh(), blocks: new Map(high.extensions.map((block) => [block.id, block])) };
    for (const state of toLowStates(extensions))
      if (state.low.get('fun') !== null) checkState(checker, reader, state, file, false);
    for (const state of toLowStates(high)) {
      const id = textOf(state, '__id__');
      const values = [...state.low.values()].filter((value) => typeof value === 'string');
      file.declared.push({
        module: textOf(state, 'state'),
        id,
        names: namesOf(state),
        values,
        place: high.blocks.get(id)!.location ?? start,
      });
      checkState(checker, reader, { ...state, location: placeOfFunction(data, state) }, file, !incomplete.has(id));
    }
    for (const [, { warnings, location }] of declarationsOf(high))
      if (isPlain(location)) reportWarnings(checker, warnings, location ?? start);
  }
  return file;
}

/** In the form `file: [managed]`, the function can have a branch of its own. */
function placeOfFunction(data: Dict, state: LowState): Location | undefined {
  const body = data.get(textOf(state, '__id__'));
  const items = body instanceof Dict ? body.get(textOf(state, 'state')) : undefined;
  return (Array.isArray(items) && locationOf(items, items.indexOf(textOf(state, 'fun')))) || state.location;
}

function namesOf(state: LowState): string[] {
  return [textOf(state, '__id__'), textOf(state, 'name')];
}

/** Gives a state whose arguments are computed an empty list, so that it still counts. Returns the IDs of such states. */
function fillComputedBodies(data: Dict): Set<Value> {
  const ids = new Set<Value>();
  for (const [id, body] of data) {
    if (!(body instanceof Dict) || id === 'extend') continue;
    for (const [key, items] of body) {
      const isComputed = Array.isArray(items)
        ? items.some((item) => typeof item === 'string' && hasHole(item))
        : !isLiteral(locationOf(body, key));
      if (isComputed) ids.add(id);
      if (isComputed && !Array.isArray(items)) body.set(key, []);
    }
  }
  return ids;
}

function collectNeeds({ id, declarations }: Block, file: StateFile, problems: Problems): void {
  for (const argument of [...declarations.values()].flatMap(({ args }) => args)) {
    if (!REQUISITES.has(argument.name)) continue;
    for (const reference of readReferences(argument, id, problems, []))
      file.needs.push({ ...reference, requisite: argument.name });
  }
}

function reportWarnings({ findings }: Checker, warnings: readonly string[], place: Place): void {
  for (const [own, text] of warnings.map(splitPlace))
    findings.mistake({ ...place, ...own }, 'ignored argument', showHoles(text));
}

function checkState(checker: Checker, reader: Reader, lowState: LowState, file: StateFile, isWhole: boolean): void {
  const { low, locations, location: place = startOf(file.source) } = lowState;
  if (low.get('fun') === null) return;
  const placeOf = (argument: string) => {
    const own = locations.get(argument) ?? (argument === 'name' ? place : undefined);
    return own && implies(own, place) ? own : undefined;
  };
  const state: SeenState = { name: `${textOf(lowState, 'state')}.${textOf(lowState, 'fun')}`, low, place, placeOf };
  checkFiles(checker, reader, state, file.source.saltenv);
  checkEngineCalls(checker, state);
  if (isPlain(place)) reportWarnings(checker, lowState.warnings, place);
  if (!checker.features.require('state', state.name, place)) return;
  const declaration = checker.features.states.get(state.name)!;
  checkArguments(checker, declaration, state);
  checkNamedFeatures(checker, state);
  for (const name of state.name === 'salt.state' ? namesIn(low.get('sls')) : [])
    file.needs.push({ requisite: 'sls', kind: 'sls', name, location: placeOf('sls') });
  if (!isWhole || !isPlain(place) || low.has('use') || hasHole([...low.keys()])) return;
  for (const name of missingArguments(declaration, low))
    file.lacks.push({
      id: textOf(lowState, '__id__'),
      place,
      message: `${state.name}: the argument '${name}' is missing`,
    });
}
