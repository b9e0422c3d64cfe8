import fc from 'fast-check';
import { expect, test } from 'vitest';
import { redialDelay } from '../../src/minion/master-link.ts';

test('the pauses between two tries of one master add up to at most 10 s, however many masters are listed', () => {
  const holds = (failures, masters) => {
    const round = Array.from({ length: masters }, (_, turn) => redialDelay(failures + turn, masters, Infinity));
    const total = round.reduce((sum, pause) => sum + pause);
    expect(total).toBeGreaterThanOrEqual(100);
    expect(total).toBeLessThanOrEqual(10_000);
  };
  fc.assert(fc.property(fc.nat(5000), fc.integer({ min: 1, max: 8 }), holds), { seed: 3 });
});
