// What Jinja and Python files both get.
import { posix } from 'node:path';
import type { Context } from '../contract/context.ts';
import { limitExceeded } from '../lang/python/limits.ts';
import { placeVariables } from './loader.ts';

const MAX_OPEN_TEMPLATES = 20;

/** The context inside one more template. */
export function nested(context: Context): Context {
  const openTemplates = (context.openTemplates ?? 0) + 1;
  if (openTemplates > MAX_OPEN_TEMPLATES)
    throw limitExceeded(`templates render each other through functions more than ${MAX_OPEN_TEMPLATES} levels deep`);
  return { ...context, openTemplates };
}

/** `slspath`, `tpldir` and their kin. `name` is the variable `sls`, which a template that is no SLS may be given. */
export function slsVariables(file: string, sls: string | undefined, name: string): Map<string, string> {
  const variables = new Map<string, string>();
  let folder = name.replaceAll('.', '/');
  if (sls !== undefined) {
    const path = sls === '' ? posix.basename(file) : file;
    for (const [key, value] of placeVariables(path)) variables.set(key, value);
    variables.set('tplpath', file);
    folder = path.includes('/') ? posix.dirname(path) : '';
  }
  for (const [key, separator] of Object.entries({ slspath: '/', slsdotpath: '.', slscolonpath: ':', sls_path: '_' })) {
    variables.set(key, folder.replaceAll('/', separator));
  }
  return variables;
}
