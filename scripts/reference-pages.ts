// The text of the generated pages. reference.js writes them.
import type { Module } from '../src/contract/declare.ts';
import { defaultOf } from '../src/contract/describe.ts';
import { p, type Param } from '../src/contract/params.ts';
import { repr } from '../src/lang/repr.ts';
import { builtInModules } from '../src/modules/index.ts';
import { classOf, FAILURE_CLASSES, MIXED_STATUS } from '../src/system/failure-choice.ts';
import { FAILURES } from '../src/system/failure.ts';

type Declared = NonNullable<Module['functions'] | Module['states']>[number];

const HEADER = '<!-- Generated from the declarations by `npm run docs`. -->';
const LEGEND = `Arguments are in positional order. **Bold** ones are required, \`name=value\` shows a default, \`*name\` takes any
number of values and \`**name\` any further named ones. Those under "No effect" are accepted and change nothing on Linux;
those under "Unsupported" are an error when set. \`brine-call sys.doc NAME\` and \`brine-call sys.state_doc NAME\` add each
argument's type. [States](../states.md) has the arguments that every state takes.`;

function code(text: string): string {
  return text.includes('`') ? `\`\` ${text} \`\`` : `\`${text}\``;
}

/** Keeps Markdown from reading a line of documentation as markup, outside its code spans. */
function prose(text: string): string {
  return text.replace(/`[^`]*`|[<*]|__/g, (found) => (found.startsWith('`') ? found : `\\${found}`));
}

function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}

function argument(name: string, param: Param<unknown>): string {
  if (param.kind === 'rest') return code(`*${name}`);
  if (param.kind === 'keywords') return code(`**${name}`);
  if (!param.fallback) return `**${code(name)}**`;
  return code(defaultOf(param) === null ? name : `${name}=${repr(defaultOf(param))}`);
}

function argumentsOf({ params }: Declared): string {
  const [honoured, notNeeded, unsupported]: [string[], string[], string[]] = [[], [], []];
  for (const [name, param] of Object.entries(params)) {
    const group =
      param.read === p.notNeeded.read ? notNeeded : param.read === p.unsupported.read ? unsupported : honoured;
    group.push(argument(name, param));
  }
  const labelled = (label: string, names: string[]) => (names.length ? [label + names.join(', ')] : []);
  return [
    ...labelled('', honoured),
    ...labelled('No effect: ', notNeeded),
    ...labelled('Unsupported: ', unsupported),
  ].join('<br>');
}

function rowOf(declared: Declared): string[] {
  return [
    [declared.name, ...(declared.aliases ?? [])].map(code).join(', '),
    prose(declared.doc),
    argumentsOf(declared),
  ];
}

function sorted<Each extends Declared>(declarations: readonly Each[]): Each[] {
  return declarations.toSorted((left, right) => (left.name < right.name ? -1 : 1));
}

function modulePage(name: string, { functions = [], states = [], notes = [] }: Module): string {
  const parts = [HEADER, `# ${name}`, '[All modules, and how to read the tables](README.md)'];
  if (notes.length) parts.push('## Notes', notes.map((note) => `- ${note}`).join('\n'));
  if (states.length) {
    const examples = sorted(states).map(({ example }) => example.trim());
    parts.push('## States', table(['State', 'What it does', 'Arguments'], sorted(states).map(rowOf)));
    parts.push(`<details><summary>Examples</summary>\n\n\`\`\`yaml\n${examples.join('\n')}\n\`\`\`\n\n</details>`);
  }
  if (functions.length) {
    const rows = sorted(functions).map((each) => [...rowOf(each), code(each.example.trim().replace(/\s*\n\s*/g, ' '))]);
    parts.push('## Functions', table(['Function', 'What it does', 'Arguments', 'Example'], rows));
  }
  return `${parts.join('\n\n')}\n`;
}

/** By file name. */
export async function modulePages(): Promise<Map<string, string>> {
  const pages = new Map<string, string>();
  const rows: string[][] = [];
  for (const name of Object.keys(builtInModules).sort()) {
    const module = await builtInModules[name]!();
    pages.set(`${name}.md`, modulePage(name, module));
    const states = sorted(module.states ?? []).map((state) => code(state.name.slice(name.length + 1)));
    rows.push([`[${name}](${name}.md)`, states.join(', ')]);
  }
  const index = [HEADER, '# Modules', LEGEND, table(['Module', 'States'], rows)];
  return pages.set('README.md', `${index.join('\n\n')}\n`);
}

export function failureTable(): string {
  const rows = Object.entries(FAILURES).map(([name, [retryable, hint]]) => [
    code(name),
    retryable ? 'yes' : 'no',
    String(classOf(name).status),
    prose(hint),
  ]);
  const classes = FAILURE_CLASSES.map(({ status, meaning }) => [String(status), meaning]);
  const statuses = [...classes, [String(MIXED_STATUS), 'Minions failed for causes of different classes']];
  const tables = [
    table(['Code', 'Retryable', 'Exit status', 'Hint'], rows),
    table(['Exit status', 'Class of cause'], statuses),
  ];
  return tables.join('\n\n<!-- prettier-ignore -->\n');
}
