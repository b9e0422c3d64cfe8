// Keeps what a view shows up to date. It reads the store's rows again, so nothing that happens meanwhile is missed.
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError } from './api.ts';

const RETRY_MS = 1500;
/** A read that is slow is repeated less often, so that one page takes at most a fifth of the master's time. */
const REST_FACTOR = 4;
const LONGEST_REST_MS = 15_000;

export interface Live<T> {
  /** That of the earlier key until the first for this one arrives. */
  readonly data: T | undefined;
  readonly error: Error | undefined;
  readonly isCurrent: boolean;
  refresh(): void;
}

interface Pace<T> {
  /** Infinity reads once. */
  readonly everyMs: number | ((data: T) => number);
  /** Lets typing or scrolling settle first. */
  readonly delayMs?: number;
}

/** Starts again whenever `key` changes. */
export function useLive<T>(key: unknown, read: (signal: AbortSignal) => Promise<T>, pace: Pace<T>): Live<T> {
  const name = JSON.stringify(key);
  const [state, setState] = useState<{ name?: string; data?: T | undefined; error?: Error }>({});
  const latest = useRef({ read, pace, wake() {} });
  Object.assign(latest.current, { read, pace });

  useEffect(() => {
    const stop = new AbortController();
    let [timer, isReading, isWanted] = [undefined as ReturnType<typeof setTimeout> | undefined, false, false];
    let hasRead = false;
    const later = (ms: number) => {
      clearTimeout(timer);
      if (ms < Infinity && !stop.signal.aborted) timer = setTimeout(turn, ms);
    };
    const attempt = async (): Promise<number> => {
      const began = performance.now();
      try {
        const data = await latest.current.read(stop.signal);
        if (!stop.signal.aborted)
          setState((old) => (old.name === name && old.data === data && !old.error ? old : { name, data }));
        const { everyMs } = latest.current.pace;
        const wanted = typeof everyMs === 'number' ? everyMs : everyMs(data);
        return wanted && Math.max(wanted, Math.min(LONGEST_REST_MS, (performance.now() - began) * REST_FACTOR));
      } catch (caught) {
        if (stop.signal.aborted) return Infinity;
        const error = caught instanceof Error ? caught : new Error(String(caught));
        const isPassing = error instanceof ApiError && error.isPassing;
        setState((old) => (isPassing && old.name === name && !old.error ? old : { name, error }));
        return isPassing ? RETRY_MS : Infinity;
      }
    };
    const turn = async () => {
      isWanted = isReading;
      if (isReading) return;
      if (document.hidden && hasRead) return later(RETRY_MS / 3);
      isReading = true;
      const restMs = await attempt();
      [isReading, hasRead] = [false, true];
      later(isWanted ? 0 : restMs);
    };
    latest.current.wake = () => later(0);
    later(state.name === undefined ? 0 : (pace.delayMs ?? 0));
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [name]);

  const isCurrent = state.name === name;
  return {
    data: state.data,
    error: isCurrent ? state.error : undefined,
    isCurrent,
    refresh: () => latest.current.wake(),
  };
}
