// The `source` and `sources` of the states that add text to a file. These are templates unless told otherwise.
import type { StateContext } from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import { decodeLossless } from '../../../lang/encodings.ts';
import { str } from '../../../lang/repr.ts';
import { BrineError } from '../../../system/failure.ts';
import {
  bytesFrom,
  chooseSource,
  renderIfTemplate,
  sourceParams,
  templateParam,
  templateParams,
} from '../states/source-content.ts';

export const addedTextParams = {
  source: sourceParams.source,
  source_hash: sourceParams.source_hash,
  sources: p.textList.default([]),
  source_hashes: p.list.default([]),
  ...templateParams,
  template: templateParam.default('jinja'),
};

export async function readAddedTexts(context: StateContext, args: Args<typeof addedTextParams>): Promise<string[]> {
  if (args.source.length > 0 && args.sources.length > 0)
    throw new BrineError('argument.invalid', 'source and sources cannot be used together');
  const listed = args.sources.map((address, index) => ({
    source: [{ address }],
    source_hash: str(args.source_hashes[index] ?? ''),
  }));
  const texts: string[] = [];
  for (const given of args.source.length > 0 ? [args] : listed) {
    const options = {
      source_hash_name: undefined,
      skip_verify: !given.source_hash,
      verify_ssl: true,
      use_etag: false,
      keep_source: false,
    };
    const chosen = await chooseSource(context, { ...options, ...given }, '');
    try {
      texts.push(
        decodeLossless(await bytesFrom(await renderIfTemplate(context, args, chosen.source, await chosen.fetch()))),
      );
    } finally {
      chosen.release();
    }
  }
  return texts;
}
