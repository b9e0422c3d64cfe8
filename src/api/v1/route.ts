// A route of /api/v1 is declared once: its checks, its types and the OpenAPI document all come from that.
import type { FastifyReply, FastifyRequest } from 'fastify';
import * as z from 'zod/mini';
import { about } from '../../client/job-request.ts';
import type { MaybePromise } from '../../lang/values.ts';
import type { Services } from '../../master/services.ts';
import { failureCodeOf, messageOf } from '../../system/failure.ts';
import type { Site } from '../site.ts';

type Fields = z.ZodMiniObject;

export interface Call<Input, Body> {
  readonly site: Site;
  readonly services: Services;
  /** Throws on an open route. */
  readonly caller: ReturnType<Site['visitOf']>;
  /** The parameters of the path and of the query. */
  readonly input: Input;
  readonly body: Body;
  readonly request: FastifyRequest;
  readonly reply: FastifyReply;
}

export interface Route<
  Input extends Fields = Fields,
  Body extends z.ZodMiniType = z.ZodMiniType,
  Result extends z.ZodMiniType = z.ZodMiniType,
> {
  readonly method: 'GET' | 'POST';
  /** `:name` stands for the field of that name in `input`. */
  readonly path: string;
  readonly summary: string;
  readonly isOpen?: boolean;
  readonly input?: Input;
  /** By name, what each is for. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Body;
  readonly status?: number;
  readonly result: Result;
  /** For a reply that is not JSON, which the route sends itself. */
  readonly mediaType?: string;
  answer(call: Call<z.output<Input>, z.output<Body>>): MaybePromise<z.output<Result>>;
}

export function defineRoute<Input extends Fields, Body extends z.ZodMiniType, Result extends z.ZodMiniType>(
  route: Route<Input, Body, Result>,
): Route<Input, Body, Result> {
  return route;
}

/** PostgreSQL refuses to compare text with a zero byte. */
export const text = z.string().check(z.maxLength(10_000), z.regex(/^[^\0]*$/, 'it holds a zero byte'));
export const flag = z.stringbool();
export const time = z.iso.datetime({ offset: true });
export const count = (most: number) => z.coerce.number().check(z.gte(0), z.lte(most), z.multipleOf(1));
export const timeOf = (ms: number | null | undefined) => (typeof ms === 'number' ? new Date(ms).toISOString() : null);

/** No id holds a comma. */
export const idList = z.optional(about('Only these, with commas between.', text));

/** Null if the check passes. */
export async function refusalOf(check: Promise<void>): Promise<string | null> {
  try {
    await check;
    return null;
  } catch (error) {
    if (failureCodeOf(error) === 'permission.denied') return messageOf(error);
    throw error;
  }
}

export const paging = (most: number) => ({
  limit: z._default(about('How many items a page may have.', count(most).check(z.gte(1))), 100),
  cursor: z.optional(about("The page before's `next`.", text)),
});

export const pageOf = <Item extends z.ZodMiniType>(item: Item) =>
  z.object({ items: z.array(item), next: about('Null on the last page.', z.nullable(z.string())) });

/** `rows` has one more than the limit if there is a further page. */
export function cut<Row>(
  rows: readonly Row[],
  limit: number,
  keyOf: (row: Row) => string,
): { rows: Row[]; next: string | null } {
  return { rows: rows.slice(0, limit), next: rows.length > limit ? keyOf(rows[limit - 1]!) : null };
}
