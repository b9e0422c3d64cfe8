// What is mounted where.
import { readSystemFile, wordsByLine } from '../../system/read.ts';

/** In the order of mounting. The kernel writes spaces in a path as octal escapes. */
export function listMounts(): { point: string; type: string }[] {
  return wordsByLine(readSystemFile('/proc/mounts')).map(([, point = '', type = '']) => {
    return {
      point: point.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8))),
      type,
    };
  });
}
