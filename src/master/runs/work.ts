// Inside the process of a job on the master: an orchestration, or a function on the master's own host.
import type { Config } from '../../config/load.ts';
import type { Context } from '../../contract/context.ts';
import { joinArguments, splitArguments } from '../../lang/arguments.ts';
import { str } from '../../lang/repr.ts';
import { Dict, dict } from '../../lang/values.ts';
import { type Answer, decodeSpec, type JobSpec } from '../../link/job.ts';
import type { ParamsOf, Requester } from '../../link/peer.ts';
import { answerOf } from '../../runtime/answer.ts';
import { type Call, execute, newJob } from '../../runtime/execute.ts';
import { ProgressReporter } from '../../runtime/progress.ts';
import { messageOf } from '../../system/failure.ts';
import type { Logger } from '../../system/log.ts';
import { finishOff, JOB_MARKER, markerAfter, signalTree } from '../../system/processes.ts';
import { masterCalls } from '../own-calls.ts';
import { ownContext } from '../own-context.ts';
import { isOrchestration, needsProcess, type RunMasterApi, type RunProcessApi } from './api.ts';
import { storedCheckpoints } from './checkpoints.ts';
import { Orchestration } from './orchestration.ts';
import { ownRunnerModule } from './own-runner.ts';
import { runMarker } from './process.ts';
import { stepStates } from './steps.ts';

/** The function of the `state` module behind each runner, and the runner's own positional parameters. */
function stateCall({ fun, arg }: JobSpec): Call {
  const kind = /(single|high|show_sls)$/.exec(String(fun))?.[1] ?? 'sls';
  const { args, kwargs } = splitArguments(arg);
  const names = kind.endsWith('sls') ? ['mods', 'saltenv', 'test', kind === 'sls' ? 'exclude' : 'queue', 'pillar'] : [];
  const named = args.splice(0, names.length).map((value, index) => [names[index]!, value] as const);
  // Orchestrations do not wait for one another, and one may be a step of the next.
  return { fun: `state.${kind}`, arg: joinArguments(args, new Dict([...named, ...kwargs, ['concurrent', true]])) };
}

function functionCall({ fun, arg }: JobSpec): Call {
  if (fun !== 'runner.salt.cmd') return { fun: String(fun).replace(/^(caller|runner)\./, ''), arg };
  const { args, kwargs } = splitArguments(arg);
  const name = kwargs.get('fun') ?? args.shift() ?? '';
  for (const own of ['fun', 'with_pillar']) kwargs.delete(own);
  return { fun: str(name), arg: joinArguments(args, kwargs) };
}

export async function workOnMaster(
  { jid, spec: encoded, isResumed }: ParamsOf<RunProcessApi, 'run'>,
  config: Config,
  log: Logger,
  master: { request: Requester<RunMasterApi>; report: ConstructorParameters<typeof ProgressReporter>[1] },
): Promise<Answer> {
  const { request } = master;
  const spec = decodeSpec(encoded);
  const [fun, marker, environment] = [String(spec.fun), runMarker(config, jid), { ...process.env }];
  const reporter = new ProgressReporter(fun, master.report);
  const calls = masterCalls(request, { user: spec.user, cause: jid });
  if (!needsProcess(fun)) {
    const modules = { runner: async () => ownRunnerModule(fun) };
    return answerOf(
      await execute(await ownContext(config, log, { calls, modules, job: newJob(jid, fun, reporter) }), spec),
    );
  }
  if (!isOrchestration(fun)) {
    const context = await ownContext(config, log, { calls, job: newJob(jid, fun, reporter) });
    // A sync must work also while pillar needs what it brings.
    if (!fun.startsWith('runner.saltutil.')) await context.host.refreshPillar();
    return answerOf(await execute(context, functionCall(spec)));
  }

  const checkpoints = await storedCheckpoints(request, {
    isResumed,
    onCommit: (count) => (environment[JOB_MARKER] = markerAfter(marker, count)),
    onFailure(error) {
      log.error(`Job ${jid} stops on this master: ${messageOf(error)}`);
      process.exit(1);
    },
    async endProcessesSince(since) {
      if (signalTree({ marker, since }, 'SIGTERM') > 0) await finishOff(() => ({ marker, since }));
    },
  });
  const orchestration = new Orchestration(jid, spec.user, request, checkpoints);
  const job = { ...newJob(jid, fun, reporter), checkpoints, beforeState: (id: string) => orchestration.beginStep(id) };
  const modules = { salt: async () => ({ states: stepStates(orchestration) }) };
  const context: Context = { ...(await ownContext(config, log, { job, calls, modules })), environment };
  const execution = await execute(context, stateCall(spec));
  if (execution.threw) return answerOf(execution);

  const data = new Dict([[context.id, execution.value]]);
  if (fun.endsWith('show_sls')) return answerOf({ ...execution, value: data });
  const retcode = execution.retcode === 0 ? 0 : 1;
  return answerOf({ ...execution, retcode, value: dict({ data, outputter: 'highstate', retcode }) });
}
