import { isUtf8 } from 'node:buffer';

/** The number of the first line that is not UTF-8 and is not excused, or 0. */
export function lineNotUtf8(bytes: Buffer, excused?: RegExp): number {
  const lines = bytes.toString('latin1').split('\n');
  return lines.findIndex((line) => !excused?.test(line) && !isUtf8(Buffer.from(line, 'latin1'))) + 1;
}
