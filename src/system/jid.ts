// Job ids: Salt's 20 digits, the time in UTC down to the microsecond.

let lastMicroseconds = 0;

/** Each is greater than the one before it in this process. */
export function newJid(nowMs = Date.now()): string {
  lastMicroseconds = Math.max(nowMs * 1000 + Math.floor((performance.now() % 1) * 1000), lastMicroseconds + 1);
  const seconds = new Date(lastMicroseconds / 1000).toISOString().slice(0, 19).replace(/\D/g, '');
  return seconds + String(lastMicroseconds % 1e6).padStart(6, '0');
}

export const JID_PATTERN = /^\d{20}$/;
