import { isTargetKind, targetOf } from './command-line.ts';
import { oneOf, type Query } from './router.ts';

/** What the filters in the fleet's URL ask of the master. */
export function fleetSearch({ target = '', kind, presence, last_run }: Query) {
  const side = oneOf(['connected', 'away'], presence);
  return {
    ...targetOf(target, isTargetKind(kind) ? kind : 'compound'),
    connected: side && side === 'connected',
    last_run: oneOf(['failed', 'succeeded', 'open', 'none'], last_run),
  };
}
