// The `alternatives` module.
import { lstatSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { brief, readOnly } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { defineState, failed, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { dict } from '../../lang/values.ts';
import { readSystemFile } from '../../system/read.ts';
import { outputOf, runTool } from '../../system/tools.ts';

const name = new Param('the name of an alternative', (value) => /^[^\s/-][^\s/]*$/.exec(p.text.read(value) ?? '')?.[0]);
const path = new Param('an absolute path', (value) =>
  typeof value === 'string' && value.startsWith('/') ? value : undefined,
);
const installParams = { name, link: path, path, priority: p.int };
const DATABASES = ['/var/lib/dpkg/alternatives', '/var/lib/alternatives', '/var/lib/rpm/alternatives'];

function currentTarget(group: string): string | false {
  const link = join('/etc/alternatives', group);
  return lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(link) : false;
}

/** Red Hat's `alternatives` answers to this name too. */
async function change(context: Context, ...words: string[]): Promise<string> {
  return outputOf(await runTool(context, ['update-alternatives', ...words]), 'function.failed').trimEnd();
}

async function display(context: Context, group: string): Promise<string> {
  const { stdout, stderr } = await runTool(context, ['update-alternatives', '--display', group]);
  return (stdout || stderr).trimEnd();
}

/** Undefined unless the path is among the choices. */
async function priorityOf(context: Context, group: string, choice: string): Promise<number | undefined> {
  const line = (await display(context, group)).split('\n').find((each) => each.startsWith(`${choice} - `));
  return line === undefined ? undefined : Number(/-?\d+$/.exec(line)?.[0]);
}

const install = (context: Context, args: { name: string; link: string; path: string; priority: number }) =>
  change(context, '--install', args.link, args.name, args.path, String(args.priority));

export const functions = [
  readOnly(
    brief(
      'alternatives.show_current editor',
      'The path that an alternative points to, or False.',
      { name: p.text },
      (_, args) => currentTarget(args.name),
    ),
  ),
  readOnly(
    brief(
      'alternatives.check_installed editor /usr/bin/vim.basic',
      'Whether an alternative points to a path.',
      { name: p.text, path: p.text },
      (_, args) => currentTarget(args.name) === args.path,
    ),
  ),
  readOnly(
    brief(
      'alternatives.show_link editor',
      'The link that an alternative provides, or False.',
      { name },
      (_, args) =>
        DATABASES.map((folder) => readSystemFile(join(folder, args.name))?.split('\n')[1]).find(Boolean) ?? false,
    ),
  ),
  brief(
    'alternatives.check_exists editor /usr/bin/vim.basic',
    'Whether a path is among the choices for an alternative.',
    { name, path: p.text },
    async (context, args) => (await priorityOf(context, args.name, args.path)) !== undefined,
  ),
  brief('alternatives.display editor', 'The choices for an alternative, as text.', { name }, (context, args) =>
    display(context, args.name),
  ),
  brief('alternatives.install editor /usr/bin/editor /opt/ed 50', 'Adds a choice.', installParams, install),
  brief('alternatives.remove editor /opt/ed', 'Removes a choice.', { name, path }, (context, args) =>
    change(context, '--remove', args.name, args.path),
  ),
  brief('alternatives.auto editor', 'Lets the highest priority decide.', { name }, (context, args) =>
    change(context, '--auto', args.name),
  ),
  brief('alternatives.set editor /opt/ed', 'Picks a choice.', { name, path }, (context, args) =>
    change(context, '--set', args.name, args.path),
  ),
];

export const states = [
  defineState({
    name: 'alternatives.install',
    doc: 'Keeps a path among the choices for an alternative, with this priority.',
    example: 'editor:\n  alternatives.install:\n    - link: /usr/bin/editor\n    - path: /opt/ed\n    - priority: 50',
    params: installParams,
    async plan(context, args) {
      const subject = `The choice ${args.path} for ${args.name}`;
      if ((await priorityOf(context, args.name, args.path)) === args.priority)
        return succeeded(`${subject} is installed`);
      return unpredicted(
        context,
        planned(subject, 'installed', dict({ ...args }), () => install(context, args)),
      );
    },
  }),
  defineState({
    name: 'alternatives.remove',
    doc: 'Takes a path from the choices for an alternative.',
    example: 'editor:\n  alternatives.remove:\n    - path: /opt/ed',
    params: { name, path },
    async plan(context, args) {
      const subject = `The choice ${args.path} for ${args.name}`;
      if ((await priorityOf(context, args.name, args.path)) === undefined)
        return succeeded(`${subject} is not installed`);
      const remove = async () => {
        await change(context, '--remove', args.name, args.path);
        return dict({ path: currentTarget(args.name) || null });
      };
      return unpredicted(context, planned(subject, 'removed', dict({ path: null }), remove));
    },
  }),
  defineState({
    name: 'alternatives.auto',
    doc: 'Lets the highest priority decide an alternative.',
    example: 'editor:\n  alternatives.auto',
    params: { name },
    async plan(context, args) {
      if (/^.*( auto mode|status is auto\.)$/m.test(await display(context, args.name)))
        return succeeded(`${args.name} is in auto mode`);
      const auto = async () => dict({ result: await change(context, '--auto', args.name) });
      return unpredicted(context, planned(args.name, 'put in auto mode', dict({ result: '' }), auto));
    },
  }),
  defineState({
    name: 'alternatives.set',
    doc: 'Points an alternative to one of its choices.',
    example: 'editor:\n  alternatives.set:\n    - path: /usr/bin/vim.basic',
    params: { name, path },
    async plan(context, args) {
      if (currentTarget(args.name) === args.path) return succeeded(`${args.name} points to ${args.path}`);
      // Under test, an earlier state may be about to install it.
      if (!context.state.isTest && (await priorityOf(context, args.name, args.path)) === undefined)
        return failed('file.not_found', `${args.path} is not among the choices for ${args.name}`);
      const set = () => change(context, '--set', args.name, args.path);
      return unpredicted(context, planned(args.name, `pointed to ${args.path}`, dict({ path: args.path }), set));
    },
  }),
];

export const notes = [
  'Unlike Salt, `install` corrects a priority, `remove` succeeds when the whole alternative is gone, and a failure of `update-alternatives` fails the job.',
  "Only Debian's `update-alternatives` is tested.",
];
