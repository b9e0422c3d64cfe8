// The `token` runner: API tokens for machines, and the sessions of people.
import { setting } from '../../config/settings.ts';
import { p, Param } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, dict } from '../../lang/values.ts';
import { decodeValue, encodeValue } from '../../link/codec.ts';
import { addToken, API_TOKEN, listTokens, newToken, revokeTokens } from '../../store/tokens.ts';
import { BrineError } from '../../system/failure.ts';
import { formatTime, parseDuration } from '../../system/time.ts';
import { readGrants } from '../access/grants.ts';
import { defineRunner } from './declare.ts';

const MAX_TTL_MS = 36_525 * 86_400_000;

const create = defineRunner({
  name: 'token.create',
  doc: 'Make an API token, with permissions in the syntax of external_auth. It is shown only this once.',
  example: `token.create deploy '[test.ping, {"web*": [state.apply]}]' ttl=90d`,
  params: {
    name: new Param('up to 100 letters, digits and _.@-', (value) => /^[\w.@-]{1,100}$/.exec(str(value))?.[0]),
    perms: new Param('a list that is not empty', (value) => (asList(value).length > 0 ? asList(value) : undefined)),
    ttl: new Param('a time such as 12h or 90d, of at most 100 years', (value) => {
      const ms = parseDuration(str(value));
      return ms !== undefined && ms <= MAX_TTL_MS ? ms : undefined;
    }).optional(),
  },
  async run({ store, config, cause }, { name, perms, ttl }) {
    if (cause !== undefined)
      throw new BrineError('unsupported', "a job cannot make a token, since a job's result is stored");
    readGrants(perms, setting(config.opts, 'nodegroups'), name);
    const token = newToken();
    await store.write(async (transaction) => {
      if (
        (await listTokens(transaction.db, transaction.now)).some(
          (row) => row.backend === API_TOKEN && row.name === name,
        )
      )
        throw new BrineError('argument.invalid', `there is a token named ${name} already; token.revoke removes it`);
      await addToken(transaction, token, { backend: API_TOKEN, name, detail: encodeValue(perms), ttlMs: ttl });
    });
    return token;
  },
});

const list = defineRunner({
  name: 'token.list',
  doc: 'List the API tokens and the sessions that are valid.',
  example: 'token.list',
  params: {},
  run: async ({ store }) =>
    (await listTokens(store.db, store.now())).map(({ name, backend, detail, created_at, expires_at }) =>
      dict({
        name,
        eauth: backend,
        [backend === API_TOKEN ? 'perms' : 'groups']: decodeValue(detail),
        created: formatTime(created_at),
        expires: expires_at === null ? null : formatTime(expires_at),
      }),
    ),
});

const revoke = defineRunner({
  name: 'token.revoke',
  doc: "Revoke an API token, or with eauth all of a user's sessions. Every master refuses it at once.",
  example: 'token.revoke deploy',
  params: { name: p.text, eauth: p.text.default(API_TOKEN) },
  async run({ store }, { name, eauth }) {
    const count = await store.write((transaction) => revokeTokens(transaction, eauth, name));
    if (count === 0)
      throw new BrineError('argument.invalid', `${name} has no ${eauth === API_TOKEN ? 'API token' : 'session'}`);
    return count;
  },
});

export const tokenRunners = [create, list, revoke];
