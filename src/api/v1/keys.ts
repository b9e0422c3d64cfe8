// Minions' keys.
import * as z from 'zod/mini';
import { about } from '../../client/job-request.ts';
import { countKeys } from '../../store/fleet-views.ts';
import { keysPage } from '../../store/listings.ts';
import { HttpProblem } from '../problems.ts';
import { cut, defineRoute, pageOf, paging, text, time, timeOf } from './route.ts';

const state = z.enum(['accepted', 'pending', 'rejected', 'denied']);
const ACTIONS = ['accept', 'reject', 'delete'] as const;

export const keyRoutes = {
  countKeys: defineRoute({
    method: 'GET',
    path: '/keys/counts',
    summary: 'How many keys are in each state.',
    result: z.record(state, z.int()),
    answer({ caller: { permissions }, services: { store } }) {
      if (!permissions.readsKeys) throw permissions.refusal('list keys');
      return countKeys(store.db);
    },
  }),
  listKeys: defineRoute({
    method: 'GET',
    path: '/keys',
    summary: 'The keys, by id. A denied key is a second one that was offered for an id.',
    input: z.strictObject({ state: z.optional(state), ...paging(2000) }),
    result: pageOf(
      z.object({
        id: z.string(),
        state,
        fingerprint: z.string(),
        address: about('Where it was offered from.', z.string()),
        since: z.nullable(time),
        may: about('What the user may do with it.', z.array(z.enum(ACTIONS))),
      }),
    ),
    async answer({ caller: { permissions }, services: { store }, input }) {
      if (!permissions.readsKeys) throw permissions.refusal('list keys');
      const found = await keysPage(store.db, { state: input.state, after: input.cursor, limit: input.limit + 1 });
      const { rows, next } = cut(found, input.limit, (key) => `${key.id}/${key.state}`);
      return {
        items: rows.map((key) => ({
          id: key.id,
          state: key.state,
          fingerprint: key.fingerprint,
          address: key.address,
          since: timeOf(key.changed_at),
          may: ACTIONS.filter((action) => permissions.mayOnMaster('wheel', `key.${action}`, [key.id])),
        })),
        next,
      };
    },
  }),
  changeKey: defineRoute({
    method: 'POST',
    path: '/keys/:id/:action',
    summary: 'Accept, reject or delete exactly the key that was seen.',
    input: z.strictObject({ id: text, action: z.enum(ACTIONS) }),
    body: z.strictObject({ fingerprint: text, state: z._default(about('Its present state.', state), 'pending') }),
    result: z.object({}),
    async answer({ caller, input: { id, action }, body }) {
      const changed = await caller.control('keys.change', { action, keys: [{ id, ...body }] });
      if (changed.length === 0)
        throw new HttpProblem(409, `${id} has no ${body.state} key with that fingerprint to ${action}`);
      return {};
    },
  }),
};
