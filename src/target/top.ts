// Whether an entry of a top file is meant for a minion.
import { formatLocation, type Location } from '../lang/source.ts';
import type { Dict } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { compileTarget, type Minion, UnknownNodegroupError } from './match.ts';

interface Entry {
  readonly target: string;
  readonly matcher: string | undefined;
  readonly location: Location;
}

export function topEntryMatches(
  { target, matcher, location }: Entry,
  minion: Minion,
  nodegroups: Dict,
  log: Logger,
): boolean {
  try {
    return compileTarget(target, matcher ?? 'compound', { nodegroups }).matches(minion);
  } catch (error) {
    if (!(error instanceof BrineError)) throw error;
    const message = `${formatLocation(location)}: ${error.message}`;
    // One tree often serves sites, and masterless minions, that define only some of its groups.
    if (!(error instanceof UnknownNodegroupError)) throw new BrineError('state.compile', message);
    log.warning(`${message} The entry matches no minion.`);
    return false;
  }
}
