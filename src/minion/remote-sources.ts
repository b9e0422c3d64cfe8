// Files, pillar and events by way of the master.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Config } from '../config/load.ts';
import type { Dict, Value } from '../lang/values.ts';
import { decodeDict, decodeValue, encodeWithin } from '../link/codec.ts';
import { MAX_EVENT_BYTES, MAX_GRAINS_BYTES, MAX_JOB_BYTES, MAX_MINE_BYTES } from '../link/limits.ts';
import type { Requester } from '../link/peer.ts';
import type { JobRequests } from '../link/protocol.ts';
import { BrineError } from '../system/failure.ts';
import type { Logger } from '../system/log.ts';
import { RemoteFiles } from './remote-files.ts';
import { hasMaster, localSources, type Sources, usesOwnRoots, withOwnEnvironments } from './sources.ts';

export const contentFolder = ({ folders }: Config) => join(folders.cache, 'by-hash');

export function sourcesThrough(request: Requester<JobRequests>, config: Config, log: Logger): Sources {
  if (!hasMaster(config)) return localSources(config, log);
  let masterOpts: Promise<Dict> | undefined;
  const remote: Pick<Sources, 'files' | 'pillar' | 'masterOpts' | 'externalTop'> = {
    files: () => new RemoteFiles(request, contentFolder(config), (message) => log.warning(message)),
    async pillar({ grains }, wanted) {
      const { override, ...environments } = withOwnEnvironments(config, wanted);
      const compiled = await request('pillar.compile', {
        ...environments,
        grains: encodeWithin(grains, MAX_GRAINS_BYTES, 'the grains'),
        override: override && encodeWithin(override, MAX_JOB_BYTES, 'the pillar given'),
      });
      return decodeDict(compiled);
    },
    masterOpts: () => (masterOpts ??= request('master.opts', null).then(decodeDict)),
    externalTop: async () => ((await remote.masterOpts()).get('has_master_tops') ? request('master.tops', null) : []),
  };
  return {
    ...(usesOwnRoots(config) ? localSources(config, log) : remote),
    pushPart: (part) => request('files.push', part),
    revokeKey: () => request('key.revoke', null),
    async sendEvent(tag, data, jid) {
      if (tag.length > 1000) throw new BrineError('limit.exceeded', 'a tag may have 1,000 characters');
      await request('event.send', {
        id: randomUUID(),
        tag,
        jid,
        data: encodeWithin(data, MAX_EVENT_BYTES, 'the event'),
      });
      return true;
    },
    mine: {
      get: (tgt, tgtType, names) =>
        request('mine.get', { ...encodeTarget(tgt, tgtType), names: names.map(short) }).then(decodeDict),
      async change(remove, entries) {
        const set = entries.map(({ name, value, audience }) => ({
          name: short(name),
          value: encodeWithin(value, MAX_MINE_BYTES, `'${name}'`),
          audience: audience ? encodeWithin(audience, 65_536, 'allow_tgt') : null,
        }));
        await request('mine.change', { remove: remove === 'all' ? remove : remove.map(short), set });
      },
    },
    peers: {
      publish: ({ tgt, tgtType, fun, arg, timeoutMs }) =>
        request('peer.publish', { ...encodeTarget(tgt, tgtType), ...encodeCall(fun, arg), timeoutMs }).then(decodeDict),
      async runner(fun, arg) {
        const { value, isFailure } = await request('peer.runner', encodeCall(fun, arg));
        return { value: decodeValue(value), isFailure };
      },
    },
  };
}

/** The master would end the connection over a longer one. */
function short(name: string): string {
  if (name.length <= 255) return name;
  throw new BrineError('limit.exceeded', `the name '${name.slice(0, 40)}...' has more than 255 characters`);
}

function encodeTarget(tgt: Value, tgtType: string) {
  return { tgt: encodeWithin(tgt, MAX_EVENT_BYTES, 'the target'), tgtType: tgtType.slice(0, 64) };
}

function encodeCall(fun: string, arg: Value[]) {
  return { key: randomUUID(), fun: short(fun), arg: encodeWithin(arg, MAX_JOB_BYTES, 'the arguments') };
}
