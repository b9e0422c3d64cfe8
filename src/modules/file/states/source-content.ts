// The `source` of a state: choosing from a list, checking the hash, and rendering.
import type { Context } from '../../../contract/context.ts';
import type { StateContext } from '../../../contract/declare.ts';
import { type Args, p, Param } from '../../../contract/params.ts';
import type { ServedFile } from '../../../files/client.ts';
import { str } from '../../../lang/repr.ts';
import { asList, Dict, isTruthy, type Value } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { hashFile } from '../../../system/hashes.ts';
import { resolveChecksum } from '../../cp/checksums.ts';
import {
  type Checksum,
  checksumMismatch,
  describeSource,
  forgetDownload,
  parseSource,
  redact,
  requireSource,
  type Source,
  sourceExists,
} from '../../cp/sources.ts';
import { renderSource } from '../../cp/templates.ts';

export interface Candidate {
  readonly address: string;
  readonly hash?: string | undefined;
}

/** One source, or a list in which an entry may be `{source: hash}`. */
function readCandidates(value: Value): Candidate[] | undefined {
  const candidates = asList(isTruthy(value) ? value : null).map((item) => {
    const [[address, hash] = []] = item instanceof Dict ? item : [[item]];
    return typeof address === 'string' ? { address, hash: isTruthy(hash) ? str(hash!) : undefined } : undefined;
  });
  return candidates.every((each) => each !== undefined) ? candidates : undefined;
}

export const templateParam = new Param('the name of a template engine', (value) =>
  value === false ? '' : p.text.read(value),
);
/** An empty value counts as none, which is what a template that found nothing leaves behind. */
export const variablesParam = new Param('a dict', (value) =>
  isTruthy(value) ? p.dict.read(value) : new Dict(),
).optional();
export const templateParams = { template: templateParam.optional(), context: variablesParam, defaults: variablesParam };

export const sourceParams = {
  source: new Param('a source or a list of sources', readCandidates).default([]),
  source_hash: new Param('a checksum or the address of one', (value) =>
    isTruthy(value) ? p.text.read(value) : '',
  ).default(''),
  source_hash_name: p.text.optional(),
  skip_verify: p.bool.default(false),
  verify_ssl: p.bool.default(true),
  use_etag: p.bool.default(false),
  keep_source: p.bool.default(true),
};

export interface ChosenSource {
  readonly address: string;
  readonly source: Source;
  readonly checksum: Checksum | undefined;
  fetch(): Promise<ServedFile>;
  /** Honours `keep_source: False`, once the content has been used. */
  release(): void;
}

export async function chooseSource(
  context: StateContext,
  args: Args<typeof sourceParams>,
  destination: string,
): Promise<ChosenSource> {
  const { skip_verify: skipsVerify, verify_ssl: verifyTls, use_etag: useEtag } = args;
  const { address, hash = args.source_hash } = await firstAvailable(context, args.source, verifyTls);
  const source = parseSource(address, context.saltenv);
  // The file server vouches for its own files.
  const names = { hashName: args.source_hash_name, destination, source: address };
  const checksum =
    hash && !skipsVerify && source.kind !== 'salt'
      ? await resolveChecksum(context, hash, names, { verifyTls })
      : undefined;
  if (source.kind === 'http' && !checksum && !skipsVerify && !useEtag) {
    throw new BrineError(
      'argument.invalid',
      `${redact(address)} cannot be verified: give source_hash, or set skip_verify or use_etag`,
    );
  }
  return {
    address,
    source,
    checksum,
    async fetch() {
      const file = await requireSource(context, source, { checksum, verifyTls, useEtag, reuseCached: true });
      const actual = checksum && source.kind === 'local' ? hashFile(source.path, checksum.algorithm) : undefined;
      if (checksum && actual && actual !== checksum.hex)
        throw checksumMismatch(describeSource(source), checksum, actual);
      return file;
    },
    release() {
      if (!args.keep_source && source.kind === 'http') forgetDownload(context, source.url);
    },
  };
}

export async function firstAvailable(
  context: Context,
  candidates: readonly Candidate[],
  verifyTls: boolean,
): Promise<Candidate> {
  if (candidates.length === 1) return candidates[0]!;
  for (const candidate of candidates) {
    if (await sourceExists(context, parseSource(candidate.address, context.saltenv), verifyTls)) return candidate;
  }
  const tried = candidates.map(({ address }) => redact(address)).join(', ');
  throw new BrineError('source.not_found', `none of the sources was found in saltenv '${context.saltenv}': ${tried}`);
}

/** `given` holds the state's own variables, which `defaults` and then `context` override. */
export async function renderIfTemplate(
  context: StateContext,
  args: Args<typeof templateParams>,
  source: Source,
  file: ServedFile,
  given: readonly Dict[] = [],
): Promise<Buffer | ServedFile> {
  if (!args.template) return file;
  const template = {
    engine: args.template,
    given,
    variables: [args.defaults, args.context],
    localPath: () => file.localPath(),
  };
  return renderSource(context, template, source, await file.read());
}

export async function bytesFrom(content: Buffer | ServedFile): Promise<Buffer> {
  return Buffer.isBuffer(content) ? content : content.read();
}
