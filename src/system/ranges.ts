import { closeSync, openSync, readSync } from 'node:fs';

/** Part of a file, or less where that ends. For a small file of known size it is also quicker than `readFileSync`. */
export function readRange(path: string, offset: number, size: number): Buffer {
  const descriptor = openSync(path, 'r');
  try {
    const buffer = Buffer.allocUnsafe(size);
    return buffer.subarray(0, readSync(descriptor, buffer, 0, size, offset));
  } finally {
    closeSync(descriptor);
  }
}
