// A masterless minion has nothing that fetches in the background, so it fetches when a job needs the files.
import type { Logger } from '../system/log.ts';
import type { Mirror } from './mirror.ts';

export async function refresh(mirrors: readonly Mirror[], log: Logger): Promise<void> {
  const now = Date.now();
  const distinct = new Map(mirrors.map((mirror) => [mirror.folder, mirror]));
  const refreshOne = async (mirror: Mirror) => {
    const record = await mirror.update(now);
    const trouble = mirror.trouble(record);
    // Without an earlier copy it is the job's own error.
    if (trouble && record.good) log.warning(trouble);
    if (!trouble) await mirror.tidy();
  };
  await Promise.all([...distinct.values()].map(refreshOne));
}
