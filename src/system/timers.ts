/** About 25 days. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** For any delay that is worked out or set by a user. Node fires a longer timer at once, and warns of a negative one. */
export const timerMs = (ms: number) => Math.min(Math.max(ms, 0), MAX_TIMER_MS);
