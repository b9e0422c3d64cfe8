// The identifiers under which macOS records a package once it is installed.
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { isDirectory } from '../file/paths.ts';

/** In the C locale, bsdtar fails on a name that is not ASCII. */
const UTF8 = process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8';

/** Other elements of a PackageInfo file have identifiers too, which are those of bundles. */
export function identifierIn(packageInfo: string): string | undefined {
  const element = /<pkg-info(?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))*/.exec(packageInfo)?.[0] ?? '';
  const attributes = Array.from(element.matchAll(/([\w:.-]+)\s*=\s*("[^"]*"|'[^']*')/g));
  return attributes.find(([, name]) => name === 'identifier')?.[2]?.slice(1, -1) || undefined;
}

/** A flat package is a xar archive with a PackageInfo file for each component. Apple has deprecated `xar` itself. */
async function flatIdentifiers(context: Context, path: string): Promise<string[]> {
  const bsdtar = async (...words: string[]) =>
    outputOf(await runTool(context, ['bsdtar', ...words], { locale: UTF8 }), 'pkg.failed');
  const members = (await bsdtar('-tf', path)).split('\n');
  // bsdtar escapes the names that it lists, so they cannot be given back to it, and it fails on a pattern without a match.
  const patterns = ['PackageInfo', '*/PackageInfo'].filter((pattern) => members.some((name) => fnmatch(name, pattern)));
  if (patterns.length === 0) return [];
  const files = await bsdtar('-xOf', path, ...patterns);
  return files.split(/(?=<pkg-info\s)/).flatMap((file) => identifierIn(file) ?? []);
}

/** The older kind of package is a folder, whose property list may be binary. */
async function bundleIdentifiers(context: Context, path: string): Promise<string[]> {
  const list = join(path, 'Contents/Info.plist');
  const result = await runTool(context, ['/usr/libexec/PlistBuddy', '-c', 'Print :CFBundleIdentifier', list]);
  return /Does Not Exist/.test(result.stdout + result.stderr) ? [] : [outputOf(result, 'pkg.failed').trim()];
}

export function packageIdentifiers(context: Context, path: string): Promise<string[]> {
  return (isDirectory(path) ? bundleIdentifiers : flatIdentifiers)(context, path);
}

/** Links are not followed: disk images often have one to /Applications. */
function packagesBelow(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.')) return [];
    return entry.name.endsWith('.pkg') ? [path] : entry.isDirectory() ? packagesBelow(path) : [];
  });
}

/** The parts of a metapackage may be inside it or beside it. */
export async function metapackageIdentifiers(context: Context, path: string): Promise<string[]> {
  if (!isDirectory(path)) return flatIdentifiers(context, path);
  const found: string[] = [];
  for (const part of packagesBelow(dirname(path)).sort()) found.push(...(await packageIdentifiers(context, part)));
  return found;
}
