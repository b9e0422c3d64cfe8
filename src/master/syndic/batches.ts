import { MAX_RELAYED_ITEMS } from '../../link/limits.ts';

const BATCH_BYTES = 2 << 20;

/** Groups items into messages of a bounded size. An item that is larger than that travels alone. */
export async function* inBatches<T>(
  items: AsyncIterable<T> | Iterable<T>,
  bytesOf: (item: T) => number = () => 0,
): AsyncGenerator<T[]> {
  let [batch, bytes] = [[] as T[], 0];
  for await (const item of items) {
    const size = bytesOf(item);
    if (batch.length === MAX_RELAYED_ITEMS || (batch.length > 0 && bytes + size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}
