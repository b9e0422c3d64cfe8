// Reads the files of one set of roots as their renderers would, short of rendering.
import { isUtf8 } from 'node:buffer';
import { posix, relative } from 'node:path';
import type { RootFiles } from '../../files/roots.ts';
import { parseTemplate } from '../../lang/jinja/parse.ts';
import type { Syntax, Template } from '../../lang/jinja/syntax.ts';
import { plainSource } from '../../lang/source.ts';
import { placeVariables } from '../../render/loader.ts';
import { readJson, renderersOf } from '../../render/pipeline.ts';
import { decodeSource } from '../../render/sls.ts';
import { syntaxOf } from '../../render/template.ts';
import { slsVariables } from '../../render/variables.ts';
import { Logger } from '../../system/log.ts';
import type { Place } from './branches.ts';
import { CallChecker } from './calls.ts';
import type { Checker } from './checker.ts';
import { type Outline, readSketch } from './outline.ts';
import { checkPython } from './python.ts';
import { type Exports, type Loading, scanTemplate, Settled, type Variables } from './scan.ts';
import { plainSketch, sketchTemplate } from './sketch.ts';

export interface TreeFile {
  readonly saltenv: string;
  /** Within the roots. */
  readonly path: string;
  /** As the user can open it. */
  readonly file: string;
  readonly size: number;
  read(): Buffer;
}

/** Relative, if it is under the working folder. */
export function shownPath(path: string): string {
  const short = relative(process.cwd(), path);
  return short.startsWith('../') ? path : short;
}

export const startOf = ({ file }: { file: string }): Place => ({ file, line: 1 });

export class Reader {
  /** The `path` of each `file` that was read. */
  readonly scanned = new Map<string, string>();
  /** Each `file` that a template imports or a state copies. */
  readonly borrowed = new Set<string>();
  readonly #exports = new Map<string, Exports | undefined>();
  readonly #settled = new Settled();

  constructor(
    private readonly checker: Checker,
    readonly roots: RootFiles,
    /** More files are served than these, so one that is not here may still exist. */
    readonly isPartial: boolean,
  ) {}

  find(saltenv: string, path: string): TreeFile | undefined {
    const served = this.roots.find(saltenv, path);
    return served && { saltenv, path, file: shownPath(served.localPath()), size: served.size, read: served.read };
  }

  reportMissing(place: Place, topic: string, message: string): void {
    const { findings } = this.checker;
    if (this.isPartial) findings.unjudged(place, 'files that may be in a git remote', message);
    else findings.mistake(place, topic, message);
  }

  /** Without `sls`, it is a top file or a reactor. */
  outline(source: TreeFile, sls = '', findings = this.checker.findings): Outline {
    const outline: Outline = { documents: [], isOpen: true };
    const start = startOf(source);
    const text = this.#text(source);
    if (text === undefined) return outline;
    const topic = `renderer ${/^#!(.*)/.exec(text)?.[1]?.trim() ?? 'setting'}`;
    const pipe = findings.attempt(start, topic, () => renderersOf(this.checker.config.opts, text, source));
    if (pipe?.includes('py')) {
      checkPython(this.checker, source.file, text);
      findings.unjudged(start, 'what a Python file returns');
    }
    if (!pipe || pipe.includes('py')) return outline;

    let sketches = [plainSketch(text, source.file)];
    if (pipe.includes('jinja')) {
      const variables = new Map([...slsVariables(source.path, sls, sls), ['sls', sls], ['saltenv', source.saltenv]]);
      const syntax = this.#syntax(sls ? 'jinja_sls_env' : 'jinja_env');
      const template = this.#scan(source, text, variables, syntax)?.template;
      if (!template) return outline;
      const made = sketchTemplate(template, this.#settled);
      for (const place of made.unseen) findings.unjudged(place, 'branches that were not followed');
      sketches = made.sketches;
    }
    if (pipe.includes('yaml')) {
      outline.isOpen = false;
      for (const sketch of sketches) readSketch(sketch, findings, outline);
    } else if (pipe.join() === 'json') {
      outline.documents.push(
        findings.attempt(start, 'json syntax', () => readJson(plainSource(text, source.file))) ?? null,
      );
      outline.isOpen = false;
    } else findings.unjudged(start, 'files that are not YAML');
    return outline;
  }

  /** A file that a state renders. */
  template(source: TreeFile, engine = 'jinja'): void {
    const text = this.scanned.has(source.file) ? undefined : this.#text(source);
    if (text === undefined) return;
    if (engine === 'py') checkPython(this.checker, source.file, text);
    else this.#scan(source, text, new Map(), this.#syntax('jinja_env'));
  }

  /** A file that may be a template: states often compute their sources. */
  possibleTemplate(source: TreeFile): void {
    const bytes = this.scanned.has(source.file) ? undefined : source.read();
    if (!bytes?.includes('salt') || !isUtf8(bytes)) return;
    const text = bytes.toString();
    if (!/\{[{%][^}\n]*\bsalt[[.]/.test(text)) return;
    try {
      parseTemplate(text, source.file, this.#syntax('jinja_env'));
    } catch {
      return this.checker.findings.unjudged(startOf(source), 'files that look like templates, and do not parse as one');
    }
    this.template(source);
  }

  #syntax(name: 'jinja_env' | 'jinja_sls_env'): Syntax {
    return syntaxOf({ opts: this.checker.config.opts, log: new Logger([]) }, name);
  }

  #text(source: TreeFile): string | undefined {
    this.scanned.set(source.file, source.path);
    const text = this.checker.findings.attempt(startOf(source), 'unreadable file', () =>
      decodeSource(source.read(), source.file),
    );
    return text?.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  }

  #scan(
    source: TreeFile,
    text: string,
    variables: Variables,
    syntax: Syntax,
  ): { template: Template; exports: Exports } | undefined {
    const template = this.checker.findings.attempt(startOf(source), 'jinja syntax', () =>
      parseTemplate(text, source.file, syntax),
    );
    if (!template) return undefined;
    const calls = new CallChecker(this.checker);
    const exports = scanTemplate(template, variables, {
      settled: this.#settled,
      expression: (node, place, isFree) => calls.expression(node, place, isFree),
      filter: (use, place) => calls.filter(use, place),
      load: (node, names, place, inSight) => {
        if (!names) return void this.checker.findings.unjudged(place, 'the name of a template is computed');
        const found = names.map((name) => this.#findImported(source, name, inSight)).find(Boolean);
        if (found) return this.#import(found, node, inSight, syntax);
        if (!('ignoreMissing' in node && node.ignoreMissing))
          this.reportMissing(place, 'missing template', `the template '${names.join("' or '")}' was not found`);
        return undefined;
      },
    });
    return { template, exports };
  }

  #findImported({ saltenv, path }: TreeFile, name: string, variables: Variables): TreeFile | undefined {
    if (!/^\.\.?\//.test(name)) return this.find(saltenv, posix.normalize(name));
    const folders = [variables.get('tpldir'), posix.dirname(path)].filter((folder) => typeof folder === 'string');
    return folders.map((folder) => this.find(saltenv, posix.join(folder, name))).find(Boolean);
  }

  /** Each file is read for its first importer only. */
  #import(source: TreeFile, node: Loading, inSight: Variables, syntax: Syntax): Exports | undefined {
    const { file } = source;
    this.borrowed.add(file);
    if (this.#exports.has(file)) return this.#exports.get(file);
    this.#exports.set(file, undefined);
    const text = this.#text(source);
    const variables = 'withContext' in node && !node.withContext ? placeVariables(source.path) : inSight;
    // A tree of its own, since the file may also be an SLS, in which other values hold.
    const scanned = text === undefined ? undefined : this.#scan(source, `${text}\n`, variables, syntax);
    if (scanned && node.type === 'import' && node.filter?.name === 'load_yaml') {
      for (const sketch of sketchTemplate(scanned.template, this.#settled).sketches)
        readSketch(sketch, this.checker.findings, { documents: [], isOpen: false });
    }
    this.#exports.set(file, scanned?.exports);
    return scanned?.exports;
  }
}
