import fc from 'fast-check';
import { expect, test } from 'vitest';
import { dueAfter, readEntry } from '../../src/schedule/entries.ts';
import { toValue } from '../helpers/context.ts';

const entry = (options) => readEntry('job', toValue({ function: 'test.ping', ...options }));
/** In the host's time zone. 2026-03-16 is a Monday. */
const at = (text) => new Date(`2026-${text}`).getTime();

test.each([
  [{ hours: 1, minutes: 30 }, '03-16T13:30'],
  [{ cron: '0 3 1 4 *' }, '04-01T03:00'],
  [{ cron: '*/15 * * * * 30' }, '03-16T12:00:30'],
  [{ when: '5:00pm' }, '03-16T17:00'],
  [{ when: ['Monday 11:00', 'Friday 12am'] }, '03-20T00:00'],
  [{ when: 'monday 12:00' }, '03-23T12:00'],
  [{ once: '2026-03-17' }, '03-17T00:00'],
  [{ when: ['2026-03-01 9:00', '2026-05-01 5:00pm'] }, '05-01T17:00'],
])('after noon, %j is next due at %s', (options, expected) => {
  expect(dueAfter(entry(options), at('03-16T12:00'))).toBe(at(expected));
});

test('only an interval runs at the start, and a time that is past never comes', () => {
  const first = (options) => dueAfter(entry(options), at('03-16T12:00'), { isStart: true });
  expect(
    [{ hours: 1 }, { hours: 1, run_on_start: false }, { when: '1pm' }, { once: '2020-01-01T00:00:00' }].map(first),
  ).toEqual([at('03-16T12:00'), at('03-16T13:00'), at('03-16T13:00'), undefined]);
});

test('a range may run over midnight', () => {
  const night = entry({ minutes: 1, range: { start: '10pm', end: '2:00am' }, until: '2026-03-17 00:30' });
  expect(['03-16T01:00', '03-16T12:00', '03-16T23:00', '03-17T01:00'].map((time) => night.allows(at(time)))).toEqual([
    true,
    false,
    true,
    false,
  ]);
});

test.each([
  [{}, 'exactly one of'],
  [{ seconds: 5, cron: '* * * * *' }, 'exactly one of'],
  [{ cron: '61 * * * *' }, "'cron' is not valid"],
  [{ when: 1020 }, 'unless it is in quotes'],
  [{ when: '25:00' }, 'is not a time'],
  [{ seconds: -1 }, 'not negative'],
  [{ seconds: 1, splay: { start: 5, end: 1 } }, 'before its start'],
])('%j is refused', (options, words) => {
  expect(() => entry(options)).toThrow(words);
});

test('whatever is accepted is next due in the future, within its splay', () => {
  const field = fc.constantFrom('*', '*/7', '1', '2-5', '1,3', 'x', '99');
  const timing = fc.oneof(
    fc.record({ cron: fc.array(field, { minLength: 4, maxLength: 6 }).map((fields) => fields.join(' ')) }),
    fc.record({ when: fc.stringMatching(/^(Sun |Wed )?\d\d?(:[0-6]\d)?(am|pm)?$/) }),
    fc.record({ seconds: fc.integer({ min: -1, max: 1e6 }) }),
  );
  let accepted = 0;
  const holds = (options, now) => {
    let read;
    try {
      read = entry({ ...options, splay: { start: 2, end: 4 } });
    } catch (error) {
      return error.code === 'argument.invalid';
    }
    accepted++;
    const [next, due] = [read.nextAfter(now), dueAfter(read, now)];
    return next > now && due >= next + 2000 && due <= next + 4000;
  };
  fc.assert(fc.property(timing, fc.integer({ min: 1.7e12, max: 1.9e12 }), holds), { seed: 5, numRuns: 500 });
  expect(accepted).toBeGreaterThan(100);
});
