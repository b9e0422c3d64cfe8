// The `cron` states.
import { defineState, type StateContext, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { dict } from '../../lang/values.ts';
import { findUser } from '../../system/accounts.ts';
import { which } from '../../system/which.ts';
import { diffTexts } from '../file/content.ts';
import { withFinalNewline } from '../file/edits/text-file.ts';
import {
  bytesFrom,
  chooseSource,
  renderIfTemplate,
  sourceParams,
  templateParams,
} from '../file/states/source-content.ts';
import { applyEdit, changesNothing, readCrontab, writeCrontab } from './crontab.ts';
import { type Edit, FIELDS, parseTable, type Table, withJob, withoutJob, withVariable } from './table.ts';

const [name, user, every] = [p.text, p.text.default('root'), p.text.default('*')];
/** False stands for the command, and None for no identifier. */
const identifier = new Param<string | false | null>('text', (value) =>
  value === null || value === false ? value : p.text.read(value),
).default(false);
const identifierOf = (args: { name: string; identifier: string | false | null }) =>
  args.identifier === false ? args.name.trim() : args.identifier || undefined;

/** Earlier states may be about to add the user or install cron. */
function readIfPossible(context: StateContext, owner: string): Promise<string> | string {
  return context.state.isTest && !(findUser(owner) && which('crontab')) ? '' : readCrontab(context, owner);
}

async function planEdit(context: StateContext, args: { name: string; user: string }, change: (table: Table) => Edit) {
  const edit = change(parseTable(await readIfPossible(context, args.user)));
  const subject = `'${args.name.trim()}' in the crontab of ${args.user}`;
  if (changesNothing(edit)) return succeeded(`${subject} is already ${edit.verdict}`);
  const changes = dict().set(args.user, args.name.trim());
  const participle = edit.verdict === 'new' ? 'added' : edit.verdict;
  return unpredicted(
    context,
    planned(subject, participle, changes, () => applyEdit(context, args.user, edit)),
  );
}

const { source: _source, ...fetchParams } = sourceParams;

export const states = [
  defineState({
    name: 'cron.present',
    doc: "Keeps a job in a user's crontab. A time may be `random` or `LOW:HIGH`, which is drawn once.",
    example: '/usr/local/bin/backup:\n  cron.present:\n    - identifier: backup\n    - minute: random\n    - hour: 2',
    params: {
      name,
      user,
      minute: every,
      hour: every,
      daymonth: every,
      month: every,
      dayweek: every,
      comment: p.text.optional(),
      commented: p.bool.default(false),
      identifier,
      special: p.text.optional(),
    },
    plan(context, args) {
      const when = args.special ? [args.special] : FIELDS.map((field) => args[field]);
      return planEdit(context, args, (table) =>
        withJob(table, { ...args, when, cmd: args.name.trim(), identifier: identifierOf(args) }),
      );
    },
  }),
  defineState({
    name: 'cron.absent',
    doc: "Removes a job from a user's crontab, whatever its times.",
    example: '/usr/local/bin/old-backup:\n  cron.absent',
    params: {
      name,
      user,
      identifier,
      special: p.text.optional(),
      ...Object.fromEntries([...FIELDS, 'comment', 'commented'].map((key) => [key, p.notNeeded])),
    },
    plan: (context, args) =>
      planEdit(context, args, (table) =>
        withoutJob(
          table,
          args.name.trim(),
          identifierOf(args),
          ({ when }) => !args.special || when[0] === args.special,
        ),
      ),
  }),
  defineState({
    name: 'cron.env_present',
    doc: "Sets a variable in a user's crontab.",
    example: 'MAILTO:\n  cron.env_present:\n    - value: ops@example.com',
    params: { name, value: p.text.default(''), user },
    plan: (context, args) => planEdit(context, args, (table) => withVariable(table, args.name, args.value)),
  }),
  defineState({
    name: 'cron.env_absent',
    doc: "Removes a variable from a user's crontab.",
    example: 'http_proxy:\n  cron.env_absent',
    params: { name, user },
    plan: (context, args) => planEdit(context, args, (table) => withVariable(table, args.name.trim(), null)),
  }),
  defineState({
    name: 'cron.file',
    doc: "Replaces a user's whole crontab with a source. Further arguments are template variables.",
    example: 'salt://backup/crontab:\n  cron.file:\n    - user: backup',
    params: {
      name,
      user,
      ...fetchParams,
      ...templateParams,
      replace: p.bool.default(true),
      backup: p.unsupported,
      variables: p.keywords,
    },
    usesKeywords: ({ template }) => Boolean(template),
    async plan(context, args) {
      const [old, subject] = [await readIfPossible(context, args.user), `The crontab of ${args.user}`];
      if (old.trim() && !args.replace) return succeeded(`${subject} exists, and replace is False`);
      const chosen = await chooseSource(context, { ...args, source: [{ address: args.name }] }, '');
      const content = await renderIfTemplate(context, args, chosen.source, await chosen.fetch(), [args.variables]);
      const text = withFinalNewline((await bytesFrom(content)).toString());
      chosen.release();
      if (text === old) return succeeded(`${subject} is up to date`);
      return planned(subject, 'replaced', dict({ diff: diffTexts(old || '\n', text) }), () =>
        writeCrontab(context, args.user, text),
      );
    },
  }),
];
