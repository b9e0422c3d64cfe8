// The `selinux` states for the contexts of files.
import type { Context } from '../../contract/context.ts';
import { defineState, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { awaiting } from '../../contract/predict.ts';
import { Dict, dict } from '../../lang/values.ts';
import { flag, outputOf, runTool, type Symptoms, valued } from '../../system/tools.ts';

const FILE_TYPES = {
  a: 'all files',
  f: 'regular file',
  d: 'directory',
  c: 'character device',
  b: 'block device',
  s: 'socket',
  l: 'symbolic link',
  p: 'named pipe',
} as const;
type FileType = keyof typeof FILE_TYPES;

const SYMPTOMS: Symptoms = [['file.not_found', /No such file or directory/]];
const RULE = new RegExp(String.raw`^(.+?) +(${Object.values(FILE_TYPES).join('|')}) +(\S+) *$`, 'gm');

const filetype = p.oneOf(...(Object.keys(FILE_TYPES) as FileType[])).default('a');
const optional = p.text.optional();

const run = async (context: Context, ...argv: string[]) =>
  outputOf(await runTool(context, argv), 'function.failed', SYMPTOMS);

/** A level such as `s0:c1` has colons of its own. */
function partsOf(label: string): Dict {
  const [sel_user, sel_role, sel_type, ...level] = label.split(':');
  return dict({ sel_user, sel_role, sel_type, sel_level: level.join(':') });
}

/** A local rule comes after the policy's own for the same pattern, and overrides it. */
async function findRule(context: Context, name: string, type: FileType, isLocal: boolean): Promise<Dict | undefined> {
  const listing = await run(context, 'semanage', 'fcontext', '--list', '--noheading', ...flag('--locallist', isLocal));
  const rule = [...listing.matchAll(RULE)].findLast(
    ([, pattern, kind]) => pattern === name && kind === FILE_TYPES[type],
  );
  return rule && partsOf(rule[3]!);
}

const present = defineState({
  name: 'selinux.fcontext_policy_present',
  doc: 'Keeps a rule that gives the paths which match a pattern an SELinux type.',
  example: "'/srv/www(/.*)?':\n  selinux.fcontext_policy_present:\n    - sel_type: httpd_sys_content_t",
  params: { name: p.text, sel_type: p.text, filetype, sel_user: optional, sel_level: optional },
  async plan(context, { name, sel_type, filetype: type, sel_user, sel_level }) {
    const rule = (await findRule(context, name, type, true)) ?? (await findRule(context, name, type, false));
    const differing = [...dict({ sel_type, sel_user, sel_level })].filter(([key, value]) => rule?.get(key) !== value);
    if (differing.length === 0) return succeeded(`The rule for ${name} is as it should be`);
    const changes = rule
      ? dict({
          old: new Dict([[name, new Dict(differing.map(([key]) => [key, rule.get(key) ?? null]))]]),
          new: new Dict([[name, new Dict(differing)]]),
        })
      : dict({ old: new Dict(), new: new Dict([[name, dict({ filetype: FILE_TYPES[type], sel_type })]]) });
    const options = [
      `--ftype=${type}`,
      `--type=${sel_type}`,
      ...valued('--seuser', sel_user),
      ...valued('--range', sel_level),
    ];
    const work = () => run(context, 'semanage', 'fcontext', rule ? '--modify' : '--add', ...options, '--', name);
    return unpredicted(context, planned(`The rule for ${name}`, rule ? 'changed' : 'added', changes, work));
  },
});

const absent = defineState({
  name: 'selinux.fcontext_policy_absent',
  doc: "Removes a local rule. The policy's own rules cannot be removed.",
  example: "'/srv/www(/.*)?':\n  selinux.fcontext_policy_absent",
  params: { name: p.text, filetype, sel_type: optional, sel_user: optional, sel_level: optional },
  async plan(context, { name, filetype: type, ...wanted }) {
    const rule = await findRule(context, name, type, true);
    if (!rule || [...dict(wanted)].some(([key, value]) => rule.get(key) !== value))
      return succeeded(`There is no such local rule for ${name}`);
    const old = new Dict([[name, new Dict([...dict({ filespec: name, filetype: FILE_TYPES[type] }), ...rule])]]);
    const work = () => run(context, 'semanage', 'fcontext', '--delete', `--ftype=${type}`, '--', name);
    return planned(`The rule for ${name}`, 'removed', dict({ old, new: new Dict() }), work);
  },
});

/** By path, the parts of its context that differ. Older releases of restorecon word it the second way. */
function readRelabelled(output: string): Dict {
  const lines = output.matchAll(
    /^(?:(?:Would relabel|Relabeled) (.+) from (\S+|<no context>) to |\S*restorecon reset (.+) context (\S*)->)(\S+)$/gm,
  );
  return new Dict(
    Array.from(lines, ([, path, before, olderPath, olderBefore, after]) => {
      const [old, now] = [partsOf(before ?? olderBefore!), partsOf(after!)];
      const apart = (one: Dict, other: Dict) => new Dict([...one].filter(([key, value]) => other.get(key) !== value));
      return [path ?? olderPath!, dict({ old: apart(old, now), new: apart(now, old) })];
    }),
  );
}

const applied = defineState({
  name: 'selinux.fcontext_policy_applied',
  doc: 'Relabels a path whose context is not the one that the rules give it.',
  example: '/srv/www:\n  selinux.fcontext_policy_applied:\n    - recursive: True',
  params: { name: p.text, recursive: p.bool.default(false) },
  async plan(context, { name, recursive }) {
    const restorecon = async (mode: string) =>
      readRelabelled(await run(context, 'restorecon', mode, '-v', ...flag('-R', recursive), '--', name));
    const changes = await restorecon('-n');
    if (changes.size === 0) return succeeded(`${name} has the context that the rules give it`);
    return unpredicted(
      context,
      planned(name, 'relabelled', changes, () => restorecon('-F')),
    );
  },
});

export const states = [
  awaiting(['cmd.not_started'], present),
  awaiting(['cmd.not_started'], absent),
  awaiting(['cmd.not_started', 'file.not_found'], applied),
];

export const notes = [
  'A rule that has another type is changed. Rules can be kept while SELinux is disabled; `restorecon` then does nothing.',
  'The rules are tested with the real `semanage`. Relabelling is tested only with a stand-in for `restorecon`, since it needs a kernel with SELinux on.',
  'The states for modes, booleans, ports and policy modules, and the `selinux` functions, are not supported.',
];
