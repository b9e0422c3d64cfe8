// Answers to the questions that Debian's packages ask when they are installed.
import { brief } from '../../contract/brief.ts';
import type { Context } from '../../contract/context.ts';
import {
  defineState,
  type FunctionDeclaration,
  type Outcome,
  type Plan,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { readSwitch, textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { outputOf, runTool, type Symptoms } from '../../system/tools.ts';
import { which } from '../../system/which.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { renderSource } from '../cp/templates.ts';

interface Answer {
  readonly owner: string;
  readonly question: string;
  readonly type: string;
  readonly value: string;
}

const TYPES = ['string', 'boolean', 'select', 'multiselect', 'note', 'text', 'password', 'title', 'error', 'seen'];
const SYMPTOMS: Symptoms = [['pkg.locked', /is locked by another process/]];

/** The format of debconf-set-selections(1). */
function parseAnswers(text: string, origin: string): Answer[] {
  return text
    .replace(/\\\n/g, '')
    .split('\n')
    .flatMap((line, index) => {
      if (/^\s*(#|$)/.test(line)) return [];
      const [, owner = '', question = '', type, value = ''] = /^\s*(\S+)\s+(\S+)\s+(\S+)(?:\s(.*))?$/s.exec(line) ?? [];
      if (type) return [{ owner, question, type, value }];
      throw new BrineError('argument.invalid', `${origin}, line ${index + 1}: expected PACKAGE QUESTION TYPE VALUE`);
    });
}

async function currentAnswers(context: Context): Promise<Answer[]> {
  if (!which('debconf-get-selections'))
    throw new BrineError('cmd.not_started', 'reading the answers of debconf needs the package debconf-utils');
  const listed = outputOf(await runTool(context, ['debconf-get-selections']), 'pkg.failed', SYMPTOMS);
  return Array.from(
    listed.matchAll(/^([^#\s]\S*)\t(\S+)\t(\S+)\t(.*)$/gm),
    ([, owner = '', question = '', type = '', value = '']) => ({
      owner,
      question,
      type,
      value,
    }),
  );
}

function check({ owner, question, type, value }: Answer): void {
  const refuse = (reason: string) => new BrineError('argument.invalid', `the answer to '${question}' ${reason}`);
  if (![owner, question].every((word) => /^[^#\s]\S*$/.test(word)))
    throw refuse('needs one word each for its package and its question');
  if (!TYPES.includes(type)) throw refuse(`needs one of these types: ${TYPES.join(', ')}`);
  if (/\n|\\$/.test(value)) throw refuse('cannot have a line break, or end in a backslash');
}

/** On standard input, so that a password is never in a file or a command line. */
async function store(context: Context, answers: readonly Answer[]): Promise<true> {
  answers.forEach(check);
  const input = answers.map(({ owner, question, type, value }) => `${owner} ${question} ${type} ${value}\n`).join('');
  outputOf(await runTool(context, ['debconf-set-selections'], { input }), 'pkg.failed', SYMPTOMS);
  return true;
}

const fileParams = {
  template: textOrNothing,
  context: p.dict.optional(),
  defaults: p.dict.optional(),
  saltenv: textOrNothing,
};

async function readAnswers(
  context: Context,
  address: string,
  args: Partial<Args<typeof fileParams>>,
): Promise<Answer[]> {
  const source = parseSource(address, args.saltenv || context.saltenv);
  const content = await (await requireSource(context, source)).read();
  const template = { engine: args.template ?? '', variables: [args.defaults, args.context] };
  return parseAnswers(
    (args.template ? await renderSource(context, template, source, content) : content).toString(),
    address,
  );
}

async function byOwner(context: Context, withEmpty: boolean): Promise<Dict> {
  const rows = new Map<string, Value[]>();
  for (const { owner, question, type, value } of await currentAnswers(context))
    if (withEmpty || value) rows.set(owner, [...(rows.get(owner) ?? []), [question, type, value]]);
  return new Dict(rows);
}

export const functions: FunctionDeclaration[] = [
  brief(
    'debconf.get_selections',
    'The answers of every package.',
    { fetchempty: p.bool.default(true) },
    (context, args) => byOwner(context, args.fetchempty),
  ),
  brief(
    'debconf.show postfix',
    "A package's answers, each as question, type and value; None if it has none.",
    { name: p.text },
    async (context, { name }) => (await byOwner(context, true)).get(name) ?? null,
  ),
  brief(
    'debconf.set postfix postfix/mailname string example.org',
    'Sets one answer.',
    { package: p.text, question: p.text, type: p.text, value: p.value, extra: p.rest },
    (context, args) => {
      const value = [valueText(args.type, args.value), ...args.extra.map(str)].join(' ');
      return store(context, [{ ...args, owner: args.package, value }]);
    },
  ),
  brief(
    'debconf.set_file salt://postfix/answers',
    'Sets the answers in a file.',
    { path: p.text, saltenv: textOrNothing },
    async (context, args) => store(context, await readAnswers(context, args.path, args)),
  ),
  brief(
    'debconf.set_template salt://postfix/answers jinja',
    'Sets the answers in a template.',
    { path: p.text, ...fileParams },
    async (context, args) => store(context, await readAnswers(context, args.path, args)),
  ),
];

function valueText(type: string, value: Value): string {
  if (type === 'boolean') return String(readSwitch(value));
  return Array.isArray(value) ? value.map(str).join(', ') : str(value ?? '');
}

async function planAnswers(context: Context, wanted: readonly Answer[], isTest: boolean): Promise<Outcome | Plan> {
  wanted.forEach(check);
  // In a dry run, the state that installs debconf-utils has not run yet.
  const current = isTest && !which('debconf-get-selections') ? [] : await currentAnswers(context);
  const isSet = ({ owner, question, type, value }: Answer) =>
    type === 'seen' ||
    current.some((each) => each.owner === owner && each.question === question && each.value.trim() === value.trim());
  const missing = wanted.filter((answer) => !isSet(answer));
  if (missing.length === 0) return succeeded('The answers are already set');
  const changes = (prefix: string) =>
    new Dict(
      missing.map(({ question, type, value }) => [
        question,
        type === 'password' ? '(password hidden)' : prefix + value,
      ]),
    );
  return {
    comment: 'The answers would be set',
    changes: changes('New value: '),
    async apply() {
      await store(
        context,
        wanted.filter((answer) => missing.includes(answer) || answer.type === 'seen'),
      );
      return succeeded('Set the answers', changes(''));
    },
  };
}

export const states: StateDeclaration[] = [
  defineState({
    name: 'debconf.set',
    doc: "Sets answers to a package's questions.",
    example: 'postfix:\n  debconf.set:\n    - data:\n        postfix/mailname: {type: string, value: example.org}',
    params: { name: p.text, data: p.dict },
    plan(context, { name, data }) {
      const answers = Array.from(data, ([question, answer]) => {
        if (!(answer instanceof Dict) || !answer.has('type') || !answer.has('value'))
          throw new BrineError('argument.invalid', `the answer to '${str(question)}' needs 'type' and 'value'`);
        const type = str(answer.get('type')!);
        return { owner: name, question: str(question), type, value: valueText(type, answer.get('value')!) };
      });
      return planAnswers(context, answers, context.state.isTest);
    },
  }),
  defineState({
    name: 'debconf.set_file',
    doc: 'Sets the answers in a file, which may be a template.',
    example: 'postfix:\n  debconf.set_file:\n    - source: salt://postfix/answers',
    params: { name: p.text, source: p.text, ...fileParams },
    plan: async (context, args) =>
      planAnswers(context, await readAnswers(context, args.source, args), context.state.isTest),
  }),
];

export const notes = [
  'Reading answers needs the package `debconf-utils`.',
  "Unlike Salt: `debconf.set_file` compares the answers and reports those that change, a password is hidden under `test=True` too, and a boolean given as the text `'false'` is false.",
];
