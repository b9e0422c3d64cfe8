// `file.recurse`.
import { bindArguments } from '../../../contract/bind.ts';
import { defineState, type Outcome, type Plan, type StateContext, succeeded } from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import { showStrayBytes } from '../../../lang/encodings.ts';
import { Dict, dict, type MaybePromise } from '../../../lang/values.ts';
import { BrineError, failure, failureCodeOf, messageOf } from '../../../system/failure.ts';
import { requireSource, type Source } from '../../cp/sources.ts';
import { checkOwner, formatMode, makeDirectories, modeOrKeepParam, modeParam, ownerOf } from '../metadata.ts';
import { isDirectory, isFile, lstatOf, plainPath, statOf } from '../paths.ts';
import { removeEntry, removePath } from '../tree.ts';
import { directory, planDirectory } from './directory.ts';
import { planFile, type WantedFile } from './ensure-file.ts';
import { planSymlink, symlink } from './links.ts';
import { perFileParams, sharedWishes, stateVariables } from './managed.ts';
import { findStale, pathsOf, type Selection, selectFiles, selectionParams, topmost } from './selection.ts';
import { renderIfTemplate } from './source-content.ts';

const params = {
  ...selectionParams,
  ...perFileParams,
  clean: p.bool.default(false),
  dir_mode: modeParam,
  file_mode: modeOrKeepParam,
  sym_mode: modeParam,
  force_symlinks: p.bool.default(false),
  mode: p.value.optional(),
  // Parents are always made, and the file server's cache is its own business.
  makedirs: p.notNeeded,
  keep_source: p.notNeeded,
};

type RecurseArgs = Args<typeof params>;
type Step = readonly [path: string, planned: Outcome | Plan];

export const recurse = defineState({
  name: 'file.recurse',
  doc: 'Copies a directory from the file server, and can remove whatever else is there.',
  example: '/var/www/site:\n  file.recurse:\n    - source: salt://site\n    - clean: True',
  params,
  usesKeywords: ({ template }) => Boolean(template),
  async plan(context, args) {
    if (args.mode !== undefined)
      throw new BrineError('argument.invalid', 'file.recurse takes file_mode and dir_mode, not mode');
    const name = plainPath(args.name);
    checkOwner(context, ownerOf(args));
    const selection = await selectFiles(context, args);
    if (statOf(name) && !isDirectory(name))
      throw new BrineError('file.conflict', `${name} exists and is not a directory`);
    const steps = await planEntries(context, args, selection);
    const stale = args.clean ? topmost(await findStale(context, name, pathsOf(selection), args.exclude_pat)) : [];
    const removed = stale.length > 0 ? stale.map(({ path }) => showStrayBytes(path)) : undefined;
    const foreseen = summarize(name, steps);
    if (isDirectory(name) && !removed && !steps.some(([, step]) => 'apply' in step)) return foreseen;
    if (context.state.isTest && !foreseen.result) return foreseen;
    return {
      comment: [
        `The directory ${name} would be updated`,
        ...(removed?.map((path) => `${path} would be removed`) ?? []),
      ].join('\n'),
      changes: foreseen.changes,
      async apply() {
        makeDirectories(name, { ...ownerOf(args), mode: args.dir_mode });
        const done: Step[] = [];
        for (const [path, step] of steps) {
          // The directory itself is reported only when it existed and was wrong.
          const isNewRoot =
            path === name &&
            step.changes.get(name) instanceof Dict &&
            (step.changes.get(name) as Dict).has('directory');
          if (!isNewRoot) done.push([path, 'apply' in step ? await attempt(() => step.apply()) : step]);
        }
        // What stood in the way of a file or a directory has gone already, with all that was in it.
        for (const entry of stale)
          if (lstatOf(entry.parent.path)?.isDirectory() || entry.parent.path === name) removeEntry(entry);
        const outcome = summarize(name, done);
        if (removed) outcome.changes.set('removed', removed);
        return outcome.result ? { ...outcome, comment: `Directory ${name} updated` } : outcome;
      },
    };
  },
});

/** One file's failure does not stop the others. */
async function attempt<T extends Outcome | Plan>(action: () => MaybePromise<T>): Promise<T | Outcome> {
  try {
    return await action();
  } catch (error) {
    return { result: false, comment: messageOf(error), changes: new Dict(), failure: failure(failureCodeOf(error)) };
  }
}

function summarize(name: string, steps: readonly Step[]): Outcome {
  const changes = new Dict(steps.flatMap(([path, step]) => (step.changes.size > 0 ? [[path, step.changes]] : [])));
  const failures = steps.flatMap(([path, step]) =>
    'result' in step && !step.result ? [{ ...step, comment: `${path}: ${step.comment}` }] : [],
  );
  if (!failures[0]) return succeeded(`The directory ${name} is in the correct state`, changes);
  return { ...failures[0], comment: failures.map(({ comment }) => comment).join('\n'), changes };
}

async function planEntries(context: StateContext, args: RecurseArgs, selection: Selection): Promise<Step[]> {
  const steps: Step[] = [];
  const owner = ownerOf(args);
  const mode = (bits: number | undefined) => (bits === undefined ? undefined : formatMode(bits));
  for (const path of selection.directories) {
    const force = args.clean && lstatOf(path) !== undefined && !isDirectory(path);
    const given = dict({
      name: path,
      user: owner.user,
      group: owner.group,
      mode: mode(args.dir_mode),
      makedirs: true,
      force,
    });
    steps.push([path, await attempt(() => planDirectory(context, bindArguments(directory, [], given)))]);
  }
  for (const [path, target] of selection.symlinks) {
    const given = dict({
      name: path,
      target,
      user: owner.user,
      group: owner.group,
      mode: mode(args.sym_mode),
      makedirs: true,
      force: args.force_symlinks,
    });
    steps.push([path, await attempt(() => planSymlink(context, bindArguments(symlink, [], given)))]);
  }
  for (const [path, served] of selection.files) {
    steps.push([
      path,
      await attempt(() => planOneFile(context, args, path, { kind: 'salt', path: served, saltenv: selection.saltenv })),
    ]);
  }
  return steps;
}

async function planOneFile(
  context: StateContext,
  args: RecurseArgs,
  name: string,
  source: Source & { kind: 'salt' },
): Promise<Outcome | Plan> {
  if (!args.create && !isFile(name)) return succeeded('');
  const file = await requireSource(context, source);
  const mode = args.file_mode === 'keep' ? file.mode : args.file_mode;
  const wanted: WantedFile = {
    ...sharedWishes(args),
    name,
    mode,
    hasSource: true,
    makedirs: true,
    dirMode: args.dir_mode,
  };
  if (!args.replace && statOf(name)) return planFile(context, wanted);
  const variables = stateVariables(context, wanted, `salt://${source.path}?saltenv=${source.saltenv}`, args.kwargs);
  const content = await renderIfTemplate(context, args, source, file, variables);
  if (!args.clean || !isDirectory(name)) return planFile(context, { ...wanted, content });
  return {
    comment: `The directory ${name} would be replaced by a file`,
    changes: dict({ newfile: name }),
    async apply() {
      removePath(name);
      const step = await planFile(context, { ...wanted, content });
      return 'apply' in step ? step.apply() : step;
    },
  };
}
