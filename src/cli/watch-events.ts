// `brine-run state.event`. It prints as it goes, so it runs in the command and not in the master.
import type { Control } from '../client/control-api.ts';
import { bindArguments } from '../contract/bind.ts';
import { p } from '../contract/params.ts';
import { splitArguments } from '../lang/arguments.ts';
import { fnmatch } from '../lang/fnmatch.ts';
import { dumpJson } from '../lang/json.ts';
import type { Value } from '../lang/values.ts';
import { decodeValue } from '../link/codec.ts';
import { EXIT } from './command.ts';
import { say } from './streams.ts';

const signature = {
  name: 'state.event',
  params: {
    tagmatch: p.text.default('*'),
    count: p.int.default(-1),
    quiet: p.bool.default(false),
    sock_dir: p.notNeeded,
    pretty: p.bool.default(false),
    node: p.oneOf('master').optional(),
  },
};

export async function watchEvents(control: Control, arg: readonly Value[]): Promise<number> {
  const { args, kwargs } = splitArguments(arg);
  const { tagmatch, count, quiet, pretty } = bindArguments(signature, args, kwargs);
  let seen = 0;
  for (let { cursor } = await control('events.read', { cursor: null }); ;) {
    const page = await control('events.read', { cursor });
    for (const { tag, data } of page.events.filter((event) => fnmatch(event.tag, tagmatch))) {
      if (!quiet) say(`${tag}\t${dumpJson(decodeValue(data), pretty ? { indent: 4, sortKeys: true } : {})}`);
      if (++seen === count) return EXIT.ok;
    }
    cursor = page.cursor;
  }
}
