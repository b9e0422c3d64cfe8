// `archive.extracted`.
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../contract/declare.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { encodeLossless } from '../../lang/encodings.ts';
import { Dict, dict } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { readSystemFile } from '../../system/read.ts';
import { redact } from '../cp/sources.ts';
import { accountParam, checkOwner, metadataComparer, setMetadata } from '../file/metadata.ts';
import { isInside, lstatOf, pathParam, plainPath, realPath, requireAbsolute, statOf } from '../file/paths.ts';
import { chooseSource, type ChosenSource, sourceParams } from '../file/states/source-content.ts';
import { removePath, walkTree } from '../file/tree.ts';
import { formatOf, layoutOf, type Member } from './members.ts';
import { extractInto, type Placing } from './place.ts';
import { openTar, tarOptions } from './tar.ts';
import { openZip } from './zip.ts';

const off = p.bool.default(false);
export const trimParam = new Param('True, False or a number of names', (value) =>
  value === true ? 100 : value === false || value === 0 ? Infinity : p.int.read(value),
).default(Infinity, false);

const params = {
  name: pathParam,
  ...sourceParams,
  source_hash_update: off,
  skip_files_list_verify: off,
  password: p.text.optional(),
  options: p.text.optional(),
  list_options: p.notNeeded,
  force: off,
  overwrite: off,
  clean: off,
  clean_parent: off,
  user: accountParam,
  group: accountParam,
  if_missing: pathParam.optional(),
  trim_output: trimParam,
  use_cmd_unzip: off,
  extract_perms: p.bool.default(true),
  enforce_toplevel: p.bool.default(true),
  enforce_ownership_on: pathParam.optional(),
  archive_format: p.text.optional(),
  keep: p.bool.default(true),
};
type Arguments = Args<typeof params>;

const kindOf = (stats: Stats): Member['kind'] =>
  stats.isDirectory() ? 'directory' : stats.isSymbolicLink() ? 'link' : 'file';

function survey(
  target: string,
  layout: ReadonlyMap<string, Member['kind']>,
): { isIncomplete: boolean; inTheWay: string[] } {
  const [absent, inTheWay] = [new Set<string>(), new Array<string>()];
  for (const [path, kind] of layout) {
    const stats = absent.has(dirname(path)) ? undefined : lstatOf(encodeLossless(join(target, path)));
    if (stats && kindOf(stats) !== kind) inTheWay.push(join(target, path));
    if (!stats || kindOf(stats) !== kind) absent.add(path);
  }
  return { isIncomplete: absent.size > 0, inTheWay };
}

function wronglyOwned(roots: readonly string[], { user, group }: Arguments): { path: string; stats: Stats }[] {
  if (user === undefined && group === undefined) return [];
  const differences = metadataComparer({ user, group });
  return roots
    .flatMap((path) => {
      const stats = lstatOf(path);
      return stats ? [{ path, stats }, ...(stats.isDirectory() ? walkTree(path) : [])] : [];
    })
    .filter(({ stats }) => differences(stats).size > 0);
}

/** tar extracts into an empty folder, so what it would do about existing files is done on the way out of that. */
function keeperFor(options: readonly string[]): Placing['keeps'] {
  if (options.includes('--keep-newer-files')) return (present, extracted) => present.mtimeMs >= extracted.mtimeMs;
  return options.some((word) => /^(--(keep|skip)-old-files|-[a-zA-Z]*k[a-zA-Z]*)$/.test(word)) ? () => true : undefined;
}

/** The hash of the archive that was last seen for this target and source. */
function hashRecord(context: StateContext, target: string, address: string) {
  const path = join(
    context.folders.data,
    'archives',
    createHash('sha256').update(`${target}\0${address}`).digest('hex'),
  );
  const last = readSystemFile(path);
  const save = (hash: string) => {
    if (hash === last || context.state.isTest) return;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeAtomically(path, hash);
  };
  return { last, save };
}

async function planFrom(
  context: StateContext,
  args: Arguments,
  target: string,
  chosen: ChosenSource,
): Promise<Outcome | Plan> {
  const subject = redact(chosen.address);
  const format = formatOf(chosen.address, args.archive_format);
  if (args.password && format !== 'zip')
    throw new BrineError('argument.invalid', "'password' is only for zip archives");
  const record = hashRecord(context, target, chosen.address);
  if (args.skip_files_list_verify && chosen.checksum && record.last === chosen.checksum.hex)
    return succeeded(`${subject} was extracted before, and has the same hash`);
  const file = await chosen.fetch();
  const tracksHash = args.source_hash_update || args.skip_files_list_verify;
  const hash = tracksHash ? (chosen.checksum?.hex ?? (await file.hash())) : undefined;
  const options = format === 'tar' ? tarOptions(args.options) : [];
  const path = realPath(await file.localPath());
  const archive = format === 'tar' ? openTar(context, path, options) : openZip(context, path, args);
  const members = await archive.list();
  const layout = layoutOf(members);
  if (layout.size === 0) throw new BrineError('function.failed', `${subject} holds nothing to extract`);
  const tops = [...layout.keys()].filter((each) => !each.includes('/'));
  // To Salt, `./` is a single directory at the top.
  const isDotted = members.every(({ name }) => name.startsWith('./'));
  if (args.enforce_toplevel && !isDotted && (tops.length > 1 || layout.get(tops[0]!) !== 'directory'))
    throw new BrineError(
      'argument.invalid',
      `${subject} does not have a single directory at its top; set enforce_toplevel to False to extract it into ${target} anyway`,
    );

  const { isIncomplete, inTheWay } = survey(target, layout);
  if (inTheWay.length > 0 && !(args.force || args.clean || args.clean_parent))
    throw new BrineError(
      'file.conflict',
      `these are of another kind than in the archive; force replaces them: ${inTheWay.join(', ')}`,
    );
  const topPaths = tops.map((each) => join(target, each));
  const ownedRoots = args.enforce_ownership_on ? [args.enforce_ownership_on] : isDotted ? [realPath(target)] : topPaths;
  const enforceOwner = () => {
    const wrong = wronglyOwned(ownedRoots, args);
    for (const each of wrong) setMetadata(each.path, each.stats, { user: args.user, group: args.group });
    return wrong.length > 0 || undefined;
  };
  const isNewer = args.source_hash_update && record.last !== undefined && record.last !== hash;
  if (!args.overwrite && !isIncomplete && !isNewer) {
    if (hash) record.save(hash);
    if (wronglyOwned(ownedRoots, args).length === 0) return succeeded(`Everything in ${subject} is in ${target}`);
    return planned(`The owner of what is in ${target}`, 'corrected', dict({ 'updated ownership': true }), enforceOwner);
  }

  const extract = async () => {
    const isNew = !statOf(target);
    let removed: string[] = [];
    const prepare = (staging: string) => {
      const everything = () =>
        readdirSync(target)
          .map((name) => join(target, name))
          .filter((each) => !staging.endsWith(each.slice(target.length)));
      removed = (args.clean_parent ? everything() : args.clean ? topPaths : inTheWay).filter((each) =>
        removePath(each),
      );
    };
    const names = await extractInto(target, archive, {
      owner: { user: args.user },
      prepare,
      keeps: keeperFor(options),
    });
    const updated = enforceOwner();
    if (hash) record.save(hash);
    const shown = format === 'tar' && args.options === undefined ? names.map((name) => name.replace(/\/$/, '')) : names;
    return dict({
      removed: removed.length > 0 ? removed : undefined,
      'updated ownership': updated,
      directories_created: isNew ? [`${target}/`] : undefined,
      extracted_files: shown.slice(0, args.trim_output),
    });
  };
  return unpredicted(context, planned(subject, `extracted into ${target}`, dict({ extracted_files: tops }), extract));
}

export const extracted = defineState({
  name: 'archive.extracted',
  doc: 'Extracts a tar or zip archive if any of its members is missing. Members that exist are not compared.',
  example: '/opt:\n  archive.extracted:\n    - source: salt://app-1.0.tar.gz\n    - user: app',
  params,
  async plan(context, args) {
    const target = plainPath(requireAbsolute(args.name));
    if (args.source.length === 0)
      throw new BrineError('argument.invalid', "archive.extracted: the argument 'source' is missing");
    if (args.clean && args.clean_parent)
      throw new BrineError('argument.invalid', 'clean and clean_parent cannot be used together');
    if (args.clean_parent && realPath(target) === '/')
      throw new BrineError('argument.invalid', 'clean_parent would empty the root directory');
    if (
      args.enforce_ownership_on &&
      !isInside(plainPath(requireAbsolute(args.enforce_ownership_on)), target) &&
      plainPath(args.enforce_ownership_on) !== target
    )
      throw new BrineError('argument.invalid', `enforce_ownership_on must be within ${target}`);
    if (statOf(target)?.isDirectory() === false)
      throw new BrineError('file.conflict', `${target} exists and is not a directory`);
    if (args.if_missing && statOf(requireAbsolute(args.if_missing))) return succeeded(`${args.if_missing} exists`);
    checkOwner(context, args);
    const chosen = await chooseSource(context, { ...args, keep_source: args.keep_source && args.keep }, '');
    // An earlier state may be about to put it there.
    if (context.state.isTest && chosen.source.kind === 'local' && !statOf(chosen.source.path))
      return planned(chosen.address, 'extracted once it exists', new Dict(), () => {});
    const observed = await planFrom(context, args, target, chosen);
    if ('apply' in observed && !context.state.isTest)
      return { ...observed, apply: () => Promise.resolve(observed.apply()).finally(() => chosen.release()) };
    chosen.release();
    return observed;
  },
});
