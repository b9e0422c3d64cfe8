// Helpers for templates: merging, rendering, serializing and looking in the file roots.
import { posix } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { type Args, p } from '../../contract/params.ts';
import { MERGE_STRATEGIES, mergeDicts, updateDict } from '../../lang/merge.ts';
import { str } from '../../lang/repr.ts';
import { andThen, Dict, type MaybePromise, type Value } from '../../lang/values.ts';
import { renderServed, renderText } from '../../render/pipeline.ts';
import { BrineError } from '../../system/failure.ts';
import { banner } from './banner.ts';
import { serializing } from './serializing.ts';

const merging = {
  strategy: p.oneOf(...MERGE_STRATEGIES).default('smart'),
  renderer: p.notNeeded,
  merge_lists: p.bool.default(false),
};

function mergeAll(dicts: readonly Value[], { strategy, merge_lists }: Args<typeof merging>): Dict {
  return dicts.reduce<Dict>((merged, each) => {
    if (!(each instanceof Dict))
      throw new BrineError('argument.invalid', 'slsutil.merge_all: every item must be a dict');
    return mergeDicts(merged, each, strategy, merge_lists);
  }, new Dict());
}

const hasFile = ({ files }: Context, saltenv: string, path: string) =>
  andThen(files.find(saltenv, path), (file) => file !== undefined);
const hasFolder = ({ files }: Context, saltenv: string, path: string) =>
  andThen(files.list(saltenv), ({ directories }) => directories.includes(path));
const hasPath = (context: Context, saltenv: string, path: string) =>
  andThen(hasFile(context, saltenv, path), (found) => found || hasFolder(context, saltenv, path));

function existence(
  name: string,
  what: string,
  test: (context: Context, saltenv: string, path: string) => MaybePromise<boolean>,
) {
  return defineFunction({
    name: `slsutil.${name}`,
    doc: `Whether the file roots have ${what} at a path.`,
    example: `slsutil.${name} nginx/files`,
    params: { path: p.text, saltenv: p.text.default('base') },
    run: (context, { path, saltenv }) => test(context, saltenv, path),
  });
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'slsutil.update',
    doc: 'Merges the second dict into the first, which it changes.',
    example: `slsutil.update '{"a": 1}' '{"b": 2}'`,
    readOnly: true,
    params: { dest: p.dict, upd: p.dict, recursive_update: p.bool.default(true), merge_lists: p.bool.default(false) },
    run(_context, { dest, upd, recursive_update, merge_lists }) {
      if (recursive_update) return updateDict(dest, upd, merge_lists);
      for (const [key, value] of upd) dest.set(key, value);
      return dest;
    },
  }),
  defineFunction({
    name: 'slsutil.merge',
    doc: 'A new dict with the second merged over the first.',
    example: `slsutil.merge '{"a": [1]}' '{"a": [2]}' merge_lists=True`,
    readOnly: true,
    params: { obj_a: p.dict, obj_b: p.dict, ...merging },
    run: (_context, { obj_a, obj_b, strategy, merge_lists }) => mergeDicts(obj_a, obj_b, strategy, merge_lists),
  }),
  defineFunction({
    name: 'slsutil.merge_all',
    doc: 'A new dict with each of a list merged over those before it.',
    example: `slsutil.merge_all '[{"a": 1}, {"b": 2}]'`,
    readOnly: true,
    params: { lst: p.list, ...merging },
    run: (_context, args) => mergeAll(args.lst, args),
  }),
  defineFunction({
    name: 'slsutil.renderer',
    doc: 'Sends a file or a text through renderers. Other named arguments become template variables.',
    example: 'slsutil.renderer salt://web/init.sls',
    params: {
      path: p.text.optional(),
      string: p.text.optional(),
      default_renderer: p.text.default('jinja|yaml'),
      saltenv: p.text.default('base').keywordOnly(),
      sls: p.text.optional().keywordOnly(),
      context: p.dict.default(new Dict()).keywordOnly(),
      kwargs: p.keywords,
    },
    async run(context, { path, string, default_renderer: renderer, saltenv, sls, context: extra, kwargs }) {
      const request = { saltenv, sls, renderer, variables: new Dict([...extra, ...kwargs]) };
      if (!path) {
        if (!string) throw new BrineError('argument.invalid', "slsutil.renderer: needs 'path' or 'string'");
        return renderText(context, string, { ...request, file: '<string>' });
      }
      const { describeSource, parseSource, requireSource } = await import('../cp/sources.ts');
      const source = parseSource(path, saltenv);
      return renderServed(context, await requireSource(context, source), {
        ...request,
        file: source.kind === 'http' ? describeSource(source) : source.path,
      });
    },
  }),
  ...serializing,
  banner,
  defineFunction({
    name: 'slsutil.boolstr',
    doc: 'One of two texts, by the truth of a value.',
    example: 'slsutil.boolstr True on off',
    readOnly: true,
    params: { value: p.bool, true: p.value.default('true'), false: p.value.default('false') },
    run: (_context, args) => (args.value ? args.true : args.false),
  }),
  existence('file_exists', 'a file', hasFile),
  existence('dir_exists', 'a folder', hasFolder),
  existence('path_exists', 'a file or a folder', hasPath),
  defineFunction({
    name: 'slsutil.findup',
    doc: 'The nearest path with one of these names, from a folder of the file roots upwards.',
    example: 'slsutil.findup nginx/sites map.jinja',
    params: { startpath: p.value, filenames: p.textList, saltenv: p.text.default('base') },
    async run(context, { startpath, filenames, saltenv }) {
      const start = posix.join('.', str(startpath ?? '')).replace(/\/$/, '');
      if (start !== '.' && !(await hasPath(context, saltenv, start)))
        throw new BrineError('source.not_found', `'${start}' is not in the file roots`);
      for (let folder = start; ; folder = posix.dirname(folder)) {
        for (const name of filenames)
          if (await hasPath(context, saltenv, posix.join(folder, name))) return posix.join(folder, name);
        if (folder === '.')
          throw new BrineError(
            'source.not_found',
            `neither '${start}' nor a folder above it has ${filenames.join(' or ')}`,
          );
      }
    },
  }),
];
