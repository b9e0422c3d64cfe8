import { expect, test, vi } from 'vitest';
import { AnswerTurns } from '../../src/master/answer-turns.ts';

test('large answers take turns within a bound, and none that stalls or leaves holds up the rest', async (t) => {
  vi.useFakeTimers();
  t.onTestFinished(() => vi.useRealTimers());
  const [turns, begun] = [new AnswerTurns(), []];
  const connections = [3, 3, 3, 60, 1].map((mebibytes, index) => {
    const connection = {};
    void turns.await(connection, mebibytes << 20).then(() => begun.push(index));
    return connection;
  });
  const after = async (ms) => (await vi.advanceTimersByTimeAsync(ms), begun.join(''));
  expect(await after(0)).toBe('01');
  turns.end(connections[0]);
  expect(await after(0)).toBe('012');
  turns.end(connections[1]);
  expect(await after(1000)).toBe('012');
  expect(await after(2001)).toBe('0123');
  turns.end(connections[3]);
  expect(await after(0)).toBe('01234');
});
