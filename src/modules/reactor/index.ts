// A minion's own reactor.
import { setting } from '../../config/settings.ts';
import { brief } from '../../contract/brief.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { Dict } from '../../lang/values.ts';
import { takeArguments } from '../../reactor/arguments.ts';
import { renderReactions } from '../../reactor/render.ts';
import { readRules } from '../../reactor/rules.ts';
import { BrineError, failure, type FailureCode, failureCodeOf, messageOf } from '../../system/failure.ts';

export const functions = [
  brief('reactor.list', "This minion's own reactors.", {}, ({ opts }) =>
    readRules(setting(opts, 'reactor'), () => {}).map(({ pattern, files }) => new Dict([[pattern, [...files]]])),
  ),
  brief(
    "reactor.react /srv/reactor/app.sls app/deployed '{version: 7}'",
    'Renders reactor files for an event, and runs their caller reactions here. The daemon calls it for each event.',
    { files: p.textList, tag: p.text, data: p.dict.optional() },
    async (context, { files, tag, data = new Dict() }) => {
      const results = new Dict();
      const fail = (place: string, message: string, code: FailureCode) => {
        context.log.error(`A reaction to '${tag}' failed: ${message}`);
        context.job.fail(1, failure(code));
        results.set(place, `ERROR: ${message}`);
      };
      const { reactions, errors } = await renderReactions(context, files, tag, data);
      for (const { file, message } of errors) fail(file, message, 'render.failed');
      for (const { place, fun, options } of reactions) {
        try {
          if (!fun.startsWith('caller.')) throw new BrineError('unsupported', "a minion has only 'caller' reactions");
          const { args, kwargs } = takeArguments(fun, options);
          // It behaves as if it were the job's own function, so that `cmd.run` has a shell.
          const job = { ...context.job, fun: fun.slice('caller.'.length) };
          results.set(place, await callFunction({ ...context, job }, job.fun, args, new Dict([...options, ...kwargs])));
        } catch (error) {
          fail(place, `${place}: ${messageOf(error)}`, failureCodeOf(error));
        }
      }
      return results;
    },
  ),
];
