// Text files that other modules edit, which need not exist yet.
import type { Context } from '../../../contract/context.ts';
import { callFunction } from '../../../contract/registry.ts';
import { str } from '../../../lang/repr.ts';
import { statOf } from '../paths.ts';
import { newTextFile, readTextFile, saveText, type TextFile } from './text-file.ts';

export function openText(path: string): TextFile {
  return statOf(path) ? readTextFile(path) : newTextFile(path);
}

/** The file that a setting such as `hosts.file` names. */
export async function configuredFile(context: Context, option: string): Promise<TextFile> {
  return openText(str(await callFunction(context, 'config.option', [option])));
}

export function saveIfChanged(file: TextFile, text: string): true {
  if (text !== file.text) saveText(file, text);
  return true;
}
