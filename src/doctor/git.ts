// Checks the git remotes by their last fetch. It fetches nothing itself.
import type { Config } from '../config/load.ts';
import { requireProgram } from '../git/program.ts';
import { allMirrors } from '../git/survey.ts';
import { describeMoment } from '../system/time.ts';
import { saw, type Walk } from './walk.ts';

const REMOTE_ADVICE = "Check the remote and its credentials, then run 'brine-run fileserver.update'.";

export function checkGit(walk: Walk, config: Config): Promise<void> {
  return walk.untilFailure(async () => {
    await walk.check('git', 'Install it.', () => saw(['git', 'flock'].map(requireProgram).join(', ')));
    const mirrors = await walk.check('git', 'Correct the setting.', () => {
      const value = allMirrors(config);
      return { value, detail: `remotes: ${value.length}` };
    });
    for (const mirror of mirrors) {
      const look = () => {
        const record = mirror.record();
        const trouble = mirror.trouble(record);
        if (trouble && !record?.good) throw new Error(trouble);
        if (trouble) return saw(trouble, REMOTE_ADVICE);
        const when = record?.good ? describeMoment(record.good.fetchedAt, Date.now()) : 'when the master starts';
        return saw(`${mirror.remote.url}: fetched ${when}`);
      };
      await walk.untilFailure(() => walk.check('git', REMOTE_ADVICE, look));
    }
  });
}
