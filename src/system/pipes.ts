// Real pipes for children. Node's own are sockets, on which `>/dev/stderr` fails and two streams cannot be merged.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Pipe {
  readonly reader: number;
  readonly writer: number;
}

/** One `mkfifo` serves several commands. */
const BATCH_SIZE = 16;
/** Open, nameless FIFOs that no command has used. */
const spare: number[] = [];

/** Undefined on a host that cannot make one. */
export function openPipe(): Pipe | undefined {
  let handle: number | undefined;
  try {
    if (spare.length === 0) inPrivateFolder(makeFifos);
    handle = spare.pop()!;
    const reader = openSync(`/proc/self/fd/${handle}`, constants.O_RDONLY | constants.O_NONBLOCK);
    return { reader, writer: openSync(`/proc/self/fd/${handle}`, constants.O_WRONLY) };
  } catch {
    return undefined;
  } finally {
    if (handle !== undefined) closeSync(handle);
  }
}

/** A nameless file with this content. Unlike a FIFO whose writer has finished, it can be opened as /dev/stdin. */
export function openInput(content: string | Uint8Array): number {
  return inPrivateFolder((folder) => {
    writeFileSync(join(folder, 'input'), content, { mode: 0o600 });
    return openSync(join(folder, 'input'), 'r');
  });
}

function makeFifos(folder: string): void {
  const paths = Array.from({ length: BATCH_SIZE }, (_, index) => join(folder, String(index)));
  // A child that runs as another user may reopen its own; nobody else can reach them.
  execFileSync('mkfifo', ['-m', '666', ...paths], {
    stdio: 'ignore',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
  });
  spare.push(...paths.map((path) => openSync(path, constants.O_RDWR)));
}

/** Memory comes first: input may be secret, and commands must still run when the disk is full. */
function inPrivateFolder<T>(use: (folder: string) => T): T {
  let folder: string;
  try {
    folder = mkdtempSync('/dev/shm/brine-');
  } catch {
    folder = mkdtempSync(join(tmpdir(), 'brine-'));
  }
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
