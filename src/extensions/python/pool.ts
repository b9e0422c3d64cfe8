// A job's Python processes. Most jobs need one; calls that overlap, as parallel states do, get one each.
import type { Context } from '../../contract/context.ts';
import { PythonProcess, type Reply, type Request } from './process.ts';

export class PythonPool {
  #processes: PythonProcess[] = [];
  #isClosed = false;

  request(context: Context, request: Request): Promise<Reply> {
    const live = (this.#processes = this.#processes.filter((each) => !each.isOver));
    let chosen = live.find((each) => each.awaitsCaller) ?? live.find((each) => each.isIdle);
    if (!chosen) live.push((chosen = new PythonProcess(context)));
    const reply = chosen.request(context, request);
    if (this.#isClosed) chosen.retire();
    return reply;
  }

  close(): void {
    this.#isClosed = true;
    for (const each of this.#processes) each.retire();
  }
}

/** Python gets the grains whole, so those that wait for DNS are worked out first if its text may read them. */
export function resolveGrainsFor({ grains }: Context, text: string): void {
  if (text.includes('grains') && /["'](fqdn\w*|domain)["']/.test(text)) grains.get('fqdn');
}
