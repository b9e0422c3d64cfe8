// File attributes as `lsattr` and `chattr` know them.
import { BrineError } from '../../system/failure.ts';
import { queryProgram, runProgram, which } from '../../system/programs.ts';

/** Throws with what the program said if it fails. */
export async function runTool(program: string, ...args: string[]): Promise<string> {
  const { status, stdout, stderr } = await runProgram([which(program) ?? program, ...args]);
  if (status !== 0)
    throw new BrineError('function.failed', stderr.toString().trim() || `${program} exited with status ${status}`);
  return stdout.toString();
}

export function readFlags(path: string): string {
  const listed = queryProgram(['lsattr', '-d', '--', path]);
  if (listed === undefined)
    throw new BrineError(
      'unsupported',
      `the attributes of ${path} cannot be read: lsattr is missing, or its file system has none`,
    );
  return listed.split(' ')[0]!.replaceAll('-', '');
}

/** Arguments for `chattr`. `e` says that the file uses extents, and is the file system's own business. */
export function flagChanges(current: string, wanted: string): string[] {
  const missingFrom = (flags: string, others: string) =>
    [...others].filter((flag) => flag !== 'e' && !flags.includes(flag));
  return [
    ...missingFrom(current, wanted).map((flag) => `+${flag}`),
    ...missingFrom(wanted, current).map((flag) => `-${flag}`),
  ];
}
