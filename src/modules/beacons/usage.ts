// The beacons that watch disks, memory, load and counters.
import { statfs } from 'node:fs/promises';
import { loadavg } from 'node:os';
import { quietly } from '../../contract/context.ts';
import { p } from '../../contract/params.ts';
import { callFunction } from '../../contract/registry.ts';
import { compileRegex } from '../../lang/regex.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, float, isTruthy, type Value } from '../../lang/values.ts';
import { readSystemFile, wordsByLine } from '../../system/read.ts';
import { type BeaconKind, invalid, optionsOf, percentOf, subjectsOf } from './beacon.ts';

const tenths = (share: number) => Math.round(share * 1000) / 10;

export const diskusage: BeaconKind = (config) => {
  if (config.size === 0) throw invalid("it needs lines of 'MOUNT: PERCENTAGE'");
  const limits = Array.from(
    config,
    ([mount, limit]) => [compileRegex(str(mount)), percentOf(limit, `'${str(mount)}'`)] as const,
  );
  return () => ({
    async poll() {
      const unescape = (path: string) =>
        path.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));
      const reports: Dict[] = [];
      for (const mount of new Set(
        wordsByLine(readSystemFile('/proc/self/mounts') ?? '').map(([, path = '']) => unescape(path)),
      )) {
        const limit = Math.min(...limits.flatMap(([pattern, percent]) => (pattern.fullmatch(mount) ? [percent] : [])));
        const stats = limit === Infinity ? undefined : await statfs(mount).catch(() => undefined);
        if (!stats) continue;
        // As df does, this leaves out the blocks that only root may use.
        const used = stats.blocks - stats.bfree;
        const percent = tenths(used / (used + stats.bavail) || 0);
        if (percent >= limit) reports.push(dict({ diskusage: float(percent), mount }));
      }
      return reports;
    },
  });
};

export const memusage: BeaconKind = (config) => {
  const limit = percentOf(optionsOf(config, 'it', ['percent']).get('percent'), "'percent'");
  return () => ({
    poll() {
      const amounts = new Map(
        wordsByLine(readSystemFile('/proc/meminfo') ?? '').map(([name, amount]) => [name, Number(amount)]),
      );
      const percent = tenths(1 - amounts.get('MemAvailable:')! / amounts.get('MemTotal:')!);
      return percent >= limit ? [dict({ memusage: float(percent) })] : [];
    },
  });
};

const SPANS = ['1m', '5m', '15m'];

export const load: BeaconKind = (config) => {
  const ranges = optionsOf(subjectsOf(config, 'averages', ['emitatstartup', 'onchangeonly']), "'averages'", SPANS);
  const bounds = SPANS.map((span) => {
    const pair = asList(ranges.get(span) ?? [-1, Infinity]).map((each) =>
      each === Infinity ? each : p.number.read(each),
    );
    if (pair.length !== 2 || pair.includes(undefined))
      throw invalid(`'${span}' must be a list of a least and a greatest load`);
    return pair as [number, number];
  });
  const isOnChange = isTruthy(config.get('onchangeonly'));
  return () => {
    let before: string | undefined;
    return {
      poll() {
        const loads = loadavg();
        const sides = loads
          .map((each, index) => (each < bounds[index]![0] ? 'below' : each > bounds[index]![1] ? 'above' : ''))
          .join();
        const isFirst = before === undefined;
        const isNews = isOnChange
          ? isFirst
            ? isTruthy(config.get('emitatstartup') ?? true)
            : sides !== before
          : /\w/.test(sides);
        before = sides;
        return isNews ? [new Dict(SPANS.map((span, index) => [span, float(loads[index]!)]))] : [];
      },
    };
  };
};

const USUAL_STATUS = ['loadavg', 'cpustats', 'meminfo', 'vmstats', 'time'];

export const status: BeaconKind = (config) => {
  const wanted = config.size > 0 ? config : new Dict(USUAL_STATUS.map((name) => [name, ['all']]));
  return () => ({
    async poll(context) {
      const data = new Dict();
      for (const [name, given] of wanted) {
        const [result, fields] = [await callFunction(quietly(context), `status.${str(name)}`), asList(given)];
        const pick = (field: Value) =>
          (result instanceof Dict ? result.get(field) : asList(result)[Number(field)]) ?? null;
        data.set(
          name,
          fields.length === 0 || fields.includes('all')
            ? result
            : new Dict(fields.map((field) => [field, pick(field)])),
        );
      }
      return [dict({ tag: `${new Date().toISOString().slice(0, 23)}000`, data })];
    },
  });
};
