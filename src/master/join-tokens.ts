// Issues, lists and revokes join tokens for the commands.
import type { joinApi } from '../client/join-api.ts';
import { publicKeyOf } from '../link/identity.ts';
import { formatJoinToken, hashOfSecret, newJoinSecret } from '../link/join-token.ts';
import type { Handlers } from '../link/peer.ts';
import { addJoinToken, labelOf, listJoinTokens, revokeJoinToken, whySpent } from '../store/join-tokens.ts';
import { formatTime } from '../system/time.ts';
import type { Services } from './services.ts';

export function joinHandlers({ store, identity }: Services): Required<Handlers<typeof joinApi>> {
  return {
    'join.issue': ({ ids, ttlMs, user }) =>
      store.write(async (transaction) => {
        const secret = newJoinSecret();
        const [hash, expiresAt] = [hashOfSecret(secret), transaction.now + ttlMs];
        await addJoinToken(transaction, { hash, ids, issued_by: user, expires_at: expiresAt });
        const token = formatJoinToken({ fingerprint: publicKeyOf(identity).fingerprint, secret });
        return { token, label: labelOf(hash), expiresAt };
      }),
    'join.list': async () =>
      (await listJoinTokens(store.db)).map((token) => ({
        label: labelOf(token.hash),
        ids: token.ids,
        user: token.issued_by,
        status: whySpent(token, store.now()) ?? `can be used until ${formatTime(token.expires_at)}`,
      })),
    'join.revoke': (label) => store.write((transaction) => revokeJoinToken(transaction, label)),
  };
}
