import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { appendEvent } from '../../store/events.ts';
import { defineRunner } from './declare.ts';

const send = defineRunner({
  name: 'event.send',
  doc: "Add an event to the master's log.",
  example: "event.send release/ready '{version: 7}'",
  params: { tag: p.text, data: p.dict.optional() },
  async run({ store }, { tag, data = new Dict() }) {
    await store.write((transaction) => appendEvent(transaction, tag, data));
    return true;
  },
});

export const eventRunners = [send];
