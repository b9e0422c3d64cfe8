// Repositories of dnf and yum: the sections of the files in /etc/yum.repos.d.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import { listSystemFolder } from '../../system/read.ts';
import { realPath } from '../file/paths.ts';
import { type Edit, isDisabled, readIfThere, type Repositories, type RepositoryArgs } from './repository.ts';

const FOLDER = '/etc/yum.repos.d';
const ADDRESSES = ['baseurl', 'mirrorlist', 'metalink'];
/** An option with its continuation lines and its line break. */
const OPTION = /^([\w.-]+)[ \t]*=(.*(?:\n[ \t]+\S.*)*)\n?/gm;

interface Section {
  readonly id: string;
  readonly file: string;
  /** The file's text, cut before each heading, and which piece this is. */
  readonly pieces: readonly string[];
  readonly index: number;
  readonly options: ReadonlyMap<string, string>;
}

function sectionsOf(file: string): Section[] {
  const pieces = readIfThere(file).split(/^(?=\[)/m);
  return pieces.flatMap((text, index) => {
    const id = /^\[(.+?)\]/.exec(text)?.[1];
    const options = Array.from(text.matchAll(OPTION), ([, key = '', value = '']) => [key, tidy(value)] as const);
    return id === undefined ? [] : [{ id, file, pieces, index, options: new Map(options) }];
  });
}

function allSections(): Section[] {
  const names = listSystemFolder(FOLDER).filter((name) => name.endsWith('.repo'));
  return names.sort().flatMap((name) => sectionsOf(join(FOLDER, name)));
}

const tidy = (value: string) => value.trim().replace(/\s*\n\s*/g, '\n');
const find = (name: string) => allSections().find(({ id }) => id === name);

function textOf(value: Value): string {
  if (typeof value === 'boolean') return value ? '1' : '0';
  return tidy(asList(value).map(str).join('\n'));
}

function isSame(current: string, wanted: string): boolean {
  const plain = (text: string) =>
    text
      .replace(/^(true|yes|on)$/i, '1')
      .replace(/^(false|no|off)$/i, '0')
      .replace(/\s+/g, ' ');
  return plain(current) === plain(wanted);
}

/** An empty value takes the option out. */
function wantedOptions(id: string, args: RepositoryArgs, current: Section['options']): Map<string, string> {
  const wanted = new Map([['name', args.humanname ? textOf(args.humanname) : (current.get('name') ?? id)]]);
  for (const [key, value] of args.options) {
    if (!/^[\w.-]+$/.test(str(key)))
      throw new BrineError('argument.invalid', `'${str(key)}' cannot be an option of a repository`);
    wanted.set(str(key), textOf(value));
  }
  const disabled = isDisabled(args);
  if (disabled !== undefined) wanted.set('enabled', disabled ? '0' : '1');
  if (wanted.get('baseurl') && wanted.get('mirrorlist'))
    throw new BrineError('argument.invalid', "give either 'baseurl' or 'mirrorlist', not both");
  // dnf would go on using the other kind of address.
  if (ADDRESSES.some((key) => wanted.get(key))) for (const key of ADDRESSES) wanted.set(key, wanted.get(key) ?? '');
  if (!ADDRESSES.some((key) => wanted.get(key) ?? current.get(key)))
    throw new BrineError('argument.invalid', `the repository ${id} needs 'baseurl', 'mirrorlist' or 'metalink'`);
  return wanted;
}

function rewrite(text: string, changed: ReadonlyMap<string, string>, comments: readonly string[]): string {
  const line = (key: string) => (changed.get(key) ? `${key}=${changed.get(key)!.replaceAll('\n', '\n  ')}\n` : '');
  const present = Array.from(text.matchAll(OPTION), ([, key]) => key);
  const added = [...changed.keys()].filter((key) => !present.includes(key)).map(line);
  const edited = text.replace(OPTION, (option, key: string) => (changed.has(key) ? line(key) : option));
  const body = edited.trimEnd();
  return `${body}\n${[...added, ...comments.map((comment) => `${comment}\n`)].join('')}${edited.slice(body.length + 1)}`;
}

function save({ file, pieces, index }: Pick<Section, 'file' | 'pieces' | 'index'>, text: string): void {
  mkdirSync(FOLDER, { recursive: true });
  const whole = pieces.map((piece, at) => (at === index ? text : piece)).join('');
  if (/^\[/m.test(whole)) writeAtomically(realPath(file), whole, readIfThere(file) ? {} : { mode: 0o644 });
  else rmSync(file);
}

export class DnfRepositories implements Repositories {
  list(): Dict {
    return new Dict(allSections().map(({ id, file, options }) => [id, new Dict([...options, ['file', file]])]));
  }

  get(name: string): Dict {
    return new Dict(find(name)?.options);
  }

  planPresent(name: string, args: RepositoryArgs): Edit | undefined {
    if (!/^\w[\w.:-]*$/.test(name))
      throw new BrineError('argument.invalid', `'${hideLogins(name)}' cannot be the id of a repository`);
    const found = find(name);
    const current = found?.options ?? new Map<string, string>();
    const changed = new Map(
      [...wantedOptions(name, args, current)].filter(
        ([key, value]) => !isSame(current.get(key) ?? (found && key === 'enabled' ? '1' : ''), value),
      ),
    );
    const text = found?.pieces[found.index] ?? `[${name}]\n`;
    const comments = (args.comments ?? [])
      .flatMap((comment) => comment.split('\n'))
      .map((comment) => (comment.startsWith('#') ? comment : `# ${comment}`).trim())
      .filter((comment) => !text.split('\n').includes(comment));
    if (changed.size === 0 && comments.length === 0) return undefined;

    const changes = new Dict(
      Array.from(changed, ([key, value]) => [key, dict({ old: current.get(key) ?? null, new: value || null })]),
    );
    if (comments.length > 0) changes.set('comments', dict({ old: null, new: comments }));
    const file = join(FOLDER, `${name}.repo`);
    const others = readIfThere(file);
    return {
      changes: found ? changes : dict({ repo: name }),
      write: () =>
        save(found ?? { file, pieces: [others && `${others}\n`, ''], index: 1 }, rewrite(text, changed, comments)),
    };
  }

  planAbsent(name: string): Edit | undefined {
    const found = find(name);
    return found && { changes: dict({ repo: name }), write: () => save(found, '') };
  }
}
