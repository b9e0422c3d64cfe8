// The runners that run as stored jobs, in a process of their own. Each call here submits that job and waits for it.
import { followJob } from '../../client/follow.ts';
import { checkedSpec, submissionFor } from '../../client/submission.ts';
import { p } from '../../contract/params.ts';
import { EXTENSION_KINDS } from '../../extensions/folders.ts';
import { joinArguments } from '../../lang/arguments.ts';
import { withNamedText } from '../../lang/command-line.ts';
import { Dict } from '../../lang/values.ts';
import { masterSpec } from '../../link/job.ts';
import { defineRunner, type Runner } from './declare.ts';

export function stored([name, ...aliases]: [string, ...string[]], doc: string, example: string): Runner {
  return defineRunner({
    name,
    aliases,
    doc,
    example: `${name} ${example}`,
    params: { args: p.rest, kwargs: p.keywords },
    async run({ control, user, key, cause, presentation }, { args, kwargs }) {
      const spec = checkedSpec(masterSpec(`runner.${name}`, joinArguments(args, kwargs), user));
      const jid = await control('run.submit', { spec, idempotencyKey: key, parent: cause });
      for await (const { value, status, outputter } of followJob(control, jid)) {
        Object.assign(presentation, { outputter, isFailure: status !== 'succeeded' });
        return value;
      }
      return null;
    },
  });
}

const execute = defineRunner({
  name: 'salt.execute',
  doc: 'Run a function on the targeted minions, and return the results of those that answer.',
  example: "salt.execute '*' test.ping",
  params: {
    tgt: p.value,
    fun: p.text,
    arg: p.list.default([]),
    timeout: p.number.default(15),
    tgt_type: p.text.default('glob'),
    kwarg: p.dict.optional(),
  },
  async run({ control, user, key, cause }, { tgt, fun, arg, timeout, tgt_type, kwarg }) {
    const spec = { tgt, fun, user, tgtType: tgt_type, arg: joinArguments(withNamedText(arg), kwarg ?? new Dict()) };
    const options = { ttlMs: timeout * 1000, waitForGone: false, parent: cause };
    const { jid } = await control('job.submit', submissionFor(spec, key, options));
    const results = new Dict();
    if (jid)
      for await (const { minion, value, didReturn } of followJob(control, jid))
        if (didReturn) results.set(minion, value);
    return results;
  },
});

export const orchestrateRunners = [
  stored(
    ['state.orchestrate', 'state.orch', 'state.sls'],
    'Run SLS on the master, whose steps run on minions.',
    "rollout pillar='{release: 7}'",
  ),
  stored(['state.orchestrate_single', 'state.single'], 'Run one step.', "salt.function test.ping tgt='*'"),
  stored(
    ['state.orchestrate_high', 'state.high'],
    'Run steps that are given as data.',
    "'{manage.up: {salt: [runner]}}'",
  ),
  stored(['state.orchestrate_show_sls', 'state.orch_show_sls'], "Show an orchestration's declarations.", 'rollout'),
  stored(['salt.cmd'], "Run a minion's function on the master's own host.", 'grains.get os'),
  stored(['http.query'], 'Make an HTTP request from the master.', 'https://example.com/hook method=POST data=done'),
  ...['all', ...EXTENSION_KINDS].map((kind) =>
    stored([`saltutil.sync_${kind}`], 'Copy these extensions from the file roots to every master.', 'saltenv=base'),
  ),
  execute,
];
