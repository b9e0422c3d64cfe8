// Finds the templates that a template imports, includes or extends.
import { isUtf8 } from 'node:buffer';
import { posix } from 'node:path';
import type { FileClient } from '../files/client.ts';
import { firstResult } from '../lang/jinja/pending.ts';
import type { LoadedTemplate } from '../lang/jinja/scope.ts';
import { valueError } from '../lang/python/arguments.ts';
import { andThen, type MaybePromise } from '../lang/values.ts';

/** `tpldir` and its kin for a file, or for the file in `folder` that was asked for as `file`. */
export function placeVariables(file: string, folder = posix.dirname(file)): Map<string, string> {
  return new Map(
    Object.entries({ tplfile: file, tpldir: folder, tpldot: folder === '.' ? '' : folder.replaceAll('/', '.') }),
  );
}

export class TemplateLoader {
  constructor(
    private readonly files: FileClient,
    private readonly saltenv: string,
    /** Salt starts `./` and `../` from the folder of the template that it loaded last, whichever one asks. */
    private lastFolder: string | undefined,
  ) {}

  load(name: string, importer: string): MaybePromise<LoadedTemplate | undefined> {
    if (!/^\.\.?\//.test(name)) return this.#read(posix.normalize(name).replace(/^\//, ''), undefined, name);
    const folders = new Set([this.lastFolder ?? posix.dirname(importer), posix.dirname(importer)]);
    return firstResult([...folders], (folder) => this.#read(posix.join(folder, name), folder, name));
  }

  #read(file: string, startFolder: string | undefined, name: string): MaybePromise<LoadedTemplate | undefined> {
    const content = andThen(this.files.find(this.saltenv, file), (served) => served?.read());
    return andThen(content, (bytes) => {
      if (!bytes) return undefined;
      if (!isUtf8(bytes)) throw valueError(`the template '${file}' is not UTF-8 text`);
      this.lastFolder = startFolder ?? posix.dirname(file);
      return { text: bytes.toString(), file, variables: placeVariables(name, this.lastFolder) };
    });
  }
}
