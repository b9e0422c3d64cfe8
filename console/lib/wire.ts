// The types of /api/v1 as JSON has them, from the routes' own declarations.
import type * as z from 'zod/mini';
import type { Routes } from '../../src/api/v1/index.ts';
import type { Dict, Value } from '../../src/lang/values.ts';

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

type Wire<T> = [Value] extends [T]
  ? Json
  : T extends Dict
    ? Record<string, Json>
    : T extends object
      ? { [Key in keyof T]: Wire<T[Key]> }
      : T;

export type RouteName = keyof Routes;
export type Reply<Name extends RouteName> = Wire<z.output<Routes[Name]['result']>>;
export type Input<Name extends RouteName> = {
  [Key in keyof z.output<NonNullable<Routes[Name]['input']>>]?: z.output<NonNullable<Routes[Name]['input']>>[Key];
};
export type Body<Name extends RouteName> = z.input<NonNullable<Routes[Name]['body']>>;

export type Session = Reply<'getSession'>;
export type Job = Reply<'listJobs'>['items'][number];
export type Minion = Reply<'listMinions'>['items'][number];
export type Standing = Reply<'listJobMinions'>['items'][number];
export type Status = Standing['status'];
export type Counts = Partial<Record<Status, number>>;
