// The `kmod` module.
import { mkdirSync, readdirSync } from 'node:fs';
import { release } from 'node:os';
import { dirname } from 'node:path';
import { bindArguments } from '../../contract/bind.ts';
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { defineState, type StateContext, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { asList, Dict, dict } from '../../lang/values.ts';
import { readSystemFile, wordsByLine } from '../../system/read.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { openText, saveIfChanged } from '../file/edits/configured.ts';
import { withFinalNewline } from '../file/edits/text-file.ts';
import { isDirectory } from '../file/paths.ts';

const mod = new Param('the name of a kernel module', (value) => /^\w[\w-]*$/.exec(p.text.read(value) ?? '')?.[0]);
const mods = new Param('a list of kernel modules', (value) => {
  const names = asList(value).map(mod.read);
  return value !== null && names.every((name) => name !== undefined) ? names : undefined;
}).optional();
const [persist, comment] = [p.bool.default(false), p.bool.default(true)];

/** The kernel makes no difference between a dash and an underscore. */
const canonical = (name: string) => name.replaceAll('-', '_');
const namesOfFiles = (paths: readonly string[]) =>
  paths.flatMap((path) => /([^/]+)\.ko(\.\w+)?$/.exec(path)?.[1] ?? []).map(canonical);
const folder = () => `/lib/modules/${release()}`;
const builtIn = () => namesOfFiles(readSystemFile(`${folder()}/modules.builtin`)?.split('\n') ?? []);

function available(): string[] {
  const inFolder = (name: string) =>
    isDirectory(`${folder()}/${name}`) ? readdirSync(`${folder()}/${name}`, { recursive: true, encoding: 'utf8' }) : [];
  return [
    ...new Set([
      ...builtIn(),
      ...namesOfFiles(['kernel', 'extra', 'updates', 'weak-updates', 'misc'].flatMap(inFolder)),
    ]),
  ].sort();
}

async function lsmod(context: Context): Promise<string[][]> {
  return wordsByLine(outputOf(await runTool(context, ['lsmod']), 'function.failed')).slice(1);
}

const loaded = async (context: Context) => (await lsmod(context)).map(([name]) => name!);

/** Salt's file, so that a host keeps one list across a migration. */
const bootList = ({ grains }: Context) =>
  openText(grains.has('systemd') ? '/etc/modules-load.d/salt_managed.conf' : '/etc/modules');
const persistent = (context: Context) =>
  wordsByLine(bootList(context).text).flatMap(([name]) => (/^[#;]/.test(name!) ? [] : canonical(name!)));

async function load(context: Context, name: string, persists: boolean): Promise<string[]> {
  const before = await loaded(context);
  outputOf(await runTool(context, ['modprobe', '--', name]), 'function.failed');
  const changed = (await loaded(context)).filter((each) => !before.includes(each));
  if (!persists || persistent(context).includes(canonical(name))) return changed.sort();
  const file = bootList(context);
  const uncommented = file.text.replace(new RegExp(`^#[ \\t]*${name}[ \\t]*$`, 'm'), name);
  mkdirSync(dirname(file.path), { recursive: true });
  saveIfChanged(file, uncommented === file.text ? `${withFinalNewline(file.text)}${name}\n` : uncommented);
  return [...new Set([...changed, canonical(name)])].sort();
}

async function remove(context: Context, name: string, persists: boolean, comments: boolean): Promise<string[]> {
  const [isLoaded, isListed] = [
    (await loaded(context)).includes(canonical(name)),
    persists && persistent(context).includes(canonical(name)),
  ];
  if (isLoaded) outputOf(await runTool(context, ['rmmod', '--', name]), 'function.failed');
  if (isListed) {
    const file = bootList(context);
    saveIfChanged(
      file,
      file.text.replace(/^[ \t]*(\S+).*\n?/gm, (line, each: string) =>
        canonical(each) !== canonical(name) ? line : comments ? `#${line}` : '',
      ),
    );
  }
  return isLoaded || isListed ? [canonical(name)] : [];
}

export const functions = [
  brief('kmod.available', 'The modules of the running kernel.', {}, available),
  brief('kmod.check_available kvm', 'Whether the running kernel has a module.', { mod }, (_, args) =>
    available().includes(canonical(args.mod)),
  ),
  brief('kmod.lsmod', 'The loaded modules, with their sizes and users.', {}, async (context) =>
    (await lsmod(context)).map(([module, size, depcount, deps]) =>
      dict({ size, module, depcount, deps: deps?.split(',') ?? [] }),
    ),
  ),
  brief(
    'kmod.mod_list',
    'The loaded modules, or those listed for boot.',
    { only_persist: persist },
    async (context, args) => (args.only_persist ? persistent(context) : await loaded(context)).sort(),
  ),
  brief('kmod.is_loaded kvm', 'Whether a module is loaded.', { mod }, async (context, args) =>
    (await loaded(context)).includes(canonical(args.mod)),
  ),
  brief('kmod.load kvm', 'Loads a module, and returns all that came with it.', { mod, persist }, (context, args) =>
    load(context, args.mod, args.persist),
  ),
  brief('kmod.remove kvm', 'Unloads a module.', { mod, persist, comment }, (context, args) =>
    remove(context, args.mod, args.persist, args.comment),
  ),
];

function planEach(
  context: StateContext,
  names: readonly string[],
  participle: string,
  change: (name: string) => Promise<string[]>,
) {
  if (names.length === 0) return succeeded('The kernel modules are as they should be');
  const changesFor = (changed: readonly string[]) => new Dict(changed.map((name) => [name, participle]));
  const work = async () => {
    const changed: string[] = [];
    for (const name of names) changed.push(...(await change(name)));
    return changesFor(changed);
  };
  return unpredicted(context, planned(names.join(', '), participle, changesFor(names), work));
}

const namesOf = (args: { name: string; mods: string[] | undefined }) =>
  args.mods ?? bindArguments({ name: 'kmod', params: { name: mod } }, [args.name], new Dict()).name;

export const states = [
  defineState({
    name: 'kmod.present',
    doc: 'Loads one kernel module or several; with persist, also at each boot.',
    example: 'br_netfilter:\n  kmod.present:\n    - persist: True',
    params: { name: p.text, persist, mods },
    async plan(context, args) {
      const [present, listed] = [[...(await loaded(context)), ...builtIn()], persistent(context)];
      const isMissing = (name: string) =>
        !present.includes(canonical(name)) || (args.persist && !listed.includes(canonical(name)));
      return planEach(context, [namesOf(args)].flat().filter(isMissing), 'loaded', (name) =>
        load(context, name, args.persist),
      );
    },
  }),
  defineState({
    name: 'kmod.absent',
    doc: 'Unloads one kernel module or several; with persist, also takes them from the list for boot.',
    example: 'pcspkr:\n  kmod.absent',
    params: { name: p.text, persist, comment, mods },
    async plan(context, args) {
      const present = [...(await loaded(context)), ...(args.persist ? persistent(context) : [])];
      const names = [namesOf(args)].flat().filter((name) => present.includes(canonical(name)));
      return planEach(context, names, 'removed', (name) => remove(context, name, args.persist, args.comment));
    },
  }),
];

export const notes = [
  'A module that is built into the kernel counts as loaded, and dashes in a name as underscores. A failing `modprobe` or `rmmod` fails the job.',
  "It is tested with stand-ins for `lsmod`, `modprobe` and `rmmod`, since the real ones would change the host's kernel.",
];
