// Times and durations as people write and read them.

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 } as const;

/** Reads `90`, `90s`, `10m`, `1h30m` or `7d` as milliseconds. A bare number is seconds. */
export function parseDuration(text: string): number | undefined {
  if (!/^(\d+(\.\d+)?[dhms])*(\d+(\.\d+)?)?$/.test(text) || text === '') return undefined;
  const parts = [...text.matchAll(/([\d.]+)([dhms]?)/g)];
  return Math.round(parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[(unit || 's') as 's'], 0));
}

/** In the largest unit of which there are at least two. */
export function describeDuration(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([, each]) => ms >= 2 * each) ?? ['s', 1000];
  return `${Math.round(Math.max(0, ms) / size)} ${unit === 'm' ? 'min' : unit}`;
}

export function formatTime(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19)}Z`;
}

export function describeMoment(ms: number, now: number): string {
  return `${formatTime(ms)} (${ms > now ? `in ${describeDuration(ms - now)}` : `${describeDuration(now - ms)} ago`})`;
}
