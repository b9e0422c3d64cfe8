// Requests from other jobs to hold up or end a state run before one of its states.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../contract/context.ts';
import { dumpJson, loadJson } from '../lang/json.ts';
import { plainSource } from '../lang/source.ts';
import { Dict } from '../lang/values.ts';
import { writeAtomically } from '../system/atomic.ts';
import { BrineError, errorCode } from '../system/failure.ts';

/** Stands for whichever state is next. */
export const ANY_STATE = '__all__';
const POLL_MS = 200;

function pathOf({ folders }: Context, jid: string): string {
  if (!/^\w+$/.test(jid)) throw new BrineError('argument.invalid', `'${jid}' is not a job id`);
  return `${folders.run}/state-pauses/${jid}`;
}

/** For each ID: `{kill: True}`, `{duration: SECONDS}`, or `{}` to wait until it is resumed. */
export function readPauses(context: Context, jid: string): Dict {
  const path = pathOf(context, jid);
  try {
    const pauses = existsSync(path) ? loadJson(plainSource(readFileSync(path, 'utf8'), path)) : null;
    return pauses instanceof Dict ? pauses : new Dict();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return new Dict();
    throw error;
  }
}

export function writePauses(context: Context, jid: string, pauses: Dict): void {
  const path = pathOf(context, jid);
  if (pauses.size === 0) return rmSync(path, { force: true });
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeAtomically(path, dumpJson(pauses), { mode: 0o600 });
}

/** Waits out any pause of this job before the state. False if the run is to end. */
export async function waitOutPause(context: Context, id: string): Promise<boolean> {
  for (const start = performance.now(); ; await sleep(POLL_MS)) {
    const pauses = readPauses(context, context.job.jid);
    const pause = pauses.get(id) ?? pauses.get(ANY_STATE);
    if (!(pause instanceof Dict)) return true;
    if (pause.has('kill')) return false;
    if (performance.now() - start >= Number(pause.get('duration') ?? Infinity) * 1000) return true;
  }
}
