// The steps of `file.managed` as functions, which custom states and `module.run` call with long lists of arguments.
import { mkdirSync } from 'node:fs';
import { createHash } from 'node:crypto';
import { dirname, join } from 'node:path';
import { brief } from '../../../contract/brief.ts';
import type { Context } from '../../../contract/context.ts';
import type { Outcome, Plan, StateContext } from '../../../contract/declare.ts';
import { type Args, p } from '../../../contract/params.ts';
import type { ServedFile } from '../../../files/client.ts';
import { encodeText } from '../../../lang/encodings.ts';
import { str } from '../../../lang/repr.ts';
import { Dict, dict, tuple, type Value } from '../../../lang/values.ts';
import { writeAtomically } from '../../../system/atomic.ts';
import { BrineError, failure } from '../../../system/failure.ts';
import { requireSource } from '../../cp/sources.ts';
import { flagChanges, readFlags, runTool } from '../flags.ts';
import { accountParam, formatMode, groupName, metadataChanges, modeParam, setMetadata, userName } from '../metadata.ts';
import { pathParam, requireStat } from '../paths.ts';
import { planFile, type WantedFile } from '../states/ensure-file.ts';
import { stateVariables } from '../states/managed.ts';
import { chooseSource, renderIfTemplate, sourceParams, templateParams } from '../states/source-content.ts';

const no = p.bool.default(false);
const name = pathParam;
const saltenv = p.text.optional();
const contents = p.content.optional();
const metadata = { user: accountParam, group: accountParam, mode: modeParam, attrs: p.text.optional() };
const selinux = { seuser: p.unsupported, serole: p.unsupported, setype: p.unsupported, serange: p.unsupported };
const { source, source_hash, source_hash_name, skip_verify, verify_ssl, use_etag } = sourceParams;
const { template, context: variables, defaults } = templateParams;
const hashedSource = { source, source_hash, source_hash_name };
/** `sfn` is a local copy of the source, and `source_sum` its `hash_type` and `hsum`, as `get_managed` returns them. */
const fetchedSource = { source, source_sum: p.value.default(null) };
const sfn = p.text.default('');

type Wishes = Args<typeof metadata> &
  Partial<Args<typeof sourceParams & typeof templateParams & typeof fetchedSource>> & {
    readonly name: string;
    readonly saltenv?: string | undefined;
    readonly sfn?: string;
    readonly contents?: string | Uint8Array | undefined;
    readonly encoding?: string | undefined;
    readonly encoding_errors?: string;
    readonly kwargs?: Dict;
  };

function asState(context: Context, args: Wishes, isTest: boolean): StateContext {
  const state = { id: args.name, sls: '', isTest, low: new Dict(), allLow: [], canResume: () => false };
  return { ...context, saltenv: args.saltenv ?? context.saltenv, state };
}

function wantedOf({ name: path, user, group, mode, attrs }: Wishes): WantedFile {
  return { name: path, user, group, mode, attrs, makedirs: false, showChanges: true };
}

async function contentOf(context: StateContext, args: Wishes): Promise<Buffer | ServedFile | undefined> {
  if (typeof args.contents === 'string') return encodeText(args.contents, args.encoding, args.encoding_errors);
  if (args.contents) return Buffer.from(args.contents);
  if (args.sfn) return requireSource(context, { kind: 'local', path: args.sfn });
  if (!args.source?.length) return undefined;
  const sum = args.source_sum instanceof Dict ? args.source_sum.get('hsum') : undefined;
  const how = {
    source: args.source,
    source_hash: args.source_hash || str(sum ?? ''),
    source_hash_name: args.source_hash_name,
    skip_verify: args.skip_verify ?? false,
    verify_ssl: args.verify_ssl ?? true,
    use_etag: args.use_etag ?? false,
    keep_source: true,
  };
  const chosen = await chooseSource(context, how, args.name);
  const given = stateVariables(context, wantedOf(args), chosen.address, args.kwargs ?? new Dict());
  const rendering = { template: args.template, context: args.context, defaults: args.defaults };
  return renderIfTemplate(context, rendering, chosen.source, await chosen.fetch(), given);
}

async function planFor(
  context: StateContext,
  args: Wishes & { readonly keep_mode?: boolean },
  further: Partial<WantedFile> = {},
): Promise<Outcome | Plan> {
  const content = await contentOf(context, args);
  const mode = args.keep_mode && content && !Buffer.isBuffer(content) ? content.mode : args.mode;
  return planFile(context, { ...wantedOf(args), mode, content, hasSource: Boolean(args.source?.length), ...further });
}

async function foreseenChanges(context: Context, args: Wishes): Promise<Dict> {
  const step = await planFor(asState(context, args, true), args);
  if ('result' in step && !step.result) throw new BrineError('file.conflict', step.comment);
  return step.changes;
}

/** Adds to the result that a custom state has built so far. */
function extendResult(given: Value, path: string, { result, comment, changes }: Outcome): Dict {
  const sofar = given instanceof Dict ? given : new Dict();
  const earlier = sofar.get('changes');
  const all = new Dict([...(earlier instanceof Dict ? earlier : []), ...changes]);
  return new Dict([
    ...dict({ name: path, comment: '', result: true }),
    ...sofar,
    ...dict({ changes: all, comment: comment || undefined, result: result ? undefined : false }),
  ]);
}

const checkParams = { name, ...hashedSource, ...metadata, template, context: variables, defaults, saltenv, contents };

export const managing = [
  brief(
    'file.check_perms /etc/sudoers {} root root 0440',
    'Sets an owner, a mode and attributes. Returns a state result and what they were.',
    { name, ret: p.value.default(null), ...metadata, follow_symlinks: no, ...selinux },
    async (context, args) => {
      const stats = requireStat(args.name, args.follow_symlinks);
      const changes = metadataChanges(stats, args);
      const flags = args.attrs === undefined ? [] : flagChanges(readFlags(args.name), args.attrs);
      if (flags.length > 0) changes.set('attrs', dict({ old: readFlags(args.name), new: args.attrs }));
      const isTest = context.opts.get('test') === true;
      if (!isTest) setMetadata(args.name, stats, args);
      if (!isTest && flags.length > 0) await runTool('chattr', ...flags, args.name);
      const result = extendResult(args.ret, args.name, { result: true, comment: '', changes });
      if (isTest && changes.size > 0) result.set('result', null);
      const found = dict({ luser: userName(stats.uid), lgroup: groupName(stats.gid), lmode: formatMode(stats.mode) });
      for (const [key, value] of changes) if (key !== 'attrs') found.set(`c${str(key)}`, value);
      return tuple([result, found]);
    },
  ),
  brief(
    "file.check_file_meta /etc/motd '' salt://motd {} root root 0644",
    'The changes that file.manage_file would make.',
    {
      name,
      sfn,
      ...fetchedSource,
      ...metadata,
      saltenv,
      contents,
      ...selinux,
      verify_ssl,
      follow_symlinks: p.notNeeded,
    },
    foreseenChanges,
  ),
  brief(
    'file.check_managed_changes /etc/motd salt://motd',
    'The changes that file.managed would make.',
    {
      ...checkParams,
      skip_verify,
      keep_mode: no,
      ...selinux,
      verify_ssl,
      follow_symlinks: p.notNeeded,
      kwargs: p.keywords,
    },
    foreseenChanges,
  ),
  brief(
    'file.check_managed /etc/motd salt://motd',
    'True or None, for whether file.managed would leave a file as it is, and a comment.',
    { ...checkParams, skip_verify, ...selinux, follow_symlinks: p.notNeeded, kwargs: p.keywords },
    async (context, args) => {
      const lines = Array.from(await foreseenChanges(context, args), ([key, value]) => `${str(key)}: ${str(value)}\n`);
      return tuple(
        lines.length
          ? [null, `These would change:\n${lines.join('')}`]
          : [true, `${args.name} is in the correct state`],
      );
    },
  ),
  brief(
    'file.get_managed /etc/motd jinja salt://motd',
    'Fetches and renders a source. Returns the path of the rendered file, its hash, and an error or nothing.',
    {
      name,
      template,
      ...hashedSource,
      ...metadata,
      saltenv,
      context: variables,
      defaults,
      skip_verify,
      verify_ssl,
      use_etag,
      kwargs: p.keywords,
    },
    async (context, args) => {
      let content;
      try {
        content = await contentOf(asState(context, args, false), args);
      } catch (error) {
        if (!(error instanceof BrineError)) throw error;
        return tuple(['', new Dict(), error.message]);
      }
      if (!content) return tuple(['', new Dict(), '']);
      if (!Buffer.isBuffer(content)) return tuple(['', dict({ hash_type: 'sha256', hsum: await content.hash() }), '']);
      const digest = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');
      // Named after its destination, so that copies do not pile up.
      const path = join(context.folders.cache, 'rendered', digest(args.name));
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeAtomically(path, content, { mode: 0o600 });
      return tuple([path, dict({ hash_type: 'sha256', hsum: digest(content) }), '']);
    },
  ),
  brief(
    "file.manage_file /etc/motd '' {} salt://motd {} root root 0644",
    'Gives a file its content, owner and mode, and returns a state result.',
    {
      name,
      sfn,
      ret: p.value.default(null),
      ...fetchedSource,
      ...metadata,
      saltenv,
      backup: p.text.optional(),
      makedirs: no,
      // `sfn` is already rendered.
      template: p.notNeeded,
      show_changes: p.bool.default(true),
      contents,
      dir_mode: modeParam,
      follow_symlinks: p.bool.default(true),
      skip_verify,
      keep_mode: no,
      encoding: p.text.optional(),
      encoding_errors: p.text.default('strict'),
      ...selinux,
      verify_ssl,
      use_etag,
      kwargs: p.keywords,
    },
    async (context, args) => {
      const { backup, makedirs, show_changes: showChanges, dir_mode: dirMode, follow_symlinks: followSymlinks } = args;
      const wishes = { ...args, template: undefined };
      const further = { backup, makedirs, showChanges, dirMode, followSymlinks };
      const step = await planFor(asState(context, wishes, false), wishes, further);
      const outcome = 'apply' in step ? await step.apply() : step;
      if (!outcome.result) context.job.fail(1, outcome.failure ?? failure('function.failed'));
      return extendResult(args.ret, args.name, outcome);
    },
  ),
];
