// Documentation, from declarations.
import { fnmatch } from '../lang/fnmatch.ts';
import { repr } from '../lang/repr.ts';
import type { Value } from '../lang/values.ts';
import type { Signature } from './bind.ts';
import { p, type Param } from './params.ts';

export interface Documented extends Signature {
  readonly doc: string;
  readonly example: string;
}

/** A parameter's default as a user would write it; None where it has none to show. */
export function defaultOf(param: Param<unknown>): Value {
  const value = param.fallback?.shown ?? param.fallback?.value ?? null;
  // Some parameters are read into plain objects, which are not values.
  return typeof value === 'object' && value?.constructor === Object ? null : (value as Value);
}

function describeParam(name: string, param: Param<unknown>): string {
  if (param.kind === 'rest') return `any number of ${name}`;
  if (param.kind === 'keywords') return 'further named arguments';
  if (param.read === p.unsupported.read) return `${name}: not supported`;
  if (param.read === p.notNeeded.read) return `${name}: accepted, and has no effect`;
  const shown = defaultOf(param);
  return `${name}: ${param.expects}${!param.fallback ? ', required' : shown === null ? '' : `, ${repr(shown)} by default`}`;
}

/** `command` is what goes before the example. */
export function describe({ doc, params, example }: Documented, command: string): string {
  const indented = (lines: string[]) => lines.map((line) => `    ${line}`).join('\n');
  const listed = Object.entries(params).map(([name, param]) => describeParam(name, param));
  const sections = [doc, ...(listed.length ? [`Arguments:\n${indented(listed)}`] : [])];
  return [...sections, `Example:\n${indented(`${command}${example}`.trimEnd().split('\n'))}\n`].join('\n\n');
}

/** Each pattern is a module, a full name or a glob. No pattern selects everything. */
export function selectNames(names: readonly string[], patterns: readonly string[]): string[] {
  const selects = (name: string, pattern: string) =>
    fnmatch(name, pattern) || name.startsWith(`${pattern.replace(/\.$/, '')}.`);
  return names.filter((name) => patterns.length === 0 || patterns.some((pattern) => selects(name, pattern)));
}
