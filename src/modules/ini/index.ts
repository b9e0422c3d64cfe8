// The `ini` module.
import { brief } from '../../contract/brief.ts';
import { defineState, type StateContext, succeeded } from '../../contract/declare.ts';
import { p, Param } from '../../contract/params.ts';
import { planned, unpredicted } from '../../contract/plans.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, isTruthy, type Value } from '../../lang/values.ts';
import { pathParam } from '../file/paths.ts';
import { IniDocument, TOP } from './document.ts';

const separator = new Param('text', (value) => p.text.read(value) || undefined).default('=');
const sections = p.dict.default(new Dict(), null);
const sectionNames = new Param('a list of sections', (value) =>
  (value instanceof Dict ? [...value.keys()] : asList(value)).map(str),
).default([]);
const [file_name, section] = [
  pathParam,
  new Param('a section, or None', (value) => (value === null ? TOP : p.text.read(value))),
];

const open = (args: { file_name: string; separator: string }) => new IniDocument(args.file_name, args.separator);

function saving<T extends Value>(
  document: IniDocument,
  change: (document: IniDocument) => T,
  isChange = (result: T): boolean => result !== null,
): T {
  const result = change(document);
  if (isChange(result)) document.save();
  return result;
}

export const functions = [
  brief('ini.get_ini /etc/app.ini', 'A whole file as data.', { file_name, separator }, (_, args) =>
    open(args).toDict(),
  ),
  brief(
    'ini.get_section /etc/app.ini server',
    'The options of a section.',
    { file_name, section, separator },
    (_, args) => open(args).options(args.section),
  ),
  brief(
    'ini.get_option /etc/app.ini server port',
    'The value of an option, or None.',
    { file_name, section, option: p.text, separator },
    (_, args) => open(args).options(args.section).get(args.option) ?? null,
  ),
  brief(
    "ini.set_option /etc/app.ini '{server: {port: 80}}'",
    'Sets options, and returns what changed.',
    { file_name, sections, separator },
    (_, args) => saving(open(args), (document) => document.update(args.sections), isTruthy),
  ),
  brief(
    'ini.remove_option /etc/app.ini server debug',
    'Removes an option, and returns its value.',
    { file_name, section, option: p.text, separator },
    (_, args) => saving(open(args), (document) => document.removeOption(args.section, args.option)),
  ),
  brief(
    'ini.remove_section /etc/app.ini old',
    'Removes a section, and returns its options.',
    { file_name, section, separator },
    (_, args) => saving(open(args), (document) => document.removeSection(args.section)),
  ),
];

function planEdit(
  context: StateContext,
  args: { name: string; separator: string },
  edit: (document: IniDocument) => Dict,
) {
  const document = new IniDocument(args.name, args.separator);
  const changes = edit(document);
  if (changes.size === 0) return succeeded(`${args.name} is as it should be`);
  return unpredicted(
    context,
    planned(args.name, `changed in ${[...changes.keys()].map(str).join(', ')}`, changes, () => document.save()),
  );
}

/** Removes the options of a section that are not wanted, and adds that to the changes. */
function prune(document: IniDocument, name: string, wanted: Dict, changes: Dict): Dict {
  const kept = [...wanted.keys()].map(str);
  for (const key of [...document.options(name).keys()].map(str).filter((each) => !kept.includes(each)))
    changes.set(key, dict({ before: document.removeOption(name, key), after: null }));
  return changes;
}

const found = (entries: readonly (readonly [string, Value])[]) =>
  new Dict(entries.filter(([, value]) => value !== null));

export const states = [
  defineState({
    name: 'ini.options_present',
    doc: 'Sets options in an INI file. With strict, the sections named and the top of the file keep no others.',
    example: '/etc/app.ini:\n  ini.options_present:\n    - sections:\n        server: {port: 8080}',
    params: { name: pathParam, sections, separator, strict: p.bool.default(false) },
    plan: (context, args) =>
      planEdit(context, args, (document) => {
        const changes = document.update(args.sections);
        if (!args.strict || args.sections.size === 0) return changes;
        for (const [name, options] of args.sections) {
          const own =
            options instanceof Dict &&
            prune(document, str(name), options, (changes.get(str(name)) as Dict | undefined) ?? new Dict());
          if (own && own.size > 0) changes.set(str(name), own);
        }
        return prune(document, TOP, args.sections, changes);
      }),
  }),
  defineState({
    name: 'ini.options_absent',
    doc: 'Removes options from an INI file. A key without a list is an option at the top of the file.',
    example: '/etc/app.ini:\n  ini.options_absent:\n    - sections:\n        server: [debug]',
    params: { name: pathParam, sections, separator },
    plan: (context, args) =>
      planEdit(context, args, (document) =>
        found(
          Array.from(args.sections, ([key, options]) => {
            const name = str(key);
            if (!document.has(name)) return [name, document.removeOption(TOP, name)];
            const removed = found(
              sectionNames.read(options)!.map((option) => [option, document.removeOption(name, option)]),
            );
            return [name, removed.size > 0 ? removed : null];
          }),
        ),
      ),
  }),
  defineState({
    name: 'ini.sections_present',
    doc: 'Adds sections to an INI file.',
    example: '/etc/app.ini:\n  ini.sections_present:\n    - sections: [cache]',
    params: { name: pathParam, sections: sectionNames, separator },
    plan: (context, args) =>
      planEdit(context, args, (document) => document.update(new Dict(args.sections.map((name) => [name, new Dict()])))),
  }),
  defineState({
    name: 'ini.sections_absent',
    doc: 'Removes sections from an INI file.',
    example: '/etc/app.ini:\n  ini.sections_absent:\n    - sections: [old]',
    params: { name: pathParam, sections: sectionNames, separator },
    plan: (context, args) =>
      planEdit(context, args, (document) => found(args.sections.map((name) => [name, document.removeSection(name)]))),
  }),
];

export const notes = [
  'A change lays the whole file out as Salt does, with spaces around the separator; unlike Salt, a file without changes is not rewritten.',
  'Repeated options, indentation and CRLF line ends are kept. Further lines of a value are indented. Removing an empty option or section counts as a change.',
];
