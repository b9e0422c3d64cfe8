// A change to the network as plain data, so that the way back can be stored before the first step is taken.
import { mkdirSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { decodeLossless, encodeLossless } from '../../lang/encodings.ts';
import { syncFolder } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { which } from '../../system/which.ts';
import { writeContent } from '../file/content.ts';
import { readBounded } from '../file/edits/text-file.ts';
import { realPath, statOf } from '../file/paths.ts';

export interface FileStep {
  readonly path: string;
  /** Null removes the file. */
  readonly text: string | null;
  readonly mode?: number | undefined;
}

export interface CommandStep {
  readonly argv: readonly string[];
  readonly mayFail?: boolean | undefined;
}

export type Step = FileStep | CommandStep;

export const run = (...argv: string[]): CommandStep => ({ argv });
export const attempt = (...argv: string[]): CommandStep => ({ argv, mayFail: true });

export function readConfig(path: string): string | undefined {
  return statOf(path) && decodeLossless(readBounded(path));
}

export function differs({ path, text }: FileStep): boolean {
  return (readConfig(path) ?? null) !== text;
}

/** The steps that put these files back as they are now. */
export function restoring(files: readonly { readonly path: string }[]): FileStep[] {
  return files.map(({ path }) => {
    const stats = statOf(path);
    return { path, text: readConfig(path) ?? null, mode: stats && stats.mode & 0o7777 };
  });
}

/** Finding out halfway would leave an interface down. */
export function requirePrograms(steps: readonly Step[]): void {
  for (const step of steps) {
    if ('argv' in step && !step.mayFail && !which(step.argv[0]!))
      throw new BrineError('cmd.not_started', `'${step.argv[0]}' is not installed, so nothing was changed`);
  }
}

export async function takeStep(context: Pick<Context, 'environment'>, step: Step, timeoutMs?: number): Promise<void> {
  if ('path' in step) return writeFile(step);
  if (step.mayFail && !which(step.argv[0]!)) return;
  const result = await runTool(context, step.argv, { timeoutMs });
  if (!step.mayFail) outputOf(result, 'network.failed');
}

export async function applyChange(context: Context, steps: readonly Step[], timeoutMs?: number): Promise<void> {
  requirePrograms(steps);
  for (const step of steps) await takeStep(context, step, timeoutMs);
}

function writeFile({ path: name, text, mode }: FileStep): void {
  const path = realPath(name);
  mkdirSync(dirname(path), { recursive: true });
  if (text === null) rmSync(path, { force: true });
  else writeContent(path, encodeLossless(text), statOf(path), { mode });
  syncFolder(dirname(path));
}
