// The forms in which Docker's options are written in a state, each read into the form of the Engine API.
import { p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { splitWords } from '../../lang/shlex.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';

/** Undefined for a value that does not fit. None is the same as leaving the option out. */
export const form = <T>(expects: string, read: (value: Value) => T | undefined) =>
  new Param(expects, (value) => (value === null ? undefined : read(value))).optional();

/** Undefined if any item is. */
export function each<T, U>(items: readonly T[] | undefined, read: (item: T) => U | undefined): U[] | undefined {
  const results = items?.map(read);
  return results?.every((result) => result !== undefined) ? (results as U[]) : undefined;
}

export function itemsOf(value: Value): Value[] {
  return typeof value === 'string'
    ? value
        .split(',')
        .map((item) => item.trim())
        .filter(Boolean)
    : asList(value);
}

const readTexts = (value: Value) => each(itemsOf(value), p.text.read);

/** A dict, or a list of dicts and of texts such as `a=b`. A text without the separator gets `bare`, if there is one. */
export function readPairs(value: Value, separator: string, bare?: string): Dict | undefined {
  const entries = each(itemsOf(value), (item): [string, string][] | undefined => {
    if (item instanceof Dict) return Array.from(item, ([key, given]) => [str(key), str(given)]);
    const [key = '', ...rest] = p.text.read(item)?.split(separator) ?? [];
    const given = rest.length > 0 ? rest.join(separator) : bare;
    return key && given !== undefined ? [[key, given]] : undefined;
  });
  return entries && new Dict(entries.flat());
}

export const text = form('text', p.text.read);
export const flag = form('True or False', p.bool.read);
export const whole = form('a whole number', p.int.read);
export const texts = form('a list, or text with commas between the items', readTexts);
export const pairs = form("a dict, or a list of 'name=value'", (value) => readPairs(value, '='));
export const labels = form("a dict, or a list of 'name' and 'name=value'", (value) => readPairs(value, '=', ''));
export const mapping = form('a dict', p.dict.read);
export const command = form('a command line, or a list of its words', (value) =>
  Array.isArray(value) ? each(value, p.text.read) : splitWords(str(value)),
);

export const joinedPairs = (separator: string) =>
  form(`a dict, or a list of 'name${separator}value'`, (value) => {
    const read = readPairs(value, separator);
    return read && Array.from(read, (entry) => entry.map(str).join(separator));
  });

export const bytes = form("a number of bytes, or a size such as '512m'", (value) => {
  const [, amount, unit = ''] = /^(-1|\d+(?:\.\d+)?)(?:([kmg])b?|b)?$/i.exec(p.text.read(value) ?? '') ?? [];
  return amount === undefined
    ? undefined
    : Math.floor(Number(amount) * 1024 ** ['', 'k', 'm', 'g'].indexOf(unit.toLowerCase()));
});

export const binds = form("a list of 'HOST:CONTAINER[:MODE]'", (value) => {
  if (!(value instanceof Dict)) return readTexts(value);
  return each([...value], ([host, given]) => {
    const [target, mode] =
      given instanceof Dict ? [given.get('bind'), given.get('mode') ?? (given.get('ro') ? 'ro' : 'rw')] : [given, 'rw'];
    return target ? [host, target, mode].map(str).join(':') : undefined;
  });
});

export const devices = form("a list of 'HOST[:CONTAINER[:PERMISSIONS]]'", (value) =>
  readTexts(value)?.map((item) => {
    const [PathOnHost, PathInContainer = PathOnHost, CgroupPermissions = 'rwm'] = item.split(':');
    return dict({ PathOnHost, PathInContainer, CgroupPermissions });
  }),
);

export const restartPolicy = form("a policy such as 'always' or 'on-failure:5'", (value) => {
  if (value instanceof Dict) return new Dict([['MaximumRetryCount', 0], ...value]);
  // YAML reads the policy `no` as False.
  const [, Name, count = 0] = /^([a-z-]+)(?::(\d+))?$/.exec(value === false ? 'no' : str(value)) ?? [];
  return Name === undefined ? undefined : dict({ Name, MaximumRetryCount: Number(count) });
});

export const ulimits = form("a list of 'NAME=SOFT[:HARD]'", (value) =>
  each(itemsOf(value), (item) => {
    if (item instanceof Dict) return item;
    const [, Name, soft, hard = soft] = /^(\w+)=(-?\d+)(?::(-?\d+))?$/.exec(str(item)) ?? [];
    return Name === undefined ? undefined : dict({ Name, Soft: Number(soft), Hard: Number(hard) });
  }),
);

export const healthcheck = form('a dict of test, interval, timeout, retries and start_period', (value) => {
  if (!(value instanceof Dict)) return undefined;
  const fields = each([...value], ([key, given]): [string, Value] | undefined => {
    const name = ['Test', 'Interval', 'Timeout', 'Retries', 'StartPeriod'].find(
      (field) => field.toLowerCase() === str(key).toLowerCase().replace('_', ''),
    );
    return name === undefined
      ? undefined
      : [name, name === 'Test' && typeof given === 'string' ? ['CMD-SHELL', given] : given];
  });
  return fields && new Dict(fields.filter(([, given]) => given));
});

function readRange(range: string): number[] | undefined {
  const [, first, last = first] = /^(\d{1,5})(?:-(\d{1,5}))?$/.exec(range) ?? [];
  const [start, end] = [Number(first), Number(last)];
  return start <= end && end <= 65_535
    ? Array.from({ length: end - start + 1 }, (_, index) => start + index)
    : undefined;
}

function readPorts(given: string): string[] | undefined {
  const [, range = '', protocol = 'tcp'] = /^([^/]*)(?:\/(tcp|udp|sctp))?$/i.exec(given) ?? [];
  return readRange(range)?.map((port) => `${port}/${protocol.toLowerCase()}`);
}

export const ports = form("a list of 'PORT[-LAST][/PROTOCOL]'", (value) => each(readTexts(value), readPorts)?.flat());

export const portBindings = form("a list of '[[ADDRESS:]HOST_PORT:]PORT[/PROTOCOL]'", (value) => {
  const bindings = new Dict();
  for (const item of itemsOf(value)) {
    const [, address = '', outer = '', inner = ''] =
      /^(?:(?:(.+):)?([\d-]*):)?([^:]+)$/.exec(p.text.read(item) ?? '') ?? [];
    const inside = readPorts(inner);
    const outside = outer ? readRange(outer) : inside?.map(() => '');
    if (!inside || inside.length !== outside?.length) return undefined;
    inside.forEach((port, index) => {
      const binding = dict({ HostIp: address.replace(/^\[(.*)\]$/, '$1'), HostPort: String(outside[index]) });
      bindings.set(port, [...asList(bindings.get(port)), binding]);
    });
  }
  return bindings;
});
