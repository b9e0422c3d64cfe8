// `file.managed`.
import { isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import { encodeText } from '../../../lang/encodings.ts';
import { str } from '../../../lang/repr.ts';
import { traverse } from '../../../lang/traverse.ts';
import { asList, type Dict, dict, isTruthy, type Value } from '../../../lang/values.ts';
import { BrineError } from '../../../system/failure.ts';
import { hashFile } from '../../../system/hashes.ts';
import { renderText } from '../../cp/templates.ts';
import {
  checkOwner,
  formatMode,
  modeOrKeepParam,
  modeParam,
  ownerOf,
  ownerParams,
  windowsParams,
} from '../metadata.ts';
import { isFile, pathParam, requireAbsolute, statOf } from '../paths.ts';
import { accumulatedFor } from './accumulated.ts';
import { planFile, type WantedFile } from './ensure-file.ts';
import { chooseSource, renderIfTemplate, sourceParams, templateParams } from './source-content.ts';

/** What `file.recurse` passes on for each of its files. */
export const perFileParams = {
  ...ownerParams,
  ...templateParams,
  replace: p.bool.default(true),
  create: p.bool.default(true),
  backup: p.text.optional(),
  show_changes: p.bool.default(true),
  show_diff: p.bool.optional(),
  follow_symlinks: p.bool.default(true),
  tmp_dir: p.text.default(''),
  tmp_ext: p.text.default(''),
  selinux: p.unsupported,
  ...windowsParams,
  kwargs: p.keywords,
};

const params = {
  name: pathParam,
  ...sourceParams,
  ...perFileParams,
  mode: modeOrKeepParam,
  attrs: p.text.optional(),
  makedirs: p.bool.default(false),
  dir_mode: modeParam,
  contents: p.value.default(null),
  contents_pillar: p.value.default(null),
  contents_grains: p.value.default(null),
  contents_newline: p.bool.default(true),
  contents_delimiter: p.text.default(':'),
  encoding: p.text.optional(),
  encoding_errors: p.text.default('strict'),
  allow_empty: p.bool.default(true),
  check_cmd: p.textList.default([]),
};

type ManagedArgs = Args<typeof params>;

export const managed = defineState({
  name: 'file.managed',
  doc: 'Gives a file its content, owner and mode, from a source, a template or inline contents.',
  example:
    "/etc/nginx/nginx.conf:\n  file.managed:\n    - source: salt://nginx/nginx.conf\n    - template: jinja\n    - mode: '0644'",
  params,
  usesKeywords: ({ template }) => Boolean(template),
  async plan(context, args) {
    const { name, mode } = args;
    const contents = inlineContents(context, args);
    if (!args.create && !isFile(name)) return succeeded(`File ${name} does not exist, and create is False`);
    const wanted: WantedFile = {
      ...sharedWishes(args),
      name: requireAbsolute(name),
      mode: mode === 'keep' ? undefined : mode,
      attrs: args.attrs,
      makedirs: args.makedirs,
      dirMode: args.dir_mode,
      check: args.check_cmd.some(Boolean)
        ? { commands: args.check_cmd, folder: args.tmp_dir, extension: args.tmp_ext }
        : undefined,
    };
    checkOwner(context, wanted);
    // Only a directory exists with a slash after its name, and this costs less than `stat`.
    if (existsSync(`${name}/`)) throw new BrineError('file.conflict', `${name} is a directory`);
    if (!args.replace && statOf(name)) return planFile(context, wanted);
    if (args.source.length > 0) return planFromSource(context, args, wanted);
    if (contents === null && Array.isArray(context.state.low.get('source')))
      throw new BrineError('source.not_found', 'the list of sources is empty');
    return planFile(context, {
      ...wanted,
      content: contents === null ? undefined : await encodeContents(context, args, wanted, contents),
    });
  },
});

export function sharedWishes(args: Args<typeof perFileParams>) {
  // Salt 3006 ignores show_diff, the old name, and shows the very secrets that it was written to hide.
  const showChanges = args.show_changes && args.show_diff !== false;
  return { ...ownerOf(args), backup: args.backup, showChanges, followSymlinks: args.follow_symlinks };
}

/** What a template sees of its state. */
export function stateVariables(
  context: StateContext,
  wanted: WantedFile,
  source: string | null,
  keywords: Dict,
): Dict[] {
  const { name, user = null, group = null, mode, attrs = null } = wanted;
  const own = { name, source, user, group, mode: mode === undefined ? null : formatMode(mode), attrs };
  return [keywords, dict({ ...own, accumulator: accumulatedFor(context, name) })];
}

async function planFromSource(context: StateContext, args: ManagedArgs, given: WantedFile): Promise<Outcome | Plan> {
  const chosen = await chooseSource(context, args, args.name);
  const { checksum, source } = chosen;
  // A file that already has the promised checksum needs no download.
  if (
    checksum &&
    source.kind === 'http' &&
    !args.template &&
    statOf(args.name, args.follow_symlinks)?.isFile() &&
    hashFile(args.name, checksum.algorithm) === checksum.hex
  ) {
    return planFile(context, given);
  }
  const file = await chosen.fetch();
  const wanted = {
    ...given,
    hasSource: true,
    mode: args.mode === 'keep' && source.kind !== 'http' ? file.mode : given.mode,
  };
  const content = await renderIfTemplate(
    context,
    args,
    source,
    file,
    stateVariables(context, given, chosen.address, args.kwargs),
  );
  const step = await planFile(context, { ...wanted, content });
  if ('apply' in step && !context.state.isTest)
    return { ...step, apply: () => Promise.resolve(step.apply()).finally(chosen.release) };
  chosen.release();
  return step;
}

/** Null if the state has none. */
function inlineContents(context: StateContext, args: ManagedArgs): Value {
  const given = (['contents', 'contents_pillar', 'contents_grains'] as const).filter((key) => args[key] !== null);
  const [key] = given;
  if (!key) return null;
  const rivals = [
    ...given,
    ...(args.source.length > 0 ? ['source'] : []),
    ...(args.mode === 'keep' ? ['mode: keep'] : []),
  ];
  if (rivals.length > 1) throw new BrineError('argument.invalid', `${rivals.join(' and ')} cannot be used together`);
  const lookUp = (path: Value) => {
    const found = traverse(key === 'contents_pillar' ? context.pillar : context.grains, path, args.contents_delimiter);
    if (found === undefined) throw new BrineError('argument.invalid', `${key}: there is no key '${str(path)}'`);
    return found;
  };
  const value = args[key];
  const contents =
    key === 'contents'
      ? value
      : Array.isArray(value)
        ? value.map((path) => str(lookUp(path))).join('\n')
        : lookUp(value);
  if (contents !== null && !args.allow_empty && !isTruthy(contents))
    throw new BrineError('argument.invalid', `${key} is empty, and allow_empty is False`);
  if (Array.isArray(contents) && contents.length === 0)
    throw new BrineError('argument.invalid', `${key} is an empty list`);
  return contents;
}

/** Each line of each part ends in a newline, whatever it ended in before. Binary data is taken as it is. */
async function encodeContents(
  context: StateContext,
  args: ManagedArgs,
  wanted: WantedFile,
  contents: Value,
): Promise<Buffer> {
  if (contents instanceof Uint8Array && (!isUtf8(contents) || contents.includes(0))) {
    if (args.template) throw new BrineError('argument.invalid', 'binary contents cannot be a template');
    return Buffer.from(contents);
  }
  const parts = contents instanceof Uint8Array ? [Buffer.from(contents).toString()] : asList(contents).map(str);
  let text = parts.map((part) => (part === '' ? '' : `${part.replace(/\r\n?/g, '\n').replace(/\n$/, '')}\n`)).join('');
  if (!args.contents_newline) text = text.replace(/(?<!\n)\n+$/, '');
  if (args.template) {
    const variables = [...stateVariables(context, wanted, null, args.kwargs), args.defaults, args.context];
    text = await renderText(context, { engine: args.template, variables }, text, `<contents of ${args.name}>`);
  }
  return encodeText(text, args.encoding, args.encoding_errors);
}
