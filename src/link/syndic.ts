// The messages between a syndic and its upper master. Each carries many minions, and is safe to send again.
import * as z from 'zod/mini';
import { answerSchema, bytesUpTo, jidSchema, progressSchema, shortText } from './job.ts';
import { MAX_EVENT_BYTES, MAX_JOB_BYTES, MAX_RELAYED_DATA_BYTES, MAX_RELAYED_ITEMS } from './limits.ts';
import type { Api } from './peer.ts';

export const MAX_REASON_LENGTH = 2000;
/** An event as it is stored, which is a minion's data in an envelope. */
export const MAX_RELAYED_EVENT_BYTES = 2 * MAX_EVENT_BYTES;

const nothing = z.null();
const id = shortText(255);
const reason = shortText(MAX_REASON_LENGTH);
const elapsed = z.int().check(z.gte(0), z.lte(2 ** 48));
const many = <Item extends z.ZodMiniType>(item: Item) => z.array(item).check(z.maxLength(MAX_RELAYED_ITEMS));
const assignment = { jid: jidSchema, minion: id };
const minionData = z.nullable(bytesUpTo(MAX_RELAYED_DATA_BYTES));
/** The fingerprints of the upper master and of every master above it. */
const ancestors = z.array(shortText(100)).check(z.maxLength(1000));

/** Times are durations, since each installation has its own clock. */
const rosterEntrySchema = z.object({
  id,
  fingerprint: shortText(100),
  /** Null while it is connected. */
  away: z.nullable(z.object({ ms: elapsed, reason })),
  lastSeenMs: z.nullable(elapsed),
  address: z.nullable(shortText(255)),
  version: z.nullable(shortText(64)),
  /** Why its id is in dispute further down, if it is. */
  conflict: z.nullable(reason),
  stamp: shortText(64),
  /** Left out where the upper master has the data with that stamp. */
  data: z.optional(z.object({ grains: minionData, pillar: minionData })),
});
export type RosterEntry = z.output<typeof rosterEntrySchema>;

const answerReport = z.object({
  kind: z.literal('answer'),
  ...assignment,
  answer: answerSchema,
  hasStarted: z.boolean(),
});
export type AnswerReport = z.output<typeof answerReport>;

const runningReport = z.object({
  kind: z.literal('running'),
  ...assignment,
  pid: z.nullable(z.int32()),
  progress: z.optional(progressSchema),
});
export type RunningReport = z.output<typeof runningReport>;

const eventReport = z.object({
  kind: z.literal('event'),
  minion: id,
  /** Makes a repeated event the same event. */
  key: z.string().check(z.regex(/^[\d/]{1,64}$/)),
  tag: shortText(1000),
  data: bytesUpTo(MAX_RELAYED_EVENT_BYTES),
  jid: z.nullable(jidSchema),
});
export type EventReport = z.output<typeof eventReport>;

/** A job that the minion began itself. */
const recordReport = z.object({
  kind: z.literal('record'),
  ...assignment,
  spec: bytesUpTo(MAX_JOB_BYTES),
  answer: answerSchema,
});

const reportSchema = z.discriminatedUnion('kind', [answerReport, runningReport, eventReport, recordReport]);
export type Report = z.output<typeof reportSchema>;

const relayedJobSchema = z.object({
  jid: jidSchema,
  spec: bytesUpTo(MAX_JOB_BYTES),
  depth: z.int32(),
  /** `startBy` is on the upper master's clock. */
  turns: many(z.object({ minion: id, startBy: z.int(), isCancelled: z.boolean() })),
});
export type RelayedJob = z.output<typeof relayedJobSchema>;

/** What a syndic may ask. A reply means that it is committed. */
export const syndicRequests = {
  /** Deliveries begin after it. `known` has the ids that the syndic has claimed, each with the stamp of its data. */
  'syndic.join': {
    params: nothing,
    result: z.object({ ancestors, known: z.array(z.tuple([id, z.nullable(z.string())])) }),
  },
  /** The result names the minions that have to be sent again, with their data. */
  'syndic.roster': { params: many(rosterEntrySchema), result: z.array(id) },
  'syndic.forget': { params: many(id), result: nothing },
  'syndic.report': { params: many(reportSchema), result: nothing },
  /** The jobs that the syndic has taken and not answered. */
  'syndic.owed': { params: nothing, result: z.array(z.object(assignment)) },
} satisfies Api;

/** What its upper master may ask. */
export const upperRequests = {
  /** The result has the job ids that the syndic cannot take, because it has jobs of its own with them. */
  'syndic.jobs': { params: z.object({ jobs: many(relayedJobSchema), now: z.number() }), result: z.array(jidSchema) },
  'syndic.cancel': { params: many(z.object(assignment)), result: nothing },
  /** These ids were in dispute, and are free now. */
  'syndic.wanted': { params: many(id) },
  'syndic.ancestors': { params: ancestors, result: nothing },
} satisfies Api;
