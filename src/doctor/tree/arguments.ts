// Checks one state's arguments against its declaration.
import { bindArguments, declares, takesKeywords } from '../../contract/bind.ts';
import type { StateDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { didYouMean, nearest } from '../../lang/suggest.ts';
import { Dict, isTruthy, type Value } from '../../lang/values.ts';
import { COMMAND_OPTIONS, GENERAL_ARGUMENTS } from '../../state/keywords.ts';
import { BOOKKEEPING, UNSUPPORTED } from '../../state/run/arguments.ts';
import { hasSlots } from '../../state/run/slots.ts';
import type { Place } from './branches.ts';
import type { Checker } from './checker.ts';
import { hasHole } from './holes.ts';
import { isPlain } from './outline.ts';

/** One name of one state, as a sketch shows it. */
export interface SeenState {
  /** `file.managed`. */
  readonly name: string;
  readonly low: Dict;
  readonly place: Place;
  /** Undefined for an argument whose branch may never go with this function's. */
  placeOf(argument: string): Place | undefined;
}

/** Below this length, too many of a template's variables are near the name of some argument. */
const SHORTEST_MISSPELT_VARIABLE = 7;

export function checkArguments({ findings }: Checker, declaration: StateDeclaration, state: SeenState): void {
  const { low, name: owner } = state;
  const known = [
    ...Object.keys(declaration.params).filter((each) => declares(declaration, each)),
    ...GENERAL_ARGUMENTS,
  ];
  const usesKeywords = takesKeywords(declaration) && mayUseKeywords(declaration, low);
  for (const [key, value] of low) {
    const [name, place] = [str(key), state.placeOf(str(key))];
    if (!place || BOOKKEEPING.test(name)) continue;
    const topic = `argument ${owner} ${name}`;
    if (hasHole(name)) findings.unjudged(place, 'the name of an argument is computed');
    else if (declares(declaration, name)) {
      const param = declaration.params[name]!;
      if (isCertain(value, place))
        findings.attempt(place, topic, () =>
          bindArguments({ name: owner, params: { [name]: param } }, [], new Dict([[name, value]])),
        );
      else if (param.read === p.unsupported.read)
        findings.unjudged(
          place,
          'arguments that are unsupported unless they come out false',
          `${owner}: '${name}' is supported only as False or None`,
        );
    } else if (GENERAL_ARGUMENTS.has(name)) continue;
    else if (UNSUPPORTED.includes(name) && isTruthy(value))
      findings.unsupported(place, topic, `the argument '${name}' is not supported`);
    else if (COMMAND_OPTIONS.includes(name) && (low.has('onlyif') || low.has('unless'))) continue;
    else if (!usesKeywords)
      findings.mistake(
        place,
        topic,
        `${owner} has no argument '${name}', so it is ignored.${didYouMean(name, alike(name, known))}`,
      );
    else if (name.length >= SHORTEST_MISSPELT_VARIABLE && isNearMiss(name, known))
      findings.mistake(
        place,
        topic,
        `${owner} has no argument '${name}', and passes it on as it is.${didYouMean(name, known)}`,
      );
  }
}

/** Among so many short names, one that starts otherwise is seldom what was meant. The likeliest come first. */
function alike(name: string, known: readonly string[]): string[] {
  const candidates = known.filter((each) => each[0] === name[0] && each.length > 3);
  return [...candidates.filter((each) => each.startsWith(name)), ...candidates];
}

const isNearMiss = (name: string, known: readonly string[]) => {
  const meant = nearest(name, known);
  return meant !== undefined && Math.abs(meant.length - name.length) <= 1 && meant.slice(0, 3) === name.slice(0, 3);
};

/** In an entry with branches, a list or a dict may have lost items, or all of them. */
function isCertain(value: Value, place: Place): boolean {
  return !hasHole(value) && !hasSlots(value) && (isPlain(place) || (value !== null && typeof value !== 'object'));
}

function mayUseKeywords(declaration: StateDeclaration, low: Dict): boolean {
  const args = Object.entries(declaration.params).map(([name, { read, fallback }]) => {
    const given = low.get(name);
    return [name, (given === undefined || hasHole(given) ? given : read(given)) ?? fallback?.value];
  });
  return declaration.usesKeywords?.(Object.fromEntries(args)) ?? true;
}

export function missingArguments(declaration: StateDeclaration, low: Dict): string[] {
  const isRequired = (name: string) => declares(declaration, name) && !declaration.params[name]!.fallback;
  return Object.keys(declaration.params).filter((name) => isRequired(name) && !low.has(name));
}
