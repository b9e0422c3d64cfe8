// The `sysctl` module.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { brief, readOnly } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { defineFunction, defineState, type FunctionDeclaration, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { Dict } from '../../lang/values.ts';
import { BrineError, errorCode, failure, failureCodeOf } from '../../system/failure.ts';
import { readSystemFile } from '../../system/read.ts';
import { runTool } from '../../system/tools.ts';
import { openText, saveIfChanged } from '../file/edits/configured.ts';
import { withFinalNewline } from '../file/edits/text-file.ts';
import { isFile, pathParam } from '../file/paths.ts';
import { isBootedWithSystemd } from '../service/systemd.ts';

const SETTING = /^[ \t]*-?([^\s#;=]+)[ \t]*=[ \t]*(.*?)[ \t\r]*$/gm;

/** As in sysctl(8): if the first separator is a dot, slashes stand for the dots in a name such as `eth0.10`. */
function pathOf(name: string): string {
  return /^[^/]*\./.test(name) ? name.replace(/[./]/g, (mark) => (mark === '.' ? '/' : '.')) : name;
}

const name = new Param('the name of a kernel parameter', (given) =>
  typeof given === 'string' && /^\w[^\s=]*$/.test(given) && !pathOf(given).split('/').includes('..')
    ? given
    : undefined,
);
const value = new Param('one line of text', (given) =>
  typeof given === 'boolean' ? String(Number(given)) : /^.*$/.exec(p.text.read(given) ?? '\n')?.[0],
);
const params = { name, value, config: pathParam.optional() };

/** Salt's file, so that a host keeps one list across a migration. */
const defaultConfig = () => (isBootedWithSystemd() ? '/etc/sysctl.d/99-salt.conf' : '/etc/sysctl.conf');
const words = (text: string | undefined) => text?.trim().split(/\s+/).join(' ');
const parse = (text: string) => new Dict(Array.from(text.matchAll(SETTING), ([, key, setting]) => [key!, setting!]));

function assign(key: string, wanted: string): void {
  const path = `/proc/sys/${pathOf(key)}`;
  if (!isFile(path)) throw new BrineError('file.not_found', `the kernel has no parameter ${key}`);
  try {
    writeFileSync(path, `${wanted}\n`);
  } catch (error) {
    const code = errorCode(error) === 'EINVAL' ? 'argument.invalid' : failureCodeOf(error);
    throw new BrineError(code, `the kernel refused '${wanted}' for ${key} (${errorCode(error)})`, { cause: error });
  }
}

/** The way to set it now and at each boot, if either is still to do. */
function persisting(key: string, wanted: string, config = defaultConfig()): (() => void) | undefined {
  const file = openText(config);
  const line = `${key} = ${wanted}`;
  const old = file.stats ? file.text : '#\n# Kernel sysctl configuration\n#\n';
  const text = parse(old).has(key)
    ? old.replace(SETTING, (whole, each: string, setting: string) =>
        each === key && words(setting) !== words(wanted) ? line : whole,
      )
    : `${withFinalNewline(old)}${line}\n`;
  const isLive = words(readSystemFile(`/proc/sys/${pathOf(key)}`)) === words(wanted);
  if (isLive && text === file.text) return undefined;
  return () => {
    // First, so that a value which the kernel refuses does not wait for the next boot.
    if (!isLive) assign(key, wanted);
    mkdirSync(dirname(file.path), { recursive: true });
    saveIfChanged(file, text);
  };
}

async function show(context: Context, config: string | undefined): Promise<Dict> {
  return parse(config ? openText(config).text : (await runTool(context, ['sysctl', '-a'])).stdout);
}

export const functions: FunctionDeclaration[] = [
  defineFunction({
    name: 'sysctl.get',
    doc: 'The value of a kernel parameter, or a sentence if there is none to read.',
    example: 'sysctl.get net.ipv4.ip_forward',
    readOnly: true,
    params: { name: p.text },
    run({ job }, { name }) {
      const path = pathOf(name);
      const value = path.split('/').includes('..') ? undefined : readSystemFile(`/proc/sys/${path}`);
      if (value !== undefined) return value.trimEnd();
      // Not an error, since templates ask in order to learn whether the kernel has it.
      job.fail(1, failure('function.failed'));
      return `sysctl: cannot read /proc/sys/${path}`;
    },
  }),
  readOnly(
    brief('sysctl.default_config', 'The file that keeps parameters unless another is named.', {}, defaultConfig),
  ),
  brief(
    'sysctl.show',
    'Every kernel parameter, or those in a file.',
    { config_file: pathParam.optional() },
    (context, args) => show(context, args.config_file),
  ),
  brief('sysctl.assign net.ipv4.ip_forward 1', 'Sets a parameter until the next boot.', { name, value }, (_, args) => {
    assign(args.name, args.value);
    return new Dict([[args.name, args.value]]);
  }),
  brief('sysctl.persist net.ipv4.ip_forward 1', 'Sets a parameter now and for each boot.', params, (_, args) => {
    const persist = persisting(args.name, args.value, args.config);
    persist?.();
    return persist ? 'Updated' : 'Already set';
  }),
];

export const states = [
  defineState({
    name: 'sysctl.present',
    doc: 'Sets a kernel parameter now and for each boot.',
    example: 'vm.swappiness:\n  sysctl.present:\n    - value: 10',
    params,
    plan(context, args) {
      const persist = persisting(args.name, args.value, args.config);
      if (!persist) return succeeded(`${args.name} is already ${args.value}`);
      const changes = new Dict([[args.name, context.state.low.get('value') ?? args.value]]);
      return unpredicted(context, planned(args.name, `set to ${args.value}`, changes, persist));
    },
  }),
];

export const notes = [
  'A value that the kernel refuses is not written to the file. True and False are 1 and 0.',
  'Setting is tested on ordinary files in place of `/proc/sys`, not on a kernel.',
];
