// The part of a master's control interface that manages join tokens.
import * as z from 'zod/mini';
import { shortText } from '../link/job.ts';
import type { Api } from '../link/peer.ts';

export const MAX_TOKEN_TTL_MS = 30 * 86_400_000;

export const joinApi = {
  /** `ids` is a glob. This is the only time that the token is told. */
  'join.issue': {
    params: z.object({
      ids: shortText(255),
      ttlMs: z.int().check(z.positive(), z.lte(MAX_TOKEN_TTL_MS)),
      user: z.string(),
    }),
    result: z.object({ token: z.string(), label: z.string(), expiresAt: z.number() }),
  },
  'join.list': {
    params: z.null(),
    result: z.array(z.object({ label: z.string(), ids: z.string(), user: z.string(), status: z.string() })),
  },
  'join.revoke': { params: shortText(255), result: z.boolean() },
} satisfies Api;
