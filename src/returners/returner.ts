// A returner copies results or events to a system outside Brine.
import type { Param } from '../contract/params.ts';
import { str } from '../lang/repr.ts';
import { Dict, type Value } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';

export type Item =
  | { readonly kind: 'result'; readonly data: Dict }
  | { readonly kind: 'event'; readonly tag: string; readonly data: Dict };

/** The sink will never take this item, so it is not tried again. */
export class Rejected extends Error {}

export const SINK_PATIENCE_MS = 10_000;

export interface Returner {
  send(item: Item, options: Options): Promise<void>;
}

/** A returner's settings. Each is `NAME.KEY`, written flat or nested, in the settings, the grains or pillar. */
export class Options {
  constructor(
    private readonly name: string,
    /** The first is the daemon's settings. */
    readonly sources: readonly [Dict, ...Dict[]],
    readonly own: { readonly config?: string | undefined; readonly kwargs?: Dict | undefined } = {},
  ) {}

  get<T>(key: string, param: Param<T>): T {
    const { config, kwargs } = this.own;
    const paths = [...(config ? [[config, this.name, key]] : []), [this.name, key]];
    const found = paths.flatMap((path) => this.sources.map((source) => lookUp(source, path)));
    const given = kwargs?.get(key) ?? found.find((each) => each !== null) ?? null;
    const value = given === null ? param.fallback?.value : param.read(given);
    if (value !== undefined || (given === null && param.fallback)) return value as T;
    const fault =
      given === null ? 'is missing' : param.expects === 'unsupported' ? 'is not supported' : `must be ${param.expects}`;
    throw new BrineError('config.invalid', `the setting '${this.name}.${key}' ${fault}`);
  }
}

function lookUp(source: Value, [first, ...rest]: readonly string[]): Value {
  if (first === undefined) return source;
  if (!(source instanceof Dict)) return null;
  return source.get([first, ...rest].join('.')) ?? (rest.length > 0 ? lookUp(source.get(first) ?? null, rest) : null);
}

/** An event is `{tag, data}`. */
export function recordOf(item: Item): Dict {
  return item.kind === 'result'
    ? item.data
    : new Dict([
        ['tag', item.tag],
        ['data', item.data],
      ]);
}

export function textOf(data: Dict, key: string): string {
  return str(data.get(key) ?? '');
}
