// Takes the files that `brine-cp` sends in parts. A file takes its name only when it is whole.
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { bindArguments } from '../../contract/bind.ts';
import { defineFunction } from '../../contract/declare.ts';
import { type Args, Param, p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { BrineError, failure, failureCodeOf, messageOf } from '../../system/failure.ts';
import { hashFile } from '../../system/hashes.ts';
import { writeContent } from '../file/content.ts';
import { makeDirectories } from '../file/metadata.ts';
import { isDirectory, pathParam, realPath, statOf } from '../file/paths.ts';

const MAX_PAYLOAD_BYTES = 64 << 20;
const ABANDONED_MS = 86_400_000;

const partParams = {
  /** Names the file among all that are on their way. */
  id: new Param('letters, digits and dashes', (value) => /^[\w-]{1,80}$/.exec(p.text.read(value) ?? '')?.[0]),
  dest: pathParam,
  /** The file's name, should `dest` be a directory. */
  name: p.text.default(''),
  is_directory: p.bool.default(false),
  makedirs: p.bool.default(false),
  mode: p.int.optional(),
  offset: p.int.default(0),
  length: p.int.default(0),
  /** Of the whole file, with its last part. */
  sha256: p.text.optional(),
};
type Part = Args<typeof partParams>;

/** Leaves the gathered parts in `draft` if more are to come. */
async function receive(part: Part, path: string, data: Uint8Array, draft: string): Promise<void> {
  if (part.makedirs) makeDirectories(resolve(part.is_directory ? path : dirname(path)));
  if (part.is_directory) return;
  if (!isDirectory(dirname(path))) throw new BrineError('file.not_found', `there is no directory ${dirname(path)}`);
  if (part.offset > 0 && statOf(draft)?.size !== part.offset)
    throw new BrineError('function.failed', 'an earlier part of the file is missing');
  writeFileSync(draft, data, { flag: part.offset > 0 ? 'a' : 'w', mode: 0o600 });
  if (part.sha256 === undefined) return;
  if ((await hashFile(draft, 'sha256')) !== part.sha256)
    throw new BrineError('source.hash_mismatch', 'the parts do not add up to the file that was sent');
  writeContent(realPath(resolve(path)), { path: draft }, statOf(path), { mode: part.mode });
  rmSync(draft);
}

function prepareDrafts(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_MS) rmSync(path, { force: true });
  }
}

export const receiveParts = defineFunction({
  name: 'cp.recv_parts',
  doc: 'Takes parts of files from `brine-cp`, which alone can call it. Gives the path and the outcome of each.',
  example: 'cp.recv_parts []',
  params: { parts: p.list, compressed: p.bool.default(false) },
  async run({ job, folders }, { parts, compressed }) {
    if (!job.payload) throw new BrineError('argument.invalid', 'this function is for brine-cp, and has got no content');
    let content = compressed ? gunzipSync(job.payload, { maxOutputLength: MAX_PAYLOAD_BYTES }) : job.payload;
    const [drafts, outcomes] = [join(folders.cache, 'incoming'), new Dict()];
    prepareDrafts(drafts);
    for (const given of parts) {
      const part = bindArguments({ name: 'cp.recv_parts', params: partParams }, [], p.dict.read(given) ?? new Dict());
      const isInside = !part.is_directory && (part.dest.endsWith('/') || isDirectory(part.dest));
      const [path, draft] = [isInside ? join(part.dest, part.name) : part.dest, join(drafts, part.id)];
      try {
        await receive(part, path, content.subarray(0, part.length), draft);
        outcomes.set(path, true);
      } catch (error) {
        rmSync(draft, { force: true });
        outcomes.set(path, messageOf(error));
        job.fail(1, failure(failureCodeOf(error)));
      }
      content = content.subarray(part.length);
    }
    return outcomes;
  },
});
