// Writes to standard output and error at once, so that nothing is lost when the command then exits.
import { writeSync } from 'node:fs';
import { errorCode } from '../system/failure.ts';
import { escapeControls } from '../system/terminal.ts';

let makeWay: (() => unknown) | undefined;

/** For a display that has to be erased before anything else is printed. */
export function beforeEachWrite(erase: () => unknown): void {
  makeWay = erase;
}

export function writeFully(descriptor: number, text: string): void {
  makeWay?.();
  const bytes = Buffer.from(text);
  for (let offset = 0; offset < bytes.length;) {
    try {
      offset += writeSync(descriptor, bytes, offset);
    } catch (error) {
      // A reader that has gone, such as `head`, must not change the exit status.
      if (errorCode(error) === 'EPIPE') return;
      if (errorCode(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

/** A line of our own on standard output. */
export function say(line: string): void {
  writeFully(1, `${escapeControls(line)}\n`);
}

export function warn(line: string): void {
  writeFully(2, `${escapeControls(line)}\n`);
}
