// The master's time, so that a browser whose clock is wrong still shows how long ago something was.

/** An HTTP date has whole seconds, and a reply takes time to arrive. */
const TOLERANCE_MS = 5000;

let skewMs = 0;

export function followClock(httpDate: string | null): void {
  const difference = Date.parse(httpDate ?? '') + 500 - Date.now();
  if (Math.abs(difference - skewMs) > TOLERANCE_MS) skewMs = Math.abs(difference) > TOLERANCE_MS ? difference : 0;
}

export const msSince = (time: string) => Date.now() + skewMs - Date.parse(time);
