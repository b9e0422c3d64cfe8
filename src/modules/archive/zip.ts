// Zip archives. Salt needs no `unzip` for them and small hosts lack it, so the usual kind is read here.
// The layout is that of PKWARE's APPNOTE.TXT, section 4.
import { chmodSync, createReadStream, createWriteStream, mkdirSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { crc32, createInflateRaw } from 'node:zlib';
import type { Context } from '../../contract/context.ts';
import { splitWords } from '../../lang/shlex.ts';
import { BrineError, errorCode } from '../../system/failure.ts';
import { readRange } from '../../system/ranges.ts';
import { outputOf, runTool } from '../../system/tools.ts';
import { type Archive, layoutOf, type Member, stepsTo } from './members.ts';

interface ZipMember extends Member {
  readonly isEncrypted: boolean;
  readonly method: number;
  readonly crc: number;
  readonly size: number;
  readonly packedSize: number;
  readonly offset: number;
  readonly mode: number;
  readonly time: Date;
}

export interface ZipOptions {
  readonly password?: string | undefined;
  readonly options?: string | undefined;
  readonly use_cmd_unzip?: boolean | undefined;
  readonly extract_perms?: boolean;
  readonly excludes?: readonly string[];
}

const [STORED, DEFLATED] = [0, 8];
const [END, END64_LOCATOR, ENTRY] = ['PK\x05\x06', 'PK\x06\x07', 'PK\x01\x02'];
const IN_ZIP64 = 0xffffffff;
const MAX_DIRECTORY_BYTES = 256 << 20;

const damaged = (reason: string) => new BrineError('function.failed', `the zip archive is damaged: ${reason}`);

function readDirectory(path: string): Buffer {
  const { size } = statSync(path);
  const tail = readRange(path, Math.max(0, size - 66_000), 66_000);
  const end = tail.lastIndexOf(END, -22, 'latin1');
  if (end < 0) throw damaged('it has no directory');
  let [length, offset] = [tail.readUInt32LE(end + 12), tail.readUInt32LE(end + 16)];
  if (end >= 20 && tail.toString('latin1', end - 20, end - 16) === END64_LOCATOR) {
    const wide = readRange(path, Number(tail.readBigUInt64LE(end - 12)), 56);
    [length, offset] = [Number(wide.readBigUInt64LE(40)), Number(wide.readBigUInt64LE(48))];
  }
  if (length > MAX_DIRECTORY_BYTES || offset + length > size) throw damaged('its directory does not fit in it');
  return readRange(path, offset, length);
}

function readEntry(entry: Buffer): ZipMember {
  if (entry.toString('latin1', 0, 4) !== ENTRY) throw damaged('its directory is not where it should be');
  const nameEnd = 46 + entry.readUInt16LE(28);
  let wide = nameEnd;
  while (wide < nameEnd + entry.readUInt16LE(30) && entry.readUInt16LE(wide) !== 1)
    wide += 4 + entry.readUInt16LE(wide + 2);
  // A number that is too large for its place follows in the extra field, in this order.
  const [size = 0, packedSize = 0, offset = 0] = [24, 20, 42].map((at) =>
    entry.readUInt32LE(at) === IN_ZIP64 ? Number(entry.readBigUInt64LE((wide += 8) - 4)) : entry.readUInt32LE(at),
  );
  const [name, mode, clock, day] = [
    entry.toString('utf8', 46, nameEnd),
    entry.readUInt16LE(40),
    entry.readUInt16LE(12),
    entry.readUInt16LE(14),
  ];
  return {
    name,
    kind: name.endsWith('/') ? 'directory' : mode >> 12 === 0o12 ? 'link' : 'file',
    isEncrypted: (entry.readUInt16LE(8) & 1) === 1,
    method: entry.readUInt16LE(10),
    crc: entry.readUInt32LE(16),
    size,
    packedSize,
    offset,
    mode: mode & 0o777,
    time: new Date(
      1980 + (day >> 9),
      ((day >> 5) & 15) - 1,
      day & 31,
      clock >> 11,
      (clock >> 5) & 63,
      (clock & 31) * 2,
    ),
  };
}

export function listZip(path: string): ZipMember[] {
  try {
    const members: ZipMember[] = [];
    for (let rest = readDirectory(path); rest.length > 0;) {
      members.push(readEntry(rest));
      rest = rest.subarray(46 + rest.readUInt16LE(28) + rest.readUInt16LE(30) + rest.readUInt16LE(32));
    }
    return members;
  } catch (error) {
    throw error instanceof RangeError ? damaged('its directory is cut short') : error;
  }
}

function inflated(packed: Readable): Readable {
  const inflate = createInflateRaw();
  // A failure also reaches whoever reads the result. `compose` would leave it unhandled.
  pipeline(packed, inflate).catch(() => {});
  return inflate;
}

async function* contentOf(path: string, member: ZipMember): AsyncGenerator<Buffer> {
  const header = readRange(path, member.offset, 30);
  if (header.length < 30) throw damaged(`${member.name} is missing`);
  const start = member.offset + 30 + header.readUInt16LE(26) + header.readUInt16LE(28);
  const packed =
    member.packedSize > 0 ? createReadStream(path, { start, end: start + member.packedSize - 1 }) : Readable.from([]);
  let [size, crc] = [0, 0];
  try {
    for await (const chunk of (member.method === DEFLATED ? inflated(packed) : packed) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > member.size) break;
      crc = crc32(chunk, crc);
      yield chunk;
    }
  } catch (error) {
    throw errorCode(error)?.startsWith('Z_') ? damaged(`${member.name} cannot be inflated`) : error;
  }
  if (size !== member.size || crc !== member.crc) throw damaged(`${member.name} does not match its checksum`);
}

async function unpack(path: string, members: readonly ZipMember[], folder: string, keepsModes: boolean): Promise<void> {
  const placeOf = ({ name }: Member) => join(folder, ...stepsTo(name));
  // Links come last, so that nothing is written through one.
  for (const member of members.toSorted(
    (left, right) => Number(left.kind === 'link') - Number(right.kind === 'link'),
  )) {
    const place = placeOf(member);
    mkdirSync(member.kind === 'directory' ? place : dirname(place), { recursive: true });
    if (member.kind === 'link')
      symlinkSync(await buffer(contentOf(path, { ...member, size: Math.min(member.size, 4096) })), place);
    else if (member.kind === 'file') await pipeline(contentOf(path, member), createWriteStream(place));
  }
  for (const member of members.filter((each) => each.kind !== 'link' && placeOf(each) !== folder).reverse()) {
    utimesSync(placeOf(member), member.time, member.time);
    if (keepsModes && member.mode) chmodSync(placeOf(member), member.mode);
  }
}

export function openZip(context: Context, path: string, how: ZipOptions): Archive {
  const list = () => listZip(path).filter(({ name }) => !how.excludes?.includes(name));
  return {
    list: async () => list(),
    async extract(folder) {
      const members = list();
      layoutOf(members);
      if (!how.password && members.some((each) => each.isEncrypted))
        throw new BrineError('argument.invalid', "the archive is encrypted: give 'password'");
      const isUnusual = members.some(
        ({ isEncrypted, method }) => isEncrypted || (method !== STORED && method !== DEFLATED),
      );
      if (isUnusual || how.options || how.use_cmd_unzip) {
        const excluded = how.excludes?.length ? ['-x', ...how.excludes] : [];
        // unzip also takes options from this variable, which keeps the password out of the process list.
        const env = how.password ? { UNZIP: `-P "${how.password.replace(/["\\]/g, '\\$&')}"` } : {};
        outputOf(
          await runTool(context, ['unzip', '-o', ...splitWords(how.options ?? ''), path, ...excluded, '-d', folder], {
            env,
          }),
          'function.failed',
        );
      } else await unpack(path, members, folder, how.extract_perms !== false);
      return members.map(({ name }) => name);
    },
  };
}
