// Pillar from folders, `hosts/ID` and `nodegroups/NAME`: folders become dicts and files become values.
import { isUtf8 } from 'node:buffer';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { setting } from '../../config/settings.ts';
import type { Context } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { updateDict } from '../../lang/merge.ts';
import { str } from '../../lang/repr.ts';
import { Dict, isTruthy, type Value } from '../../lang/values.ts';
import { renderText } from '../../render/pipeline.ts';
import { BrineError } from '../../system/failure.ts';
import { compileTarget } from '../../target/match.ts';
import { defineSource, harmlessId } from './source.ts';

const params = {
  root_dir: p.text,
  follow_dir_links: p.bool.default(false),
  debug: p.notNeeded,
  keep_newline: p.value.default(false),
  render_default: p.text.default('text'),
  renderer_blacklist: p.list.optional(),
  renderer_whitelist: p.list.optional(),
  template: p.bool.default(false),
};

export const fileTree = defineSource({
  name: 'file_tree',
  params,
  async load(given, args) {
    const opts = new Dict(given.opts)
      .set('renderer_blacklist', args.renderer_blacklist ?? [])
      .set('renderer_whitelist', args.renderer_whitelist ?? []);
    const context = { ...given, opts };
    const nodegroups = setting(opts, 'nodegroups');
    const pillar = new Dict();
    for (const root of rootFolders(context, args.root_dir)) {
      const groups = [...nodegroups.keys()]
        .map(str)
        .sort()
        .filter((name) => existsSync(join(root, 'nodegroups', name)));
      const own = groups.filter((name) => compileTarget(name, 'nodegroup', { nodegroups }).matches(context));
      for (const folder of [
        ...own.map((name) => join(root, 'nodegroups', name)),
        join(root, 'hosts', harmlessId(context)),
      ]) {
        if (existsSync(folder)) updateDict(pillar, await readFolder(context, folder, '', args));
      }
    }
    return pillar;
  },
});

function rootFolders({ opts }: Context, root: string): string[] {
  if (isAbsolute(root)) {
    if (!existsSync(root)) throw new BrineError('file.not_found', `the folder ${root} does not exist`);
    return [root];
  }
  const folders = setting(opts, 'pillar_roots').get(setting(opts, 'pillarenv') ?? '');
  if (!folders)
    throw new BrineError('config.invalid', "a relative 'root_dir' needs a pillarenv that is in pillar_roots");
  return folders.map((folder) => join(folder, root));
}

async function readFolder(context: Context, folder: string, prefix: string, args: Args<typeof params>): Promise<Dict> {
  const data = new Dict();
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const [path, relative] = [join(folder, entry.name), prefix + entry.name];
    const stats = statSync(path);
    if (stats.isFile()) data.set(entry.name, await readValue(context, path, relative, args));
    else if (!stats.isDirectory()) throw new BrineError('file.conflict', `${path} is neither a file nor a folder`);
    else
      data.set(
        entry.name,
        entry.isSymbolicLink() && !args.follow_dir_links
          ? new Dict()
          : await readFolder(context, path, `${relative}/`, args),
      );
  }
  return data;
}

async function readValue(context: Context, file: string, relative: string, args: Args<typeof params>): Promise<Value> {
  const keep = args.keep_newline;
  const keepsNewline = Array.isArray(keep)
    ? keep.some((glob) => fnmatch(relative, str(glob)) || fnmatch(`./${relative}`, str(glob)))
    : isTruthy(keep);
  const whole = readFileSync(file);
  const bytes = whole.at(-1) === 0x0a && !keepsNewline ? whole.subarray(0, -1) : whole;
  if (!isUtf8(bytes)) return bytes;
  return args.template
    ? renderText(context, bytes.toString(), { file, saltenv: 'base', renderer: args.render_default })
    : bytes.toString();
}
