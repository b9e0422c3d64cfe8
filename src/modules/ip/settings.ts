// The free-form settings of an interface: checked as they are read, with a note of those that nothing read.
import { p, Param } from '../../contract/params.ts';
import { type Address, parse } from '../../lang/jinja/filters/addresses.ts';
import { repr, str } from '../../lang/repr.ts';
import { didYouMean } from '../../lang/suggest.ts';
import { asList, Dict, type Value } from '../../lang/values.ts';
import { BrineError } from '../../system/failure.ts';
import { describeNetwork } from '../network/addresses.ts';

export type Version = 4 | 6;

/** It becomes part of paths, scripts and argument lists. */
export const interfaceParam = new Param('the name of an interface', (value) =>
  typeof value === 'string' && /^\w[\w.:@+-]{0,63}$/.test(value) ? value : undefined,
);

const [YES, NO] = [/^(yes|on|true|1)$/i, /^(no|off|false|0)$/i];

export const switchParam = new Param('True or False', (value) =>
  YES.test(str(value)) ? true : NO.test(str(value)) ? false : undefined,
);

export class Settings {
  readonly #asked = new Set<string>();

  constructor(
    readonly subject: string,
    private readonly given: Dict,
  ) {}

  invalid(reason: string): BrineError {
    return new BrineError('argument.invalid', `${this.subject}: ${reason}`);
  }

  missing(key: string): never {
    throw this.invalid(`'${key}' is required`);
  }

  /** Under the first of its spellings that is given. */
  read<T>(keys: string | readonly string[], expects: string, convert: (value: Value) => T | undefined): T | undefined {
    const spellings = [keys].flat();
    for (const key of spellings) this.#asked.add(key);
    const key = spellings.find((each) => (this.given.get(each) ?? '') !== '');
    if (key === undefined) return undefined;
    const value = convert(this.given.get(key)!);
    if (value === undefined) throw this.invalid(`'${key}' must be ${expects}, not ${repr(this.given.get(key)!)}`);
    return value;
  }

  text(keys: string | readonly string[]): string | undefined {
    return this.read(keys, 'one line of text', oneLine);
  }

  lines(key: string): string[] {
    return this.read(key, 'a list of single lines', (value) => allOf(asList(value).map(oneLine))) ?? [];
  }

  words(keys: string | readonly string[]): string[] {
    return this.read(keys, 'a list of words', wordsOf) ?? [];
  }

  flag(keys: string | readonly string[]): boolean | undefined {
    return this.read(keys, switchParam.expects, switchParam.read);
  }

  int(keys: string | readonly string[]): number | undefined {
    return this.read(keys, p.int.expects, p.int.read);
  }

  choice(keys: string | readonly string[], choices: readonly string[]): string | undefined {
    return this.read(keys, `one of ${choices.join(', ')}`, (value) => choices.find((each) => each === str(value)));
  }

  device(keys: string | readonly string[]): string | undefined {
    return this.read(keys, interfaceParam.expects, interfaceParam.read);
  }

  mac(keys: string | readonly string[]): string | undefined {
    return this.read(
      keys,
      'a MAC address in quotes',
      (value) => /^([\da-f]{2}:){5,19}[\da-f]{2}$/i.exec(str(value))?.[0],
    );
  }

  /** With or without a prefix length. */
  address(keys: string | readonly string[], version?: Version): string | undefined {
    const expects = `an IP${version ? `v${version}` : ''} address`;
    return this.read(keys, expects, (value) => (isAddress(value, version) ? str(value) : undefined));
  }

  addresses(keys: string | readonly string[], version?: Version): string[] {
    const convert = (value: Value) => {
      const words = wordsOf(value);
      return words?.every((word) => isAddress(word, version)) ? words : undefined;
    };
    return this.read(keys, `a list of IP${version ? `v${version}` : ''} addresses`, convert) ?? [];
  }

  /** A prefix length or, for IPv4, a dotted mask. */
  mask(keys: string | readonly string[], version: Version): string | undefined {
    const convert = (value: Value) =>
      isAddress(`${version === 4 ? '0.0.0.0' : '::'}/${str(value)}`) ? str(value) : undefined;
    return this.read(keys, `a netmask or a prefix length for IPv${version}`, convert);
  }

  /** Warnings for whatever was given and never asked for. */
  unused(): string[] {
    const names = [...this.given.keys()].map(str).filter((key) => !this.#asked.has(key));
    return names.map(
      (key) => `${this.subject}: '${key}' has no use here, so it is ignored.${didYouMean(key, [...this.#asked])}`,
    );
  }
}

function oneLine(value: Value): string | undefined {
  const text = p.text.read(value);
  return text === undefined || /\p{Cc}|\\$/u.test(text) ? undefined : text;
}

function allOf(items: (string | undefined)[]): string[] | undefined {
  return items.every((item) => item !== undefined) ? items : undefined;
}

function wordsOf(value: Value): string[] | undefined {
  return allOf(asList(value).map(oneLine))?.flatMap((line) => line.match(/[^\s,]+/g) ?? []);
}

function parsed(value: Value): Address | undefined {
  return typeof value === 'string' && /^[\w.:/%-]+$/.test(value) ? parse(value) : undefined;
}

export function isAddress(value: Value, version?: Version): boolean {
  const found = parsed(value)?.version;
  return found !== undefined && found === (version ?? found);
}

/** As `ADDRESS/LENGTH`. The address's own prefix comes first. */
export function withPrefix(address: string, mask: string | undefined): string {
  const whole = address.includes('/') || mask === undefined ? address : `${address}/${mask}`;
  return `${whole.split('/')[0]}/${describeNetwork(parsed(whole)!).prefixlen}`;
}

export interface Route {
  readonly comment: string | undefined;
  readonly version: Version;
  /** As the user wrote it: `default`, or an address with any mask. */
  readonly destination: string;
  readonly gateway: string | undefined;
  readonly metric: number | undefined;
}

export function readRoutes(name: string, listed: readonly Value[]): { routes: Route[]; warnings: string[] } {
  const warnings: string[] = [];
  const routes = listed.map((item, index): Route => {
    const settings = new Settings(`route ${index + 1} of ${name}`, item instanceof Dict ? item : new Dict());
    const target =
      settings.text('ipaddr') === 'default' ? 'default' : (settings.address('ipaddr') ?? settings.missing('ipaddr'));
    const gateway = settings.address('gateway');
    const version = isAddress(target === 'default' ? (gateway ?? '') : target, 6) ? 6 : 4;
    const mask = /^default$|\//.test(target) ? undefined : settings.mask('netmask', version);
    const destination = mask === undefined ? target : `${target}/${mask}`;
    const route = {
      comment: settings.text('name'),
      version,
      destination,
      gateway,
      metric: settings.int('metric'),
    } as const;
    warnings.push(...settings.unused());
    return route;
  });
  return { routes, warnings };
}
