// Runners and the mine, for templates and states that run in one of the master's child processes.
import { randomUUID } from 'node:crypto';
import { connectToMaster } from '../client/connection.ts';
import type { Control } from '../client/control-api.ts';
import type { Config } from '../config/load.ts';
import type { Host } from '../contract/context.ts';
import { joinArguments } from '../lang/arguments.ts';
import { Dict, dict } from '../lang/values.ts';
import { decodeValue, encodeValue } from '../link/codec.ts';
import { BrineError } from '../system/failure.ts';

export type MasterCalls = Required<Pick<Host, 'onMaster' | 'mine'>>;

/** Connects when it is first used. */
export function controlOnDemand(config: Config): Control {
  let control: Control | undefined;
  return async (method, params) => {
    control ??= await connectToMaster(config, { patienceMs: 0 });
    if (control) return control(method, params);
    throw new BrineError('master.unreachable', 'runners and the mine can be used only while the master is running');
  };
}

/** With `reader`, the mine shows only what that minion may see. */
export function masterCalls(
  control: Control,
  { user, cause, reader }: { user: string; cause?: string; reader?: string },
): MasterCalls {
  const onMaster: MasterCalls['onMaster'] = async (kind, fun, arg) => {
    const call = { kind, fun, arg: encodeValue(arg), user, key: randomUUID(), cause };
    return decodeValue((await control('runner.call', call)).value);
  };
  return {
    onMaster,
    mine: {
      async get(tgt, tgtType, names) {
        const arg = joinArguments([tgt, [...names], tgtType], dict({ as_minion: reader }));
        const found = await onMaster('runner', 'mine.get', arg);
        return found instanceof Dict ? found : new Dict();
      },
      change() {
        throw new BrineError('unsupported', 'only a minion can change its part of the mine');
      },
    },
  };
}
