// The `test` runner, for trying reactors and orchestrations out.
import { setTimeout as sleep } from 'node:timers/promises';
import { p } from '../../contract/params.ts';
import { dict } from '../../lang/values.ts';
import { defineRunner } from './declare.ts';

export const testRunners = [
  defineRunner({
    name: 'test.arg',
    aliases: ['test.raw_arg'],
    doc: 'Return the arguments.',
    example: 'test.arg 1 name=web',
    params: { args: p.rest, kwargs: p.keywords },
    run: (_, { args, kwargs }) => dict({ args, kwargs }),
  }),
  defineRunner({
    name: 'test.sleep',
    doc: 'Wait for some seconds.',
    example: 'test.sleep 5',
    params: { s_time: p.number.default(10) },
    run: (_, { s_time }) => sleep(Math.min(Math.max(0, s_time), 86_400) * 1000, true),
  }),
];
