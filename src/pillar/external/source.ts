// The shape of an external pillar source.
import type { Context } from '../../contract/context.ts';
import type { Args, Params } from '../../contract/params.ts';
import type { Dict } from '../../lang/values.ts';
import { PlainPillarError } from '../assembly.ts';

export interface ExternalSource<P extends Params = Params> {
  readonly name: string;
  readonly params: P;
  /** `context.pillar` is what the earlier sources gave. The result is merged over it. */
  load(context: Context, args: Args<P>): Promise<Dict>;
}

export function defineSource<P extends Params>(source: ExternalSource<P>): ExternalSource<P> {
  return source;
}

/** A minion chooses its own id. This gives it back only if it can be neither shell syntax, an option nor a path. */
export function harmlessId({ id }: Context): string {
  if (/^[\p{L}\p{N}_][\p{L}\p{N}_.+@:,=-]*$/u.test(id)) return id;
  throw new PlainPillarError("the minion's id must start with a letter or digit, and hold only those and '_.+@:,=-'");
}
