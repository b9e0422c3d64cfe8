// Looks a value up in the minion's settings, then grains, then pillar, then the master's settings in pillar.
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { mergeDicts } from '../../lang/merge.ts';
import { str } from '../../lang/repr.ts';
import { traverse } from '../../lang/traverse.ts';
import { deepCopy, Dict, dict, type MaybePromise, type Value } from '../../lang/values.ts';
import { isOnMaster, resolveSdb } from '../sdb/resolve.ts';
import { visibleSettings } from './visible.ts';

const DEFAULTS = dict({
  'aliases.file': '/etc/aliases',
  'ca.cert_base_path': '/etc/pki',
  'hosts.file': '/etc/hosts',
  'test.foo': 'unconfigured',
});
const SOURCE_SCHEMES = /^(salt|file|https?|ftp|swift|s3):/i;

const off = p.bool.default(false);
type Omitted = Partial<Record<'omit_opts' | 'omit_grains' | 'omit_pillar' | 'omit_master', boolean>>;

/** The first has the last word. */
function layers({ opts, grains, pillar }: Context, omitted: Omitted = {}): Dict[] {
  const all = [
    omitted.omit_opts || visibleSettings(opts),
    omitted.omit_grains || grains,
    omitted.omit_pillar || pillar,
    omitted.omit_master || pillar.get('master'),
    DEFAULTS,
  ];
  return all.filter((layer) => layer instanceof Dict);
}

function merged(context: Context, key: Value, delimiter: string, strategy: Value): Dict {
  const [top = null] = typeof key === 'string' ? key.split(delimiter) : Array.isArray(key) ? key : [key];
  if (strategy !== 'recurse' && strategy !== 'overwrite')
    context.log.warning(`config.get: '${str(strategy)}' is not a way to merge; using 'recurse'`);
  return layers(context).reduceRight((lower, layer) => {
    const part = layer.has(top) ? new Dict([[top, deepCopy(layer.get(top)!)]]) : new Dict();
    return mergeDicts(
      lower,
      part,
      strategy === 'overwrite' ? strategy : 'recurse',
      setting(context.opts, 'pillar_merge_lists'),
    );
  }, new Dict());
}

function withSdbResolved(context: Context, value: Value, isSetting: boolean): MaybePromise<Value> {
  const found = isSetting || !isOnMaster(context) ? resolveSdb(context, value) : undefined;
  return found === undefined ? value : found;
}

function combine(higher: Value | undefined, lower: Value | undefined): Value | undefined {
  if (higher instanceof Dict && lower instanceof Dict) return new Dict([...lower, ...higher]);
  return Array.isArray(higher) && Array.isArray(lower) ? [...higher, ...lower] : (higher ?? lower);
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'config.get',
    doc: 'The value at a path in the settings, grains or pillar, whichever has it first; with merge, in all of them merged.',
    example: 'config.get app:port 80',
    readOnly: true,
    params: {
      key: p.value,
      default: p.value.default(''),
      delimiter: p.text.default(':'),
      merge: p.value.default(null),
      omit_opts: off,
      omit_pillar: off,
      omit_master: off,
      omit_grains: off,
    },
    run(context, args) {
      for (const layer of args.merge === null
        ? layers(context, args)
        : [merged(context, args.key, args.delimiter, args.merge)]) {
        const value = traverse(layer, args.key, args.delimiter);
        if (value === undefined) continue;
        return withSdbResolved(context, value, value === traverse(context.opts, args.key, args.delimiter));
      }
      return args.default;
    },
  }),
  defineFunction({
    name: 'config.option',
    doc: 'A top-level value of the settings, grains or pillar; with wildcard, all whose names fit a glob.',
    example: 'config.option hosts.file',
    readOnly: true,
    params: {
      value: p.text,
      default: p.value.default(null),
      omit_opts: off,
      omit_grains: off,
      omit_pillar: off,
      omit_master: off,
      omit_all: off,
      wildcard: off,
    },
    run(context, args) {
      const sources = args.omit_all ? [DEFAULTS] : layers(context, args);
      if (!args.wildcard) {
        const value = sources.find((layer) => layer.has(args.value))?.get(args.value);
        return value === undefined ? (args.default ?? '') : value;
      }
      const found = new Dict(
        sources.reverse().flatMap((layer) => [...layer].filter(([name]) => fnmatch(str(name), args.value))),
      );
      return found.size > 0 ? found : (args.default ?? found);
    },
  }),
  defineFunction({
    name: 'config.merge',
    doc: "A top-level value of the settings, the master's settings and pillar, with dicts and lists joined.",
    example: 'config.merge schedule',
    readOnly: true,
    params: { value: p.text, default: p.value.default(''), omit_opts: off, omit_master: off, omit_pillar: off },
    run({ opts, pillar }, args) {
      const sources = [
        args.omit_opts || visibleSettings(opts),
        args.omit_master || pillar.get('master'),
        args.omit_pillar || pillar,
      ];
      const values = sources.filter((layer) => layer instanceof Dict).map((layer) => layer.get(args.value));
      return values.reduce(combine, undefined) ?? DEFAULTS.get(args.value) ?? args.default;
    },
  }),
  defineFunction({
    name: 'config.dot_vals',
    doc: 'The settings whose names start with a word and a dot.',
    example: 'config.dot_vals mysql',
    readOnly: true,
    params: { value: p.text },
    run({ opts, pillar }, { value }) {
      const entries = [pillar.get('master'), opts].flatMap((layer) => (layer instanceof Dict ? [...layer] : []));
      return new Dict(entries.filter(([name]) => str(name).startsWith(`${value}.`)));
    },
  }),
  defineFunction({
    name: 'config.items',
    doc: "All of the minion's settings.",
    example: 'config.items',
    readOnly: true,
    params: {},
    run: ({ opts }) => opts,
  }),
  defineFunction({
    name: 'config.backup_mode',
    doc: 'The given backup mode, or else the configured one.',
    example: 'config.backup_mode',
    readOnly: true,
    params: { backup: p.text.default('') },
    run: (context, { backup }) =>
      backup ||
      (layers(context)
        .find((layer) => layer.has('backup_mode'))
        ?.get('backup_mode') ??
        ''),
  }),
  defineFunction({
    name: 'config.manage_mode',
    doc: 'A file mode as four digits.',
    example: 'config.manage_mode 644',
    readOnly: true,
    params: { mode: p.value },
    run: (_context, { mode }) =>
      mode === null
        ? null
        : str(mode)
            .replace(/^['"]+|['"]+$/g, '')
            .replace(/^[0o]+/, '')
            .padStart(4, '0'),
  }),
  defineFunction({
    name: 'config.valid_fileproto',
    doc: "Whether a URL's scheme is one that Salt trees use for sources.",
    example: 'config.valid_fileproto salt://web/nginx.conf',
    readOnly: true,
    params: { uri: p.text },
    run: (_context, { uri }) => SOURCE_SCHEMES.test(uri),
  }),
];

export const notes = ['`gather_bootstrap_script` is not supported.'];
