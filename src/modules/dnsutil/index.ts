// The addresses of a name, and serial numbers for zone files.
import { defineFunction, type FunctionDeclaration } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { strftime } from '../../lang/python/strftime.ts';
import { str } from '../../lang/repr.ts';
import { isTruthy } from '../../lang/values.ts';
import { askSystem, lookupFunctions } from './lookup.ts';

const serial = defineFunction({
  name: 'dnsutil.serial',
  doc: "A zone's serial number, as YYYYMMDDNN. With update, the next one, which is kept in the grain dnsserial_ZONE.",
  example: 'dnsutil.serial example.com update=True',
  params: { zone: p.text.default(''), update: p.bool.default(false) },
  async run(context, { zone, update }) {
    const grain = zone ? `dnsserial_${zone}` : 'dnsserial';
    const [kept, firstOfToday] = [context.grains.get(grain), strftime(new Date(), '%Y%m%d01')];
    if (!update) return isTruthy(kept) ? kept! : firstOfToday;
    const next = String(Math.max(Number(firstOfToday), (Number(str(kept ?? 0)) || 0) + 1));
    await callFunction(context, 'grains.setval', [grain, next]);
    return next;
  },
});

export const functions: FunctionDeclaration[] = [
  ...lookupFunctions('dnsutil', askSystem, 'as this host resolves it'),
  serial,
];
