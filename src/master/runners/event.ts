import { setting } from '../../config/settings.ts';
import { p } from '../../contract/params.ts';
import { Dict } from '../../lang/values.ts';
import { encodeWithin } from '../../link/codec.ts';
import { MAX_EVENT_BYTES } from '../../link/limits.ts';
import { appendEvent } from '../../store/events.ts';
import { readRules } from '../../reactor/rules.ts';
import { defineRunner } from './declare.ts';

const send = defineRunner({
  name: 'event.send',
  doc: "Add an event to the master's log.",
  example: "event.send release/ready '{version: 7}'",
  params: { tag: p.text, data: p.dict.optional() },
  async run({ store, key, cause = null }, { tag, data = new Dict() }) {
    encodeWithin(data, MAX_EVENT_BYTES, 'the event');
    await store.write((transaction) => appendEvent(transaction, tag, data, { origin: `/${key}`, jid: cause }));
    return true;
  },
});

const listReactors = defineRunner({
  name: 'reactor.list',
  doc: "Show this master's reactors.",
  example: 'reactor.list',
  params: {},
  run: ({ config }) =>
    readRules(setting(config.opts, 'reactor'), () => {}).map(({ pattern, files }) => new Dict([[pattern, [...files]]])),
});

export const eventRunners = [send, listReactors];
