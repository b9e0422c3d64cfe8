// Follows an `sdb://PROFILE/KEY` address for a function.
import { lookUpSdb } from '../../config/sdb.ts';
import type { Context } from '../../contract/context.ts';
import type { MaybePromise, Value } from '../../lang/values.ts';
import { decryptGpg } from '../../render/gpg.ts';

/** There, grains and `pillar={...}` are a minion's word, and must not choose what the master reads. */
export const isOnMaster = ({ opts }: Context) => opts.get('__role') === 'master';

/** Undefined unless the value is an address whose profile is configured. */
export function resolveSdb(context: Context, address: Value): MaybePromise<Value> | undefined {
  const found = lookUpSdb(address, {
    profileNamed: (name) => context.opts.get(name) ?? (isOnMaster(context) ? undefined : context.pillar.get(name)),
    environment: context.environment,
    onMissingFile: (file) => context.log.error(`The sdb file ${file} does not exist`),
  });
  return found?.isEncrypted ? decryptGpg(context, found.value) : found?.value;
}
