// Keeps a job's progress at the foot of a terminal, under whatever else the command prints.
import { setTimeout as sleep } from 'node:timers/promises';
import { isatty } from 'node:tty';
import type { Control } from '../client/control-api.ts';
import type { Paint } from '../output/style.ts';
import { beforeEachWrite, writeFully } from './streams.ts';

/** A quick job is over before anything is drawn. */
const FIRST_DRAW_MS = 1000;
const REDRAW_MS = 500;
const MAX_MINIONS_READ = 2000;

/** A program that records a command's output in a pseudo-terminal gives that no size. */
const isOnScreen = () => isatty(1) && isatty(2) && process.env.TERM !== 'dumb' && process.stderr.columns > 0;

/** Draws nothing if either stream is piped. Returns the way to stop, which leaves no trace on the screen. */
export function showLive(control: Control, jid: string, paint: Paint): () => void {
  if (!isOnScreen()) return () => {};
  let [drawn, isStopped] = [0, false];
  const draw = (lines: readonly string[]) => {
    // Without wrapping, a line of wide characters still takes one row, and so can be erased.
    const text = `${drawn ? `\r\x1b[${drawn}A\x1b[J` : ''}${lines.length ? `\x1b[?7l${lines.join('\n')}\n\x1b[?7h` : ''}`;
    drawn = 0;
    if (text) writeFully(2, text);
    drawn = lines.length;
  };
  let latest: readonly string[] = [];
  beforeEachWrite(() => {
    if (drawn === 0) return;
    draw([]);
    setImmediate(() => isStopped || draw(latest));
  });
  void (async () => {
    await sleep(FIRST_DRAW_MS);
    const { liveLines } = await import('../output/live.ts');
    while (!isStopped) {
      const glance = await control('job.glance', { jid, limit: MAX_MINIONS_READ }).catch(() => undefined);
      const size = { columns: process.stderr.columns, rows: process.stderr.rows || 24 };
      if (!isStopped) draw((latest = glance ? liveLines(glance, size, paint) : []));
      await sleep(REDRAW_MS);
    }
  })();
  return () => {
    isStopped = true;
    draw([]);
  };
}
