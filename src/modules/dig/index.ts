// The addresses that DNS has for a name. The `dig` program is not needed.
import { askDns, lookupFunctions } from '../dnsutil/lookup.ts';

export const functions = lookupFunctions('dig', askDns, 'from DNS alone');
