// Picks the init system, and holds the arguments that only systemd has.
import type { Context } from '../../contract/context.ts';
import { type Args, p } from '../../contract/params.ts';
import { BrineError } from '../../system/failure.ts';
import type { ServiceManager } from './manager.ts';
import { InitScripts, scriptNames } from './scripts.ts';
import { isBootedWithSystemd, isSystemdOffline, Systemd } from './systemd.ts';

export function serviceManager(context: Context, name = ''): ServiceManager {
  const usesSystemd = isBootedWithSystemd() || (isSystemdOffline() && !scriptNames().includes(name));
  return usesSystemd ? new Systemd(context) : new InitScripts(context);
}

export function requireSystemd(context: Context): Systemd {
  if (isBootedWithSystemd() || isSystemdOffline()) return new Systemd(context);
  throw new BrineError('unsupported', 'this needs systemd, which this host does not have');
}

const off = p.bool.default(false);
export const systemdParams = { no_block: off, unmask: off, unmask_runtime: off };
type Unmasking = Omit<Args<typeof systemdParams>, 'no_block'>;

/** For each mask that is set and that the arguments lift, whether it is the one in /run. */
export function masksToLift(manager: ServiceManager, name: string, args: Unmasking): boolean[] {
  const wanted = [...(args.unmask ? [false] : []), ...(args.unmask_runtime ? [true] : [])];
  return wanted.filter((atRuntime) => manager instanceof Systemd && manager.isMasked(name, atRuntime));
}

export async function liftMasks(context: Context, name: string, args: Unmasking): Promise<void> {
  for (const atRuntime of masksToLift(serviceManager(context, name), name, args))
    await requireSystemd(context).setMasked(name, false, atRuntime);
}
