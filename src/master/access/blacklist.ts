// `publisher_acl_blacklist`: users and functions for which no job is made, whoever asks and however.
import { setting } from '../../config/settings.ts';
import { str } from '../../lang/repr.ts';
import { asList, type Dict } from '../../lang/values.ts';
import type { JobSpec } from '../../link/job.ts';
import { BrineError } from '../../system/failure.ts';
import { matchesAnySpelling, matchesName } from './grants.ts';

export function requireNotBlacklisted(opts: Dict, { fun, user }: JobSpec): void {
  const patterns = (kind: string) => asList(setting(opts, 'publisher_acl_blacklist').get(kind)).map(str);
  const isBanned = (name: string) =>
    patterns('modules').some((each) => matchesName(each, name) || name.startsWith(`${each}.`));
  const banned = patterns('users').some((each) => matchesAnySpelling(each, user)) ? user : [fun].flat().find(isBanned);
  if (banned !== undefined) throw new BrineError('permission.denied', `${banned} is in publisher_acl_blacklist`);
}
