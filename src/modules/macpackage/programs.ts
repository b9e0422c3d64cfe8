// Runs the programs with which macOS installs software.
import { mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { BrineError, messageOf } from '../../system/failure.ts';
import { flag, outputOf, runTool, type ToolResult } from '../../system/tools.ts';
import { expandGlob } from '../file/glob.ts';
import { isDirectory, plainPath, requireStat, statOf } from '../file/paths.ts';

export interface InstallOptions {
  readonly target: string;
  readonly store: boolean;
  readonly allow_untrusted: boolean;
}

/** `installer` takes one package. */
export function onlyOne(paths: readonly string[], description: string): string {
  if (paths.length === 1) return paths[0]!;
  if (paths.length === 0) throw new BrineError('file.not_found', `there is no ${description}`);
  const names = paths.map((path) => basename(path)).join(', ');
  throw new BrineError('argument.invalid', `there is more than one ${description}: ${names}`);
}

/** As in Salt, a path with `*.` in it is a pattern. */
export function findPackage(given: string): string {
  const path = plainPath(given);
  if (path.includes('*.') && !statOf(path)) return onlyOne(expandGlob(path), path);
  requireStat(path);
  return path;
}

export function runInstaller(context: Context, path: string, options: InstallOptions): Promise<ToolResult> {
  const switches = [...flag('-store', options.store), ...flag('-allowUntrusted', options.allow_untrusted)];
  return runTool(context, ['installer', '-pkg', path, '-target', options.target, ...switches]);
}

export async function installedPackages(context: Context): Promise<string[]> {
  return outputOf(await runTool(context, ['pkgutil', '--pkgs']), 'pkg.failed')
    .split('\n')
    .filter(Boolean);
}

/** `target` is the application's new path, or the folder for it. */
export function placeOfApp(app: string, target: string): string {
  const path = plainPath(target);
  return path.endsWith('.app') ? path : join(path, basename(app));
}

export function findApp(given: string): string {
  const path = plainPath(given);
  requireStat(path);
  // The root has no name, so its copy would replace the whole of the target folder.
  if (isDirectory(path) && !/^\.*$/.test(basename(path))) return path;
  throw new BrineError('argument.invalid', `${path} is not the folder of an application`);
}

export async function copyApp(context: Context, app: string, target: string): Promise<string> {
  const result = await runTool(context, ['rsync', '-a', '--delete', `${app}/`, placeOfApp(app, target)]);
  return outputOf(result, 'pkg.failed').trimEnd();
}

export async function attachImage(context: Context, given: string): Promise<{ said: string; folder: string }> {
  const image = plainPath(given);
  requireStat(image);
  const folder = mkdtempSync(join(tmpdir(), 'dmg-'));
  try {
    const result = await runTool(context, [
      'hdiutil',
      'attach',
      '-readonly',
      '-nobrowse',
      '-mountpoint',
      folder,
      image,
    ]);
    return { said: outputOf(result, 'pkg.failed').trimEnd(), folder };
  } catch (error) {
    removeMountPoint(context, folder);
    throw error;
  }
}

export async function detachImage(context: Context, place: string): Promise<string> {
  return outputOf(await runTool(context, ['hdiutil', 'detach', place]), 'pkg.failed').trimEnd();
}

function removeMountPoint(context: Context, folder: string): void {
  try {
    if (statOf(folder)) rmdirSync(folder);
  } catch (error) {
    context.log.warning(`Cannot remove ${folder}: ${messageOf(error)}`);
  }
}

/** An image that is still busy afterwards does not undo the work, or hide why it failed. */
export async function withImage<T>(context: Context, image: string, work: (folder: string) => Promise<T>): Promise<T> {
  const { folder } = await attachImage(context, image);
  try {
    return await work(folder);
  } finally {
    await detachImage(context, folder).then(
      () => removeMountPoint(context, folder),
      (error: unknown) => context.log.warning(`${image} is still mounted at ${folder}: ${messageOf(error)}`),
    );
  }
}
