// Inside a helper process: compiles pillar, renders reactors, and lists and hashes the served files.
import type { Config } from '../config/load.ts';
import type { Context } from '../contract/context.ts';
import { withExtensions } from '../extensions/index.ts';
import { decodeDict, encodeValue, encodeWithin } from '../link/codec.ts';
import { MAX_RESULT_BYTES } from '../link/limits.ts';
import type { Handlers, ParamsOf } from '../link/peer.ts';
import { newJob } from '../runtime/execute.ts';
import { servedFiles } from '../runtime/served-files.ts';
import { newJid } from '../system/jid.ts';
import type { Logger } from '../system/log.ts';
import type { HelperApi } from './helper-api.ts';
import { fileHandlers } from './helper-files.ts';
import { controlOnDemand, masterCalls } from './own-calls.ts';

export function helperHandlers(config: Config, log: Logger): Handlers<HelperApi> {
  const control = controlOnDemand(config);
  let reacting: Promise<Context> | undefined;
  const pillar =
    (part: 'compileOwnPillar' | 'ownPillarTop') => async (params: ParamsOf<HelperApi, 'pillar.compile'>) => {
      const { id, grains, override, saltenv, pillarenv } = params;
      const compile = (await import('../runtime/pillar.ts'))[part];
      const request = { saltenv, pillarenv, override: override && decodeDict(override) };
      return encodeWithin(
        await compile(
          config,
          log,
          { id, grains: decodeDict(grains) },
          request,
          masterCalls(control, { user: 'Pillar', reader: id }),
        ),
        MAX_RESULT_BYTES,
        'the pillar',
      );
    };

  return {
    'pillar.compile': pillar('compileOwnPillar'),
    'pillar.top': pillar('ownPillarTop'),
    async 'reactor.render'({ files, tag, data }) {
      const [{ ownContext }, { renderReactions }] = await Promise.all([
        import('./own-context.ts'),
        import('../reactor/render.ts'),
      ]);
      const job = newJob(newJid(), 'reactor');
      reacting ??= ownContext(config, log, { job, calls: masterCalls(control, { user: 'Reactor' }) });
      const context = { ...(await reacting), job, files: servedFiles(config, log) };
      const { reactions, errors } = await withExtensions(context, (own) =>
        renderReactions(own, files, tag, decodeDict(data)),
      );
      return { errors, reactions: reactions.map((each) => ({ ...each, options: encodeValue(each.options) })) };
    },
    ...fileHandlers(config, log),
  };
}
