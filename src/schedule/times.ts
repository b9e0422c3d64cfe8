// Times as schedules write them, in the host's time zone: `5:00pm`, `Monday 17:00` or `2026-03-16 19:00`.
import { repr, str } from '../lang/repr.ts';
import type { Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';

const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];
const TIME = /^(?:(sun|mon|tue|wed|thu|fri|sat)[a-z]*,? +)?(\d\d?)(?::(\d\d)(?::(\d\d))?)? *(am|pm)?$/i;

/** A fixed moment, or a time of day with perhaps a day of the week. */
type Written = { readonly at: number } | { readonly weekday: number; readonly clock: [number, number, number] };

function read(given: Value): Written {
  const text = str(given).trim();
  const [, day = '', hour, minute, second = '0', half] = TIME.exec(text) ?? [];
  const hours = half ? (Number(hour) % 12) + (half.toLowerCase() === 'pm' ? 12 : 0) : Number(hour);
  const isClock =
    (minute ?? half) !== undefined &&
    Number(hour) <= (half ? 12 : 23) &&
    Math.max(Number(minute ?? 0), Number(second)) < 60;
  if (isClock) return { weekday: DAYS.indexOf(day.toLowerCase()), clock: [hours, Number(minute ?? 0), Number(second)] };
  // JavaScript reads a bare date as UTC, and wants a space before "pm".
  const at = /\d{4}\b.*\d|\d.*\b\d{4}/.test(text)
    ? Date.parse(text.replace(/^\d{4}-\d\d-\d\d$/, '$&T00:00').replace(/(\d)([ap]m)$/i, '$1 $2'))
    : NaN;
  if (!Number.isNaN(at)) return { at };
  const advice = typeof given === 'number' ? ' YAML reads 17:00 as a number unless it is in quotes.' : '';
  throw new BrineError(
    'argument.invalid',
    `${repr(given)} is not a time such as '5:00pm', 'Monday 17:00' or '2026-03-16 19:00'.${advice}`,
  );
}

function onDay(ms: number, daysLater: number, clock: [number, number, number]): Date {
  const today = new Date(ms);
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() + daysLater, ...clock);
}

/** Gives its next occurrence after a moment, if it has one. */
export function readWhen(given: Value): (ms: number) => number | undefined {
  const time = read(given);
  if ('at' in time) return (ms) => (time.at > ms ? time.at : undefined);
  return (ms) =>
    Array.from({ length: 8 }, (_, days) => onDay(ms, days, time.clock))
      .find((date) => date.getTime() > ms && (time.weekday < 0 || date.getDay() === time.weekday))
      ?.getTime();
}

/** Gives the moment that it means at a given moment: a time of day is today's, and a weekday is the next such. */
export function readMoment(given: Value): (ms: number) => number {
  const time = read(given);
  if ('at' in time) return () => time.at;
  return (ms) => onDay(ms, time.weekday < 0 ? 0 : (time.weekday + 7 - new Date(ms).getDay()) % 7, time.clock).getTime();
}
