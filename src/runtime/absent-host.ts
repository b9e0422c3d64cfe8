// The host of code that runs outside any job.
import type { Host } from '../contract/context.ts';
import { Dict } from '../lang/values.ts';
import { BrineError } from '../system/failure.ts';

/** `where` completes "this function cannot be used ...". */
export function absentHost(where: string): Host {
  const refuse = (): never => {
    throw new BrineError('unsupported', `this function cannot be used ${where}`);
  };
  return {
    compilePillar: refuse,
    refreshPillar: refuse,
    refreshGrains: refuse,
    masterOpts: () => new Dict(),
    runningJobs: () => [],
    signalJob: refuse,
    fingerprint: refuse,
    revokeKey: refuse,
    sendEvent: refuse,
  };
}
