// Makes CommonJS of a file and of those that it imports by path. Node 20 cannot run TypeScript itself.
import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { transform } from 'sucrase';
import { BrineError, messageOf } from '../../system/failure.ts';
import { lineNotUtf8 } from '../../system/utf8.ts';
import { type Place, shownPath } from '../folders.ts';
import type { Compiled } from './messages.ts';

export function compileWithImports(place: Place, path: string, files: Record<string, Compiled> = {}): typeof files {
  const code = compile(place, path);
  const imports: Record<string, string> = {};
  files[path] = { code, imports };
  for (const [, name = ''] of code.matchAll(/\brequire\(["'](\.\.?\/[^"']+)["']\)/g)) {
    const given = resolve(dirname(path), name);
    const found = [
      given,
      given.replace(/js$/, 'ts'),
      `${given}.ts`,
      `${given}.js`,
      `${given}/index.ts`,
      `${given}/index.js`,
    ].find((each) => /\.[cm]?[jt]s$/.test(each) && existsSync(each) && statSync(each).isFile());
    if (!found) continue;
    imports[name] = found;
    if (!files[found]) compileWithImports(place, found, files);
  }
  return files;
}

/** Without a byte order mark. Its error has the form of the compiler's. */
function textOf(bytes: Buffer): string {
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes);
  throw new Error(`the file is not UTF-8 text (${lineNotUtf8(bytes)}:0)`);
}

function compile(place: Place, path: string): string {
  try {
    const transforms = path.endsWith('ts') ? (['typescript', 'imports'] as const) : (['imports'] as const);
    return transform(textOf(readFileSync(path)), { transforms: [...transforms], disableESTransforms: true }).code;
  } catch (error) {
    const [, reason = messageOf(error), line = 1] = /^(.*) \((\d+):\d+\)$/s.exec(messageOf(error)) ?? [];
    throw new BrineError('extension.failed', `${shownPath(place, path)}:${line}: ${reason}`);
  }
}
