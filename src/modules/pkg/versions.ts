// The order of package versions. Both functions give a negative number, zero or a positive one.
import { compareText } from '../../lang/compare.ts';

/** `[epoch:]version[-release]`. */
function partsOf(text: string): [epoch: string, version: string, release: string | undefined] {
  const [, epoch = '0', version = '', release] = /^(?:(\d+):)?(.*?)(?:-([^-]*))?$/s.exec(text)!;
  return [epoch, version, release];
}

function compareDigits(left: string, right: string): number {
  return Math.sign(Number(BigInt(left) - BigInt(right)));
}

/** A tilde comes before the end of the text, and letters before other characters. */
function debianWeight(character: string | undefined): number {
  if (character === undefined || character === '~') return character ? -1 : 0;
  return character.charCodeAt(0) + (/[a-z]/i.test(character) ? 0 : 256);
}

function compareDebianPart(left: string, right: string): number {
  // Runs of other characters and of digits take turns.
  const [a, b] = [left.split(/(\d+)/), right.split(/(\d+)/)];
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const [x = '', y = ''] = [a[index], b[index]];
    let order = index % 2 === 1 ? compareDigits(x, y) : 0;
    for (let at = 0; index % 2 === 0 && order === 0 && at < Math.max(x.length, y.length); at++)
      order = debianWeight(x[at]) - debianWeight(y[at]);
    if (order !== 0) return order;
  }
  return 0;
}

/** As deb-version(7) describes it. */
export function compareDebian(left: string, right: string): number {
  const [a, b] = [partsOf(left), partsOf(right)];
  return compareDigits(a[0], b[0]) || compareDebianPart(a[1], b[1]) || compareDebianPart(a[2] ?? '', b[2] ?? '');
}

function compareRpmPart(left: string, right: string): number {
  const [a = [], b = []] = [left, right].map((text) => text.match(/\d+|[a-z]+|[~^]/gi) ?? []);
  const rank = (run: string) => ['~', '', '^'].indexOf(run) + 1 || (/\d/.test(run) ? 5 : 4);
  for (let index = 0; index < Math.max(a.length, b.length); index++) {
    const [x = '', y = ''] = [a[index], b[index]];
    const order = rank(x) - rank(y) || (/\d/.test(x) ? compareDigits(x, y) : compareText(x, y));
    if (order !== 0) return order;
  }
  return 0;
}

/** Releases count only if both have one. */
export function compareRpm(left: string, right: string): number {
  const [a, b] = [partsOf(left), partsOf(right)];
  return compareDigits(a[0], b[0]) || compareRpmPart(a[1], b[1]) || (a[2] && b[2] ? compareRpmPart(a[2], b[2]) : 0);
}
