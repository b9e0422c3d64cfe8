// Sends files to the master.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { basename, relative } from 'node:path';
import { brief } from '../../contract/brief.ts';
import type { Context, Host } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { fnmatch } from '../../lang/fnmatch.ts';
import { BrineError } from '../../system/failure.ts';
import { isDirectory, isFile, pathParam, realPath, requireAbsolute, requireStat } from '../file/paths.ts';
import { walkTree } from '../file/tree.ts';

/** The most that one message of the link may carry. */
const PART_BYTES = 512 * 1024;
const MAX_ATTEMPTS = 5;
const MAX_NAME_LENGTH = 3072;

/** False if a master has not got the earlier parts. It reads to the end, since files in /proc show no size. */
async function sendOnce(send: NonNullable<Host['pushPart']>, source: string, path: string): Promise<boolean> {
  const file = await open(source);
  try {
    const [transfer, { size }] = [randomUUID(), await file.stat()];
    const read = async () => {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(PART_BYTES));
      return buffer.subarray(0, bytesRead);
    };
    for (let offset = 0, data = await read(); ;) {
      const next = await read();
      const isLast = next.length === 0;
      if (!(await send({ transfer, path, size, offset, data, isLast }))) return false;
      if (isLast) return true;
      [offset, data] = [offset + data.length, next];
    }
  } finally {
    await file.close();
  }
}

async function push({ host }: Context, source: string, destination: string): Promise<void> {
  if (!host.pushPart) throw new BrineError('unsupported', 'only a minion that has a master can push files');
  if (!requireStat(source).isFile()) throw new BrineError('argument.invalid', `${source} is not a regular file`);
  const path = destination
    .split('/')
    .filter((name) => name !== '' && name !== '.')
    .join('/');
  if (Buffer.byteLength(path) > MAX_NAME_LENGTH)
    throw new BrineError('limit.exceeded', `the path on the master may have ${MAX_NAME_LENGTH} bytes`);
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) if (await sendOnce(host.pushPart, source, path)) return;
  throw new BrineError('master.unreachable', `the connection kept changing while ${source} was being sent`);
}

const off = p.bool.default(false);
const upload_path = p.text.optional();

export const pushing = [
  brief(
    'cp.push /etc/fstab',
    'Sends a file to the master, which must have file_recv on.',
    { path: pathParam, keep_symlinks: off, upload_path, remove_source: off },
    async (context, args) => {
      const source = args.keep_symlinks ? requireAbsolute(args.path) : realPath(requireAbsolute(args.path));
      await push(context, source, args.upload_path || source);
      if (args.remove_source) rmSync(source);
      return true;
    },
  ),
  brief(
    "cp.push_dir /etc/modprobe.d glob='*.conf'",
    'Sends the files in and below a folder to the master. False if there are none.',
    { path: pathParam, glob: p.text.default('*'), upload_path },
    async (context, args) => {
      const root = realPath(requireAbsolute(args.path));
      const files = isDirectory(root)
        ? walkTree(root).flatMap(({ path }) => (isFile(path) && fnmatch(basename(path), args.glob) ? [path] : []))
        : [root];
      for (const file of files) {
        const destination = args.upload_path ? `${args.upload_path}/${relative(root, file)}` : realPath(file);
        await push(context, file, destination);
      }
      return files.length > 0;
    },
  ),
];
