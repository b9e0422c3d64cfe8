// The `cron` module.
import { alsoNamed, brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { readTextFile } from '../file/edits/text-file.ts';
import { applyEdit, readCrontab, writeCrontab } from './crontab.ts';
import {
  type Edit,
  FIELDS,
  isSpecial,
  type Job,
  parseTable,
  type Table,
  withJob,
  withoutJob,
  withVariable,
} from './table.ts';

export { states } from './states.ts';

const [text, optional] = [p.text, p.text.optional()];
const details = { commented: p.bool.default(false), comment: optional, identifier: optional };

function describeJob(job: Job): Dict {
  const { when, cmd, identifier = null, comment = null, commented } = job;
  const times = isSpecial(job)
    ? { spec: when[0] }
    : Object.fromEntries(FIELDS.map((field, index) => [field, when[index]]));
  return dict({ ...times, cmd, identifier, comment, commented });
}

const read = async (context: Context, user: string) => parseTable(await readCrontab(context, user));
const edit = async (context: Context, user: string, change: (table: Table) => Edit) =>
  applyEdit(context, user, change(await read(context, user)));

export const functions = [
  brief('cron.raw_cron root', "A user's crontab as text.", { user: text }, (context, { user }) =>
    readCrontab(context, user),
  ),
  alsoNamed(
    'cron.ls',
    brief('cron.list_tab root', "A user's crontab as data.", { user: text }, async (context, { user }) => {
      const { own, env, jobs } = await read(context, user);
      return dict({
        pre: [...own],
        crons: jobs.filter((job) => !isSpecial(job)).map(describeJob),
        special: jobs.filter(isSpecial).map(describeJob),
        env: Array.from(env, ([name, value]) => dict({ name, value })),
      });
    }),
  ),
  brief(
    'cron.get_entry root identifier=backup',
    'One job by identifier or command, or False.',
    { user: text, identifier: optional, cmd: optional },
    async (context, { user, identifier, cmd }) => {
      const job = (await read(context, user)).jobs.find((each) =>
        identifier ? each.identifier === identifier : each.cmd === cmd,
      );
      return job ? describeJob(job) : false;
    },
  ),
  brief(
    "cron.set_job root 0 2 '*' '*' '*' /usr/local/bin/backup",
    'Adds or changes a timed job.',
    { user: text, minute: text, hour: text, daymonth: text, month: text, dayweek: text, cmd: text, ...details },
    (context, args) =>
      edit(context, args.user, (table) => withJob(table, { ...args, when: FIELDS.map((field) => args[field]) })),
  ),
  brief(
    'cron.set_special root @reboot /usr/local/bin/warm',
    'Adds or changes an @ job.',
    { user: text, special: text, cmd: text, ...details },
    (context, args) => edit(context, args.user, (table) => withJob(table, { ...args, when: [args.special] })),
  ),
  alsoNamed(
    'cron.rm',
    brief(
      'cron.rm_job root /usr/local/bin/backup',
      'Removes a timed job, if it has the times given.',
      {
        user: text,
        cmd: text,
        minute: optional,
        hour: optional,
        daymonth: optional,
        month: optional,
        dayweek: optional,
        identifier: optional,
      },
      (context, args) => {
        const fits = (job: Job) =>
          !isSpecial(job) &&
          FIELDS.every((field, index) => [undefined, 'random', job.when[index]].includes(args[field]));
        return edit(context, args.user, (table) => withoutJob(table, args.cmd, args.identifier, fits));
      },
    ),
  ),
  brief(
    'cron.rm_special root /usr/local/bin/warm',
    'Removes an @ job.',
    { user: text, cmd: text, special: optional, identifier: optional },
    (context, args) => {
      const fits = (job: Job) => isSpecial(job) && [undefined, job.when[0]].includes(args.special);
      return edit(context, args.user, (table) => withoutJob(table, args.cmd, args.identifier, fits));
    },
  ),
  brief(
    'cron.set_env root MAILTO ops@example.com',
    'Sets a variable.',
    { user: text, name: text, value: text.default('') },
    (context, args) => edit(context, args.user, (table) => withVariable(table, args.name, args.value)),
  ),
  brief('cron.rm_env root MAILTO', 'Removes a variable.', { user: text, name: text }, (context, args) =>
    edit(context, args.user, (table) => withVariable(table, args.name, null)),
  ),
  brief(
    'cron.write_cron_file root /tmp/crontab',
    'Installs a file as a crontab.',
    { user: text, path: text },
    async (context, args) => {
      await writeCrontab(context, args.user, readTextFile(args.path).text);
      return true;
    },
  ),
].map((declaration) => ({ ...declaration, needsProgram: 'crontab' }));

export const notes = [
  "Crontabs keep Salt's marker line and `SALT_CRON_IDENTIFIER` comments, so either product can manage them.",
  '`cron.absent` also finds an `@` job without `special`. A `LOW:HIGH` time is not drawn again while it is in range. A crontab that cannot be read is an error, not an empty one.',
];
