// Salt's permission syntax, read into a list of grants.
import { fnmatch } from '../../lang/fnmatch.ts';
import { compileRegex } from '../../lang/regex.ts';
import { repr, str } from '../../lang/repr.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { BrineError, messageOf } from '../../system/failure.ts';
import { compileTarget, type Target } from '../../target/match.ts';

export interface Call {
  readonly fun: string;
  readonly args: readonly Value[];
  readonly kwargs: Dict;
}

export interface Grant {
  /** What follows the `@` of a grant on the master: `runner`, `wheel`, or the name of a module. */
  readonly area?: string | undefined;
  /** Absent where it holds for every minion. */
  readonly minions?: Target | undefined;
  allows(call: Call): boolean;
}

/** A glob, or a regular expression for the whole text: how Salt matches the names of users. */
export function matchesName(pattern: string, name: string): boolean {
  if (pattern === name || fnmatch(name, pattern)) return true;
  try {
    return Boolean(compileRegex(pattern).fullmatch(name));
  } catch {
    return false;
  }
}

/** A directory takes 'Ann' and 'ann' for one user, so what limits a user must hold for every spelling of the name. */
export const foldName = (name: string) => name.normalize('NFKC').toLowerCase().replace(/\s+/g, ' ').trim();

export function matchesAnySpelling(pattern: string, name: string): boolean {
  return matchesName(pattern, name) || matchesName(pattern, foldName(name)) || foldName(pattern) === foldName(name);
}

/**
 * Salt takes any text that starts with a match, so `release-\d+` also lets `release-1; reboot` through. Here it must
 * match whole, or as the glob that `pkg.list*` was meant to be. Nothing passes that Salt would refuse.
 */
function compilePattern(pattern: Value): (text: string) => boolean {
  if (pattern instanceof Dict || Array.isArray(pattern)) throw new Error(`${repr(pattern)} is not a pattern`);
  try {
    const regex = compileRegex(str(pattern));
    // As a glob, `[a-z]*` would take anything after one letter.
    const mayBeGlob = !str(pattern).includes('[');
    return (text) => Boolean(regex.fullmatch(text) ?? (mayBeGlob && regex.match(text) && fnmatch(text, str(pattern))));
  } catch (error) {
    throw new Error(`${repr(pattern)} is not a regular expression such as '.*' (${messageOf(error)})`, {
      cause: error,
    });
  }
}

function compileFunction(pattern: Value): (fun: string) => boolean {
  const [matches, module] = [compilePattern(pattern), `${str(pattern).replace(/\.$/, '')}.`];
  return (fun) => matches(fun) || fun.startsWith(module);
}

/** `{args: [...], kwargs: {...}}`, in which None stands for any value. */
function compileArguments(condition: Value): (call: Call) => boolean {
  const named = condition instanceof Dict ? (condition.get('kwargs') ?? new Dict()) : null;
  if (!(condition instanceof Dict && named instanceof Dict))
    throw new Error(`${repr(condition)} must have the form {args: [...], kwargs: {...}}`);
  const stray = [...condition.keys()].find((key) => key !== 'args' && key !== 'kwargs');
  if (stray !== undefined) throw new Error(`${repr(stray)} is neither 'args' nor 'kwargs'`);
  const test = (pattern: Value) => {
    const matches = pattern === null ? () => true : compilePattern(pattern);
    return (value: Value | undefined) => value !== undefined && matches(str(value));
  };
  const byPlace = asList(condition.get('args')).map(test);
  const byName = Array.from(named, ([name, pattern]) => [name, test(pattern)] as const);
  return ({ args, kwargs }) =>
    byPlace.every((fits, index) => fits(args[index])) && byName.every(([name, fits]) => fits(kwargs.get(name)));
}

function compileCalls(items: Value): Grant['allows'] {
  const tests = asList(items).flatMap((item): Grant['allows'][] => {
    const entries = item instanceof Dict ? [...item] : [[item, new Dict()] as const];
    return entries.map(([pattern, conditions]) => {
      const [names, alternatives] = [compileFunction(pattern), asList(conditions).map(compileArguments)];
      return (call) => names(call.fun) && alternatives.some((fits) => fits(call));
    });
  });
  return (call) => tests.some((allows) => allows(call));
}

const areaOf = (name: string) => name.slice(1).replace(/^(runner|wheel)s$/, '$1');

/** `place` says whose list it is, for errors. */
export function readGrants(items: readonly Value[], nodegroups: Dict, place: string): Grant[] {
  const read = (item: Value): Grant[] => {
    if (typeof item === 'string' && item.startsWith('@')) return [{ area: areaOf(item), allows: () => true }];
    if (!(item instanceof Dict)) return [{ allows: compileCalls([item]) }];
    return Array.from(item, ([key, calls]) => {
      const [name, allows] = [str(key), compileCalls(calls)];
      if (name.startsWith('@')) return { area: areaOf(name), allows };
      return { minions: name === '*' ? undefined : compileTarget(name, 'compound', { nodegroups }), allows };
    });
  };
  try {
    return items.flatMap(read);
  } catch (error) {
    throw new BrineError('config.invalid', `in the permissions of ${place}: ${messageOf(error)}`);
  }
}

/** The items that a section of `external_auth`, or `publisher_acl`, has for a user. `*` is for those not named. */
export function itemsFor(section: Dict, user: string, groups: readonly string[], isPermissive: boolean): Value[] {
  const entries = Array.from(section, ([key, items]) => [str(key), asList(items)] as const);
  const isName = (key: string) => key !== '*' && !/^\^|%$/.test(key);
  const isUser = (key: string) => isName(key) && matchesName(key, user);
  const getsRest = isPermissive || !entries.some(([key]) => isName(key) && matchesAnySpelling(key, user));
  const applies = (key: string) =>
    key === '*' ? getsRest : key.endsWith('%') ? groups.includes(key.slice(0, -1)) : isUser(key);
  return entries.flatMap(([key, items]) => (applies(key) ? items : []));
}
