// `source_hash`: a checksum, or the address of a file of them.
import { basename } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { BrineError } from '../../system/failure.ts';
import { type Checksum, parseSource, redact, requireSource } from './sources.ts';

const ALGORITHM_BY_LENGTH = new Map([
  [32, 'md5'],
  [40, 'sha1'],
  [56, 'sha224'],
  [64, 'sha256'],
  [96, 'sha384'],
  [128, 'sha512'],
]);

/** The names under which a file of checksums may list the content. */
export interface ChecksumNames {
  readonly hashName?: string | undefined;
  readonly destination?: string | undefined;
  readonly source?: string | undefined;
}

/** `sha256=HEX`, `sha256:HEX` or bare hex. */
export function parseChecksum(text: string): Checksum {
  const [, named, hex = ''] = /^(?:(\w+)\s*[=:]\s*)?([\da-f]+)$/.exec(text.trim().toLowerCase()) ?? [];
  const algorithm = ALGORITHM_BY_LENGTH.get(hex.length);
  if (algorithm && (named ?? algorithm) === algorithm) return { algorithm, hex };
  const forms = Array.from(ALGORITHM_BY_LENGTH, ([length, name]) => `${name} (${length})`).join(', ');
  throw new BrineError(
    'argument.invalid',
    `'${redact(text)}' is not a checksum. The kinds, with their hex digits, are ${forms}`,
  );
}

export async function resolveChecksum(
  context: Context,
  sourceHash: string,
  names: ChecksumNames,
  { saltenv = context.saltenv, verifyTls = true } = {},
): Promise<Checksum> {
  if (!/^(\/|\w+:\/\/)/.test(sourceHash)) return parseChecksum(sourceHash);
  const file = await requireSource(context, parseSource(sourceHash, saltenv), { verifyTls });
  const found = findChecksum((await file.read()).toString(), names);
  if (!found) throw new BrineError('source.hash_mismatch', `${redact(sourceHash)} holds no checksum`);
  return found;
}

/** Reads GNU, BSD and "name hash" listings. When no line has one of the names, the first checksum is taken. */
export function findChecksum(listing: string, names: ChecksumNames, algorithm?: string): Checksum | undefined {
  const entries = listing.split('\n').flatMap((line) => {
    const hex = line
      .match(/(?<![a-z\d])[a-f\d]{32,128}(?![a-z\d])/gi)
      ?.find((each) => ALGORITHM_BY_LENGTH.has(each.length));
    const kind = ALGORITHM_BY_LENGTH.get(hex?.length ?? 0);
    if (!hex || !kind || kind !== (algorithm ?? kind)) return [];
    const listed = /^\w+ ?\((.*)\) ?=/.exec(line)?.[1] ?? line.replace(hex, '').trim().replace(/^\*/, '');
    return [{ listed, checksum: { algorithm: kind, hex: hex.toLowerCase() } }];
  });
  const byBasename = (name?: string) => entries.find(({ listed }) => name && basename(listed) === basename(name));
  const entry =
    entries.find(({ listed }) => listed === names.hashName) ??
    byBasename(names.destination) ??
    byBasename(names.source?.replace(/[?#].*/, '')) ??
    entries[0];
  return entry?.checksum;
}
