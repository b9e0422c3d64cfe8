// Reads and edits fstab(5), and leaves the lines of other entries as they are.
import { p, Param } from '../../contract/params.ts';
import { splitLines } from '../../lang/difflib.ts';
import { BrineError } from '../../system/failure.ts';
import { openText, saveIfChanged } from '../file/edits/configured.ts';
import { withFinalNewline } from '../file/edits/text-file.ts';

const FIELDS = ['device', 'name', 'fstype', 'opts', 'dump', 'pass_num'] as const;
type Field = (typeof FIELDS)[number];
export type Entry = Readonly<Record<Field, string>>;

/** One device name serves for many mounts of these. */
const WITHOUT_DEVICE =
  /^(none|tmpfs|ramfs|sysfs|proc|fusectl|debugfs|securityfs|devtmpfs|devpts|hugetlbfs|overlay|cgroup2?|nfs4?|glusterfs|btrfs)$/;

export const matchParam = new Param(`auto, or some of ${FIELDS.join(', ')}`, (value) => {
  const fields = value === 'auto' ? [] : p.textList.read(value)?.map((each) => FIELDS.find((field) => field === each));
  return fields?.every((field) => field !== undefined) ? fields : undefined;
}).default([], 'auto');

export const unescapeField = (field: string) =>
  field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
const escapeField = (field: string) =>
  field.replace(/[ \t\n\\]|^#/g, (mark) => `\\${mark.charCodeAt(0).toString(8).padStart(3, '0')}`);
export const withoutSlash = (path: string) => path.replace(/(?<=[^:])\/+$/, '');

function parseLine(line: string): Entry | undefined {
  const [device = '#', name, fstype, opts = 'defaults', dump = '0', pass_num = '0'] = line.match(/\S+/g) ?? [];
  if (device.startsWith('#') || !name || !fstype) return undefined;
  return {
    device: unescapeField(device),
    name: withoutSlash(unescapeField(name)),
    fstype,
    opts: unescapeField(opts),
    dump,
    pass_num,
  };
}

export function readFstab(path: string): Entry[] {
  return splitLines(openText(path).text).flatMap((line) => parseLine(line) ?? []);
}

export interface FstabEdit {
  readonly verdict: 'new' | 'change' | 'present';
  save(): void;
}

/** Without `matchOn`, an entry is known by its mount point, or for swap and local disks also by its device. */
export function withEntry(path: string, wanted: Entry, matchOn: readonly Field[] = [], keepsOld = false): FstabEdit {
  const blank = FIELDS.find((field) => wanted[field] === '');
  if (blank) throw new BrineError('argument.invalid', `an entry of ${path} needs a ${blank}`);
  const file = openText(path);
  const lines = splitLines(withFinalNewline(file.text));
  const entries = lines.map(parseLine);
  const indexBy = (fields: readonly Field[]) =>
    entries.findIndex((entry) => entry && fields.every((field) => entry[field] === wanted[field]));
  const isShared = WITHOUT_DEVICE.test(wanted.fstype) || /(^|,)r?bind(,|$)/.test(wanted.opts);
  const keys: (readonly Field[])[] =
    matchOn.length > 0
      ? [matchOn]
      : wanted.fstype === 'swap'
        ? [['device']]
        : isShared
          ? [['name']]
          : [['name'], ['device']];
  const index = keys.map(indexBy).find((each) => each >= 0);
  const comparable = (entry: Entry) => FIELDS.map((field) => entry[field].split(',').sort().join()).join(' ');
  if (index !== undefined && (keepsOld || comparable(entries[index]!) === comparable(wanted)))
    return { verdict: 'present', save() {} };
  const [device, ...rest] = FIELDS.map((field) => escapeField(wanted[field]));
  lines[index ?? lines.length] = `${device}\t\t${rest.slice(0, -1).join('\t')} ${rest.at(-1)}\n`;
  return { verdict: index === undefined ? 'new' : 'change', save: () => saveIfChanged(file, lines.join('')) };
}

/** The way to remove the entries, if there are any. */
export function withoutEntry(path: string, name: string, device: string | undefined): (() => void) | undefined {
  const file = openText(path);
  const isMeant = (entry?: Entry) => entry?.name === withoutSlash(name) && entry.device === (device ?? entry.device);
  const text = splitLines(file.text)
    .filter((line) => !isMeant(parseLine(line)))
    .join('');
  return text === file.text ? undefined : () => saveIfChanged(file, text);
}
