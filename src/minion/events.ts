// Sends the minion's events in order, and keeps those that cannot go now. Each has an id, so the master stores it once.
import { join } from 'node:path';
import { decodeMessage, encodeMessage } from '../link/codec.ts';
import { type MinionEvent, minionEventSchema } from '../link/protocol.ts';
import { mayUseTag } from '../link/tags.ts';
import { BrineError, failureCodeOf, messageOf } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import type { MasterLink } from './master-link.ts';
import { Spool } from './spool.ts';

const isPassing = (error: unknown) => /^(master|store|disk)\./.test(failureCodeOf(error));

export function eventSender(id: string, dataFolder: string, link: MasterLink, log: Logger) {
  const deliver = async (item: Buffer) => {
    let event: MinionEvent;
    try {
      event = minionEventSchema.parse(decodeMessage(item));
      await link.requester(Infinity)('event.send', event);
    } catch (error) {
      if (isPassing(error)) throw error;
      log.error(`An event that was kept is dropped: ${messageOf(error)}`);
    }
  };
  const spool = new Spool(join(dataFolder, 'events'), { what: 'events', deliver }, log);
  return async (event: MinionEvent): Promise<null> => {
    if (!mayUseTag(id, event.tag))
      throw new BrineError('permission.denied', `a minion may not send an event tagged '${event.tag}'`);
    try {
      if (spool.isEmpty) return await link.requester(0)('event.send', event);
    } catch (error) {
      if (!isPassing(error)) throw error;
    }
    spool.add(encodeMessage(event));
    return null;
  };
}
