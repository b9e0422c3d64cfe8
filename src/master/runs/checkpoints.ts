// An orchestration's checkpoints, which are in the store so that any master can carry it on.
import type { Checkpoints } from '../../contract/checkpoints.ts';
import { asList, type Value } from '../../lang/values.ts';
import { decodeValue, encodeValue } from '../../link/codec.ts';
import type { Requester } from '../../link/peer.ts';
import type { RunMasterApi } from './api.ts';

export interface StoredCheckpointsOptions extends Pick<Checkpoints, 'isResumed' | 'endProcessesSince'> {
  onCommit(count: number): void;
  /** The run cannot go on without the commit, and must not be reported as failed for it either. */
  onFailure(error: unknown): never;
}

export async function storedCheckpoints(
  request: Requester<RunMasterApi>,
  { onCommit, onFailure, ...options }: StoredCheckpointsOptions,
): Promise<Checkpoints> {
  const [earlier, pending]: [Value[][], (() => Value)[]] = [[], []];
  let count = 0;
  for (let notes; (notes = await request('checkpoint.read', count + 1)); count++)
    for (const note of asList(decodeValue(notes))) earlier.push(asList(note));
  onCommit(count);
  let saving = Promise.resolve();
  return {
    ...options,
    get count() {
      return count;
    },
    daemon: '',
    isResumable: false,
    refusal: undefined,
    earlier: (kind) => earlier.flatMap(([each, note = null]) => (each === kind ? [note] : [])),
    note: (kind, read) => void pending.push(() => [kind, read()]),
    commit() {
      const commit = { seq: ++count, notes: encodeValue(pending.splice(0).map((read) => read())) };
      onCommit(count);
      // One at a time, so that a crash leaves no gap.
      return (saving = saving.then(async () => void (await request('checkpoint.save', commit).catch(onFailure))));
    },
  };
}
