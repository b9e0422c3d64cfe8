// A real module context on a scratch folder, for tests that need no daemon.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Registry } from '../../src/contract/registry.ts';
import { RootFiles } from '../../src/files/roots.ts';
import { Dict, WholeFloat } from '../../src/lang/values.ts';
import { builtInModules } from '../../src/modules/index.ts';
import { Logger } from '../../src/system/log.ts';
import { writeFiles } from './files.ts';

/** A folder with these files in it, removed when the test ends. */
export function scratch(files = {}) {
  const root = mkdtempSync(join(tmpdir(), 'brine-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  writeFiles(root, files);
  return root;
}

export { writeFiles };

export function toValue(plain) {
  if (Array.isArray(plain)) return plain.map(toValue);
  if (plain?.constructor !== Object) return plain;
  return new Dict(Object.entries(plain).map(([key, value]) => [key, toValue(value)]));
}

export function toPlain(value) {
  if (value instanceof WholeFloat) return value.value;
  if (Array.isArray(value)) return value.map(toPlain);
  return value instanceof Dict ? Object.fromEntries([...value].map(([key, item]) => [key, toPlain(item)])) : value;
}

/** `files` go under the returned `root`, whose `salt/` folder is the base environment. */
export function testContext({ files = {}, opts = {}, grains = {}, pillar = {}, host = {} } = {}) {
  const root = scratch(files);
  const logged = [];
  const failures = [];
  const context = {
    id: 'web1',
    opts: toValue({ id: 'web1', ...opts }),
    grains: toValue({ id: 'web1', ...grains }),
    pillar: toValue(pillar),
    saltenv: 'base',
    files: new RootFiles(new Map([['base', [join(root, 'salt')]]])),
    registry: new Registry(builtInModules),
    log: new Logger([{ level: 'debug', write: (line) => logged.push(line) }]),
    environment: { ...process.env },
    folders: Object.fromEntries(['config', 'data', 'cache', 'run'].map((name) => [name, join(root, name)])),
    job: {
      jid: '20260101000000000000',
      fun: 'test',
      fail: (retcode, failure) => failures.push({ retcode, ...failure }),
      progress() {},
      memory: new Map(),
    },
    host: { compilePillar: async () => toValue(pillar), masterOpts: () => new Dict(), runningJobs: () => [], ...host },
  };
  return { context, root, logged, failures };
}
