import { userInfo } from 'node:os';

/** Who gave a command, as Salt records it with a job. */
export function operatorName(): string {
  if (process.env.SUDO_USER) return `sudo_${process.env.SUDO_USER}`;
  try {
    return userInfo().username;
  } catch {
    // A container may run under a uid that has no name.
    return `uid ${process.getuid?.()}`;
  }
}
