// The identifiers under which macOS records a package once it is installed.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { isDirectory } from '../file/paths.ts';

/** Other elements of a PackageInfo file have identifiers too, which are those of bundles. */
export function identifierIn(packageInfo: string): string | undefined {
  const element = /<pkg-info(?:\s+[\w:.-]+\s*=\s*(?:"[^"]*"|'[^']*'))*/.exec(packageInfo)?.[0] ?? '';
  const attributes = Array.from(element.matchAll(/([\w:.-]+)\s*=\s*("[^"]*"|'[^']*')/g));
  return attributes.find(([, name]) => name === 'identifier')?.[2]?.slice(1, -1) || undefined;
}

/** A flat package is a xar archive, with a PackageInfo file for each of its components. */
async function flatIdentifiers(context: Context, path: string): Promise<string[]> {
  const xar = async (...words: string[]) => outputOf(await runTool(context, ['xar', ...words]), 'pkg.failed');
  const members = (await xar('-t', '-f', path))
    .split('\n')
    .filter((name) => /^(?!-|\.\.\/)([^/]+\/)?PackageInfo$/.test(name));
  if (members.length === 0) return [];
  const folder = mkdtempSync(join(tmpdir(), 'brine-pkg-'));
  try {
    await xar('-x', '-f', path, '-C', folder, ...members);
    return members.flatMap((name) => identifierIn(readFileSync(join(folder, name), 'utf8')) ?? []);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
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
