// The `archive` module.
import { resolve } from 'node:path';
import { alsoNamed, brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { hasGlobCharacters } from '../../lang/fnmatch.ts';
import { splitWords } from '../../lang/shlex.ts';
import { dict } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { toolError } from '../../system/tools.ts';
import { runCommand } from '../cmd/run.ts';
import { parseChecksum } from '../cp/checksums.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { expandGlob } from '../file/glob.ts';
import { pathParam } from '../file/paths.ts';
import { extracted, trimParam } from './extracted.ts';
import { formatOf, layoutOf, type Member } from './members.ts';
import { extractInto } from './place.ts';
import { openTar } from './tar.ts';
import { listZip, openZip } from './zip.ts';

const text = p.text.optional();
const names = new Param('a list, or text with commas', (value) =>
  typeof value === 'string' ? value.split(',').map((each) => each.trim()) : p.textList.read(value),
);
const sourceParams = { saltenv: text, source_hash: text, use_etag: p.bool.default(false) };
const asOperand = (path: string) => (path.startsWith('-') ? `./${path}` : path);

async function fetched(context: Context, args: Args<typeof sourceParams> & { name: string }): Promise<string> {
  const options = { checksum: args.source_hash ? parseChecksum(args.source_hash) : undefined, useEtag: args.use_etag };
  return resolve(
    await (await requireSource(context, parseSource(args.name, args.saltenv ?? context.saltenv), options)).localPath(),
  );
}

async function linesFrom(
  context: Context,
  argv: string[],
  { cwd, template, runas }: Partial<Record<'cwd' | 'template' | 'runas', string | undefined>>,
) {
  const { retcode, stdout } = await runCommand(context, argv, { cwd, template, runas, redirect_stderr: true });
  if (retcode !== 0)
    throw toolError('function.failed', { program: argv[0]!, status: retcode ?? 1, stdout, stderr: '' });
  return stdout ? stdout.split('\n') : [];
}

function expanded(sources: readonly string[], cwd: string | undefined): string[] {
  const matches = (pattern: string) =>
    pattern.startsWith('/') || !cwd
      ? expandGlob(pattern)
      : expandGlob(resolve(cwd, pattern)).map((path) => path.slice(resolve(cwd).length).replace(/^\//, ''));
  return sources
    .flatMap((each) => (hasGlobCharacters(each) && matches(each).length > 0 ? matches(each) : [each]))
    .map(asOperand);
}

function describe(members: readonly Member[]) {
  const of = (kind: Member['kind']) =>
    members
      .filter((each) => each.kind === kind)
      .map(({ name }) => name)
      .sort();
  const tops = (kind: Member['kind']) =>
    [...layoutOf(members)]
      .flatMap(([path, own]) => (own === kind && !path.includes('/') ? [kind === 'directory' ? `${path}/` : path] : []))
      .sort();
  return dict({
    dirs: of('directory'),
    files: of('file'),
    links: of('link'),
    top_level_dirs: tops('directory'),
    top_level_files: tops('file'),
    top_level_links: tops('link'),
  });
}

const unzipParams = {
  zip_file: pathParam,
  dest: pathParam,
  excludes: names.default([]),
  options: text,
  template: p.unsupported,
  runas: p.unsupported,
  trim_output: trimParam,
  password: text,
  extract_perms: p.bool.default(true),
};

async function unzip(context: Context, args: Args<typeof unzipParams>, use_cmd_unzip: boolean): Promise<string[]> {
  const archive = openZip(context, resolve(args.zip_file), { ...args, use_cmd_unzip });
  return (await extractInto(resolve(args.dest), archive)).slice(0, args.trim_output);
}

export const functions = [
  brief(
    'archive.list salt://app.tar.gz',
    'The members of an archive; with verbose, by kind.',
    {
      name: p.text,
      archive_format: text,
      options: p.notNeeded,
      strip_components: p.int.default(0),
      clean: p.notNeeded,
      verbose: p.bool.default(false),
      ...sourceParams,
    },
    async (context, args) => {
      const [format, path] = [formatOf(args.name, args.archive_format), await fetched(context, args)];
      const members = (await (format === 'tar' ? openTar(context, path, []).list() : listZip(path)))
        .map(({ name, kind }) => ({ kind, name: name.split('/').slice(args.strip_components).join('/') }))
        .filter(({ name }) => name !== '');
      return args.verbose ? describe(members) : members.map(({ name }) => name).sort();
    },
  ),
  brief(
    'archive.is_encrypted /tmp/a.zip',
    'Whether a zip archive needs a password.',
    { name: p.text, clean: p.notNeeded, ...sourceParams },
    async (context, args) => listZip(await fetched(context, args)).some(({ isEncrypted }) => isEncrypted),
  ),
  brief(
    'archive.tar czf /tmp/etc.tar.gz /etc',
    'Runs tar with these options, and returns its output.',
    {
      options: p.text,
      tarfile: pathParam,
      sources: names.default([]),
      dest: text,
      cwd: text,
      template: text,
      runas: text,
    },
    (context, args) => {
      if (!args.options.trim()) throw new BrineError('argument.invalid', "archive.tar: 'options' is empty");
      return linesFrom(
        context,
        [
          'tar',
          ...splitWords(args.options),
          args.tarfile,
          ...(args.dest ? ['-C', args.dest] : []),
          ...expanded(args.sources, args.cwd),
        ],
        args,
      );
    },
  ),
  brief(
    'archive.gzip /tmp/log',
    'Compresses a file in place.',
    { sourcefile: pathParam, template: text, runas: text, options: p.text.default('') },
    (context, args) => linesFrom(context, ['gzip', ...splitWords(args.options), '--', args.sourcefile], args),
  ),
  brief(
    'archive.gunzip /tmp/log.gz',
    'Uncompresses a file in place.',
    { gzipfile: pathParam, template: text, runas: text, options: p.text.default('') },
    (context, args) => linesFrom(context, ['gunzip', ...splitWords(args.options), '--', args.gzipfile], args),
  ),
  alsoNamed(
    'archive.cmd_zip',
    brief(
      'archive.zip /tmp/etc.zip /etc',
      'Adds files to a zip archive, and returns their names.',
      { zip_file: pathParam, sources: names, template: text, cwd: text, runas: text, zip64: p.notNeeded },
      async (context, args) =>
        (
          await linesFrom(context, ['zip', '-r', asOperand(args.zip_file), ...expanded(args.sources, args.cwd)], args)
        ).map((line) => line.replace(/^\s*\w+: (.*) \(.*\)$/, '$1')),
    ),
  ),
  brief(
    'archive.unzip /tmp/a.zip /opt',
    'Extracts a zip archive, and returns the names.',
    unzipParams,
    (context, args) => unzip(context, args, false),
  ),
  brief(
    'archive.cmd_unzip /tmp/a.zip /opt',
    'As archive.unzip, always with the unzip program.',
    unzipParams,
    (context, args) => unzip(context, args, true),
  ),
];

export const states = [extracted];

export const notes = [
  'An archive is extracted into a private folder inside the target and then moved into place, so a damaged one ' +
    'changes nothing, even with `clean`. A member with `..` in its name is refused, as are the tar options `-P` ' +
    'and `-C`, and no link in the archive or the target is followed. `archive.tar` is plain tar, without these ' +
    'checks.',
  'Tar archives need GNU tar and their decompressor. Zip archives need `unzip` only for `password`, `options`, ' +
    '`use_cmd_unzip` or a method other than deflate; creating one needs `zip`. rar is not supported.',
  '`test=True` fetches the archive and predicts exactly, where Salt always predicts a change. ' +
    '`source_hash_update` also works for `salt://` sources. `clean_parent` empties the target and keeps the ' +
    'directory itself. A program that fails, fails the job.',
];
