// What the three kinds of repository have in common.
import { readFileSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { commaList, optionalSwitch, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import type { Dict, MaybePromise } from '../../lang/values.ts';
import { BrineError, errorCode } from '../../system/failure.ts';
import { parseSource, requireSource } from '../cp/sources.ts';

const off = p.bool.default(false);
const on = p.bool.default(true);

export const repositoryParams = {
  ppa: textOrNothing,
  copr: p.unsupported,
  aptkey: on,
  humanname: textOrNothing,
  enabled: optionalSwitch,
  disabled: optionalSwitch,
  comments: p.textList.optional(),
  file: textOrNothing,
  clean_file: off,
  dist: textOrNothing,
  comps: commaList.optional(),
  architectures: commaList.optional(),
  signedby: textOrNothing,
  key_url: textOrNothing,
  key_text: textOrNothing,
  keyid: p.textList.default([]),
  keyserver: textOrNothing,
  allow_insecure_key: on,
  refresh: optionalSwitch,
  refresh_db: optionalSwitch,
  saltenv: textOrNothing,
  consolidate: p.unsupported,
  ppa_auth: p.unsupported,
  keyid_ppa: p.unsupported,
  /** The options of a dnf repository. */
  options: p.keywords,
};
export type RepositoryArgs = Args<typeof repositoryParams>;

export interface Edit {
  readonly changes: Dict;
  write(): MaybePromise<void>;
}

/** Planning changes nothing, and gives undefined if there is nothing to do. */
export interface Repositories {
  list(): Dict;
  /** Empty if there is no such repository. */
  get(name: string): Dict;
  planPresent(name: string, args: RepositoryArgs): MaybePromise<Edit | undefined>;
  planAbsent(name: string, args: RepositoryArgs): MaybePromise<Edit | undefined>;
}

export function isDisabled({ enabled, disabled }: RepositoryArgs): boolean | undefined {
  if (enabled !== undefined && disabled !== undefined)
    throw new BrineError('argument.invalid', "give either 'enabled' or 'disabled', not both");
  return enabled === undefined ? disabled : !enabled;
}

/** A file that exists and cannot be read is an error, since it is about to be rewritten. */
export function readIfThere(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return '';
    throw error;
  }
}

export function checkKeyArguments({ key_url, allow_insecure_key }: RepositoryArgs): void {
  if (!allow_insecure_key && /^\s*http:/i.test(key_url))
    throw new BrineError('argument.invalid', "'key_url' is plain HTTP, and allow_insecure_key is False");
}

export async function fetchKey(context: Context, address: string, saltenv: string): Promise<Buffer> {
  return (await requireSource(context, parseSource(address.trim(), saltenv || context.saltenv))).read();
}
