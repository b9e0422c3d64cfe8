// Answers `salt.client` and `salt.config` in a Python program, over standard input and output.
import { randomUUID } from 'node:crypto';
import { basename, dirname } from 'node:path';
import type { Control, Proof } from '../client/control-api.ts';
import { followJob, type MinionAnswer } from '../client/follow.ts';
import { checkFields, jobRequestSchema, submissionFrom } from '../client/job-request.ts';
import type { Role } from '../config/foreign.ts';
import { type Config, loadConfig } from '../config/load.ts';
import { setting } from '../config/settings.ts';
import { answerPure } from '../extensions/python/pure-answers.ts';
import { dumpLine, field, Lines, loadLine } from '../extensions/python/wire.ts';
import { joinArguments } from '../lang/arguments.ts';
import { parseArguments, withNamedText } from '../lang/command-line.ts';
import { repr, str } from '../lang/repr.ts';
import { asList, Dict, dict, type Value, WholeFloat } from '../lang/values.ts';
import { decodeValue, encodeValue } from '../link/codec.ts';
import { BrineError, failureCodeOf, failureToDict, messageOf } from '../system/failure.ts';
import { JID_PATTERN } from '../system/jid.ts';
import { operatorName } from '../system/operator.ts';
import { reachMaster } from './master-access.ts';

function configAt(role: Role, file: Value): Config {
  if (file === null) return loadConfig(role, undefined);
  if (basename(str(file)) === role) return loadConfig(role, dirname(str(file)));
  throw new BrineError('config.invalid', `${str(file)}: the configuration file must be named '${role}'`);
}

function proofOf(master: Value): Proof | undefined {
  const [token, eauth, username, password] = ['token', 'eauth', 'username', 'password'].map((key) =>
    field(master, key),
  );
  if (token) return { token: str(token) };
  if (!eauth && !username && !password) return undefined;
  return { eauth: str(eauth ?? ''), username: str(username ?? ''), password: str(password ?? '') };
}

class Bridge {
  readonly #masters = new Map<string, { config: Config; control: Control }>();
  readonly #followed = new Map<Value, { jid: string; answers: AsyncGenerator<MinionAnswer> }>();

  constructor(private readonly helperScript: URL) {}

  async answer(what: string, args: Value[]): Promise<Value> {
    const [first = null, second = null, third = null, fourth = null] = args;
    switch (what) {
      case 'config':
        return configAt(first === 'minion' ? 'minion' : 'master', second).opts;
      case 'submit':
        return this.#submit(first, second, third === true);
      case 'follow':
        return this.#follow(first, str(second));
      case 'next':
        return this.#next(first);
      case 'runner':
        return this.#runner(
          first,
          str(second),
          // As in Salt, a runner's text is read as on the command line.
          joinArguments(
            asList(third).flatMap((item) => (typeof item === 'string' ? parseArguments([item]) : [item])),
            fourth instanceof Dict ? fourth : new Dict(),
          ),
        );
      default:
        return answerPure(what, args);
    }
  }

  async #reach(master: Value) {
    const key = repr(master);
    if (!this.#masters.has(key)) {
      const config = configAt('master', field(master, 'file'));
      const patienceMs = setting(config.opts, 'job_lost_seconds') * 1000;
      const access = { urls: [], proof: proofOf(master) };
      const control = await reachMaster(config, this.helperScript, { needsMinions: true, patienceMs, access });
      this.#masters.set(key, { config, control });
    }
    return this.#masters.get(key)!;
  }

  async #submit(master: Value, given: Value, waits: boolean): Promise<Dict> {
    const fields = [...(given instanceof Dict ? given : [])].map(([name, value]) => [
      name,
      value instanceof WholeFloat ? value.value : value,
    ]);
    const request = checkFields(jobRequestSchema, Object.fromEntries(fields));
    // As in Salt, `name=value` among the arguments is a named one.
    const named = (args: Value) => withNamedText(asList(args));
    const args = Array.isArray(request.function) ? request.args?.map(named) : named(request.args ?? []);
    const { config, control } = await this.#reach(master);
    const waitSeconds = waits ? setting(config.opts, 'timeout') : undefined;
    const { jid } = await control(
      'job.submit',
      submissionFrom({ ...request, args }, operatorName(), randomUUID(), waitSeconds),
    );
    return dict({ jid });
  }

  async #follow(master: Value, jid: string): Promise<string> {
    if (!JID_PATTERN.test(jid)) throw new BrineError('argument.invalid', `'${jid}' is not a job id`);
    const handle = randomUUID();
    this.#followed.set(handle, { jid, answers: followJob((await this.#reach(master)).control, jid) });
    return handle;
  }

  async #next(handle: Value): Promise<Value> {
    const followed = this.#followed.get(handle);
    const next = await followed?.answers.next();
    if (!followed || !next || next.done) {
      this.#followed.delete(handle);
      return null;
    }
    const { minion, didReturn, value, retcode, status, failure, outputter } = next.value;
    const cause = failure && failureToDict(failure);
    return dict({
      minion,
      did_return: didReturn,
      ret: value,
      retcode,
      jid: followed.jid,
      out: outputter,
      status,
      failure: cause,
    });
  }

  async #runner(master: Value, fun: string, arg: Value[]): Promise<Value> {
    const { control } = await this.#reach(master);
    const { value } = await control('runner.call', {
      fun,
      arg: encodeValue(arg),
      user: operatorName(),
      key: randomUUID(),
    });
    return decodeValue(value);
  }
}

export function serveBridge(helperScript: URL): Promise<void> {
  const [bridge, lines] = [new Bridge(helperScript), new Lines()];
  const reply = async (line: string) => {
    const [, what = null, args] = asList(loadLine(line));
    const outcome = await bridge.answer(str(what), asList(args)).then(
      (value): Value[] => [null, value],
      (error): Value[] => [failureCodeOf(error), messageOf(error)],
    );
    process.stdout.write(dumpLine(['answer', new Dict(), ...outcome]));
  };
  // The input is read also while a job is awaited, so that this ends with the program.
  return new Promise((resolve, reject) => {
    process.stdin.on('data', (chunk: Buffer) => lines.add(chunk).forEach((line) => void reply(line).catch(reject)));
    process.stdin.on('end', resolve);
  });
}
