// `salt.wait_for_event`. It reads the log from before it began, so it cannot miss what an earlier step caused.
import { defineState, failed, type StateDeclaration, succeeded } from '../../contract/declare.ts';
import { p } from '../../contract/params.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, type Value } from '../../lang/values.ts';
import { decodeDict } from '../../link/codec.ts';
import type { Orchestration } from './orchestration.ts';

function identifiers(payload: Dict, field: string): string[] {
  const inner = payload.get('data');
  return asList(payload.get(field) ?? (inner instanceof Dict ? inner.get(field) : null)).map(str);
}

export function waitForEvent(orchestration: Orchestration): StateDeclaration {
  return defineState({
    name: 'salt.wait_for_event',
    doc: 'Waits until an event whose tag matches the name has come for each item of id_list.',
    example: 'salt/minion/*/start:\n  salt.wait_for_event:\n    - id_list: [web1]',
    params: {
      name: p.text,
      id_list: p.list,
      event_id: p.text.default('id'),
      timeout: p.number.default(300),
      node: p.oneOf('master').optional(),
    },
    plan: (context, { name, id_list, event_id, timeout }) => ({
      comment: `The orchestration would wait for the event '${name}'`,
      changes: new Dict(),
      async apply() {
        const awaited = new Map(id_list.map((id) => [str(id), id]));
        const [seen, heard]: [Value[], number[]] = [[], []];
        const deadline = performance.now() + timeout * 1000;
        let [cursor, isAtEnd] = [orchestration.cursorFor(context), false];
        while (awaited.size > 0 && (!isAtEnd || performance.now() < deadline)) {
          const waitMs = Math.max(0, Math.ceil(deadline - performance.now()));
          const page = await orchestration.control('events.read', { cursor, tagmatch: name, waitMs });
          for (const { seq, data } of page.events.filter((event) => !orchestration.hasHeard(event.seq))) {
            for (const id of identifiers(decodeDict(data), event_id).filter((each) => awaited.has(each))) {
              seen.push(awaited.get(id)!);
              heard.push(seq);
              awaited.delete(id);
            }
          }
          ({ cursor, isAtEnd } = page);
        }
        const changes = dict({ minions_seen: seen.length > 0 ? seen : undefined });
        if (awaited.size > 0)
          return failed(
            'event.timeout',
            `No event '${name}' came in ${timeout} s for: ${[...awaited.keys()].join(', ')}`,
            changes,
          );
        orchestration.noteHeard(heard);
        return succeeded('All of the events have come', changes);
      },
    }),
  });
}
