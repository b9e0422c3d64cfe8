// `datetime.strftime` on Linux, in the C locale and local time.
import { checkTextLength } from './limits.ts';

const DAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];
const MONTHS = 'January February March April May June July August September October November December'.split(' ');
const DAY_MS = 86_400_000;

const SHORTHANDS = new Map(
  Object.entries({
    c: '%a %b %e %T %Y',
    D: '%m/%d/%y',
    F: '%Y-%m-%d',
    h: '%b',
    r: '%I:%M:%S %p',
    R: '%H:%M',
    T: '%H:%M:%S',
    x: '%D',
    X: '%T',
  }),
);

type Field = string | readonly [number: number, width: number, fill?: ' '];

function dayOfYear(utc: Date): number {
  return (utc.getTime() - Date.UTC(utc.getUTCFullYear(), 0, 1)) / DAY_MS;
}

function fieldsOf(date: Date): Map<string, Field> {
  const [year, month, hour, weekday] = [date.getFullYear(), date.getMonth(), date.getHours(), date.getDay()];
  const sinceMonday = (weekday + 6) % 7;
  const day = dayOfYear(new Date(Date.UTC(year, month, date.getDate())));
  // An ISO week belongs to the year of its Thursday.
  const thursday = new Date(Date.UTC(year, month, date.getDate() + 3 - sinceMonday));
  return new Map(
    Object.entries<Field>({
      '%': '%',
      a: DAYS[weekday]!.slice(0, 3),
      A: DAYS[weekday]!,
      b: MONTHS[month]!.slice(0, 3),
      B: MONTHS[month]!,
      C: [Math.floor(year / 100), 2],
      d: [date.getDate(), 2],
      e: [date.getDate(), 2, ' '],
      f: [date.getMilliseconds() * 1000, 6],
      g: [thursday.getUTCFullYear() % 100, 2],
      G: [thursday.getUTCFullYear(), 1],
      H: [hour, 2],
      I: [hour % 12 || 12, 2],
      j: [day + 1, 3],
      k: [hour, 2, ' '],
      l: [hour % 12 || 12, 2, ' '],
      m: [month + 1, 2],
      M: [date.getMinutes(), 2],
      n: '\n',
      p: hour < 12 ? 'AM' : 'PM',
      P: hour < 12 ? 'am' : 'pm',
      s: [Math.floor(date.getTime() / 1000), 1],
      S: [date.getSeconds(), 2],
      t: '\t',
      u: [sinceMonday + 1, 1],
      U: [Math.floor((day + 7 - weekday) / 7), 2],
      V: [Math.floor(dayOfYear(thursday) / 7) + 1, 2],
      w: [weekday, 1],
      W: [Math.floor((day + 7 - sinceMonday) / 7), 2],
      y: [year % 100, 2],
      Y: [year, 1],
      // Salt's dates have no time zone.
      z: '',
      Z: '',
    }),
  );
}

export function strftime(date: Date, format: string): string {
  const fields = fieldsOf(date);
  return format.replace(/%([-_0^]?)(\d*)[EO]?([a-zA-Z%])/g, (whole, flag: string, size: string, letter: string) => {
    const field = SHORTHANDS.has(letter) ? strftime(date, SHORTHANDS.get(letter)!) : fields.get(letter);
    if (field === undefined) return whole;
    checkTextLength(Number(size));
    if (typeof field === 'string') return (flag === '^' ? field.toUpperCase() : field).padStart(Number(size));
    const [number, width, fill = '0'] = field;
    return String(number).padStart(
      flag === '-' ? 0 : Math.max(width, Number(size)),
      flag === '_' ? ' ' : flag === '0' ? '0' : fill,
    );
  });
}
