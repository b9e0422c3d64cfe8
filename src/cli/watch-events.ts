// `brine-run state.event`. It prints as it goes, so it runs in the command and not in the master.
import type { Control } from '../client/control-api.ts';
import { followEvents } from '../client/follow.ts';
import { bindArguments } from '../contract/bind.ts';
import { p } from '../contract/params.ts';
import { splitArguments } from '../lang/arguments.ts';
import { dumpJson } from '../lang/json.ts';
import type { Value } from '../lang/values.ts';
import { decodeDict } from '../link/codec.ts';
import { EXIT } from './command.ts';
import { say, warn } from './streams.ts';

const signature = {
  name: 'state.event',
  params: {
    tagmatch: p.text.default('*'),
    count: p.int.default(-1),
    quiet: p.bool.default(false),
    sock_dir: p.notNeeded,
    pretty: p.bool.default(false),
    node: p.oneOf('master').optional(),
    /** Prints each event's number too, which is the cursor for going on after it. */
    cursor: p.int.optional().keywordOnly(),
  },
};

export async function watchEvents(control: Control, arg: readonly Value[]): Promise<number> {
  const { args, kwargs } = splitArguments(arg);
  const { tagmatch, count, quiet, pretty, cursor: given } = bindArguments(signature, args, kwargs);
  const cursor = given ?? (await control('events.read', { cursor: null })).cursor;
  const onGap = (oldest: number) => warn(`Events before ${oldest} are no longer kept.`);
  let seen = 0;
  for await (const { seq, tag, data } of followEvents(control, cursor, { tagmatch, onGap, onOutage: warn })) {
    const payload = given === undefined ? decodeDict(data) : decodeDict(data).set('_cursor', seq);
    if (!quiet) say(`${tag}\t${dumpJson(payload, pretty ? { indent: 4, sortKeys: true } : {})}`);
    if (++seen === count) break;
  }
  return EXIT.ok;
}
