// Picks out failures by their code: for `retry`, `onfail_codes` and `--detailed-exit-codes`.
import { fnmatch } from '../lang/fnmatch.ts';
import { repr } from '../lang/repr.ts';
import { didYouMean } from '../lang/suggest.ts';
import { asList, type Value } from '../lang/values.ts';
import { FAILURES } from './failure.ts';

export function matchesCode(code: string, patterns: readonly Value[]): boolean {
  return patterns.some((pattern) => typeof pattern === 'string' && fnmatch(code, pattern));
}

/** What is wrong with a user's list of codes and globs. A misspelt code would otherwise just never match. */
export function faultInCodes(given: Value): string | undefined {
  const [patterns, codes] = [asList(given), Object.keys(FAILURES)];
  if (patterns.length === 0) return 'names no failure code';
  const unknown = patterns.find((pattern) => !codes.some((code) => matchesCode(code, [pattern])));
  if (unknown === undefined) return undefined;
  return `has ${repr(unknown)}, which is no failure code.${typeof unknown === 'string' ? didYouMean(unknown, codes) : ''}`;
}

export interface FailureClass {
  readonly status: number;
  readonly meaning: string;
  readonly codes: readonly string[];
}

/** Scripts depend on these numbers. A code belongs to the first class that has it. */
export const FAILURE_CLASSES: readonly FailureClass[] = [
  {
    status: 10,
    meaning: 'The request, the settings or the state tree is wrong',
    codes: [
      'argument.*',
      'config.*',
      'function.not_found',
      'limit.*',
      'render.*',
      'requisite.not_found',
      'state.compile',
      'state.none',
      'target.none',
      'unsupported',
    ],
  },
  { status: 11, meaning: 'Pillar has errors', codes: ['pillar.*'] },
  {
    status: 12,
    meaning: 'The job did not run, or the master did not take it',
    codes: ['job.expired', 'master.*', 'store.*', 'state.disabled'],
  },
  { status: 13, meaning: 'The job was cut short, or its outcome is unknown', codes: ['job.*', 'interrupted'] },
  { status: 14, meaning: 'A server that a state needs cannot be reached', codes: ['*unreachable'] },
  { status: 15, meaning: 'Something else holds a lock', codes: ['*.locked', '*.busy'] },
  {
    status: 16,
    meaning: 'A signature, hash or host key is not the expected one',
    codes: ['pkg.signature', '*_mismatch'],
  },
  { status: 17, meaning: 'A package is missing', codes: ['pkg.not_found'] },
  { status: 18, meaning: 'Packages cannot be installed or removed', codes: ['pkg.*'] },
  { status: 19, meaning: 'A service cannot be controlled', codes: ['service.*'] },
  { status: 20, meaning: 'A command failed', codes: ['cmd.*', 'state.check_failed'] },
  { status: 21, meaning: 'A source is missing', codes: ['source.*'] },
  { status: 22, meaning: 'A disk is full', codes: ['disk.*'] },
  { status: 23, meaning: 'Access is denied', codes: ['permission.*', 'login.*'] },
  { status: 24, meaning: 'A file or account is missing or in the way', codes: ['file.*', 'account.*'] },
  { status: 25, meaning: 'A database refused', codes: ['database.*'] },
  { status: 29, meaning: 'Any other cause', codes: ['*'] },
];

/** For minions whose failures are of different classes. */
export const MIXED_STATUS = 30;

export function classOf(code: string): FailureClass {
  return FAILURE_CLASSES.find(({ codes }) => matchesCode(code, codes))!;
}

export function detailedStatus(codes: readonly string[]): number {
  const [first = 0, ...others] = new Set(codes.map((code) => classOf(code).status));
  return others.length > 0 ? MIXED_STATUS : first;
}
