// The `inotify` beacon. Node says only that a name has changed, so the kind of change comes from comparing before and after.
import { type FSWatcher, lstatSync, readdirSync, type Stats, watch } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { fnmatch } from '../../lang/fnmatch.ts';
import { compileRegex } from '../../lang/regex.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, isTruthy, type Value } from '../../lang/values.ts';
import { type Beacon, type BeaconKind, invalid, optionsOf, subjectsOf } from './beacon.ts';

const CHANGES = [
  'attrib',
  'close_write',
  'create',
  'delete',
  'delete_self',
  'modify',
  'move_self',
  'moved_from',
  'moved_to',
];
/** Flags that only tune a watch. */
const FLAGS = ['excl_unlink', 'onlydir', 'unmount'];
/** A file that has not changed for this long counts as closed. */
const SETTLE_MS = 100;
const MAX_WAITING = 10_000;

interface Subject {
  readonly path: string;
  readonly mask: readonly string[];
  readonly recurses: boolean;
  readonly addsFolders: boolean;
  isExcluded(path: string): boolean;
}

function readExclusion(item: Value): (path: string) => boolean {
  const [pattern = null, options] = item instanceof Dict ? ([...item][0] ?? []) : [item];
  const text = str(pattern);
  if (options instanceof Dict && isTruthy(options.get('regex'))) {
    const regex = compileRegex(text);
    return (path) => Boolean(regex.search(path));
  }
  return (path) => (text.includes('*') ? fnmatch(path, text) : path.startsWith(text));
}

function readSubject(path: string, given: Value): Subject {
  const options = optionsOf(given, `'${path}'`, ['mask', 'recurse', 'auto_add', 'exclude']);
  if (!isAbsolute(path)) throw invalid(`'${path}' must be an absolute path`);
  const mask = asList(options.get('mask') ?? ['create', 'delete', 'modify']).map(str);
  const unknown = mask.find((name) => !CHANGES.includes(name) && !FLAGS.includes(name));
  if (unknown) throw invalid(`the mask '${unknown}' is not supported. There are: ${CHANGES.join(', ')}`);
  const exclusions = asList(options.get('exclude')).map(readExclusion);
  const [recurses, addsFolders] = [isTruthy(options.get('recurse')), isTruthy(options.get('auto_add'))];
  return {
    path: resolve(path),
    mask,
    recurses,
    addsFolders,
    isExcluded: (each) => exclusions.some((matches) => matches(each)),
  };
}

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path);
  } catch {
    return undefined;
  }
}

/** For each thing that happened, the names that it may go by, best first. */
function changesBetween(
  before: Stats | undefined,
  after: Stats | undefined,
  how: { isSelf: boolean; hasMoved: boolean },
): string[][] {
  const { isSelf, hasMoved } = how;
  const writing = after?.isFile() ? [['modify'], ['close_write']] : [];
  if (before && after) {
    // Editors save by replacing the file. Whoever watches its content wants to hear of that.
    if (before.ino !== after.ino) return [['moved_to', 'modify', 'close_write', 'delete_self', 'create']];
    if (before.mtimeMs !== after.mtimeMs || before.size !== after.size) return writing;
    return before.ctimeMs === after.ctimeMs ? [] : [['attrib']];
  }
  if (after) return hasMoved ? [['moved_to', 'create']] : [['create'], ...writing.slice(after.size > 0 ? 0 : 1)];
  const gone = [
    ...(hasMoved ? [isSelf ? 'move_self' : 'moved_from'] : []),
    ...(isSelf ? ['delete_self'] : []),
    'delete',
  ];
  return before ? [gone] : [['create'], ['delete']];
}

class Watch {
  readonly #watchers = new Map<string, FSWatcher>();
  readonly #known = new Map<string, Stats>();
  /** The paths that have stirred, and whether any of that is to be reported. */
  readonly #stirred = new Map<string, boolean>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly subject: Subject,
    private readonly isMuted: () => boolean,
    private readonly report: (report: Dict) => void,
  ) {
    this.#remember(subject.path, true);
  }

  /** Watching its folder lets the subject come, go and be replaced. That folder may itself come later. */
  renew(): void {
    const { path } = this.subject;
    if (this.#watchers.has(dirname(path)) || !statsOf(dirname(path))) return;
    this.#watch(dirname(path), basename(path));
    if (!this.#known.has(path) && statsOf(path)) this.#stir(path);
  }

  stop(): void {
    clearTimeout(this.#timer);
    for (const watcher of this.#watchers.values()) watcher.close();
  }

  #watch(folder: string, only?: string): void {
    this.#watchers.get(folder)?.close();
    const watcher = watch(folder, (_, name) => {
      if (!statsOf(folder)) this.#unwatch(folder);
      // A change of the folder itself comes under its own name.
      const isItself =
        name === basename(folder) && !this.#known.has(join(folder, name)) && !statsOf(join(folder, name));
      if (name && !isItself && name === (only ?? name)) this.#stir(join(folder, name));
    });
    this.#watchers.set(
      folder,
      watcher.on('error', () => this.#unwatch(folder)),
    );
  }

  #unwatch(folder: string): void {
    this.#watchers.get(folder)?.close();
    this.#watchers.delete(folder);
  }

  #remember(path: string, enters: boolean): void {
    const stats = statsOf(path);
    if (!stats) return;
    this.#known.set(path, stats);
    if (!enters || !stats.isDirectory() || this.subject.isExcluded(path)) return;
    this.#watch(path);
    for (const name of readdirSync(path)) this.#remember(join(path, name), this.subject.recurses);
  }

  #stir(path: string): void {
    if (!this.#stirred.get(path)) this.#stirred.set(path, !this.subject.isExcluded(path) && !this.isMuted());
    this.#timer ??= setTimeout(() => this.#settle(), SETTLE_MS);
  }

  #settle(): void {
    const { path: root, mask, addsFolders } = this.subject;
    const batch = Array.from(this.#stirred, ([path, isReported]) => ({
      path,
      isReported,
      before: this.#known.get(path),
      after: statsOf(path),
    }));
    this.#stirred.clear();
    this.#timer = undefined;
    const inodes = (side: 'before' | 'after') => new Set(batch.map((each) => each[side]?.ino));
    const [left, arrived] = [inodes('before'), inodes('after')];
    for (const { path, isReported, before, after } of batch) {
      const hasMoved = after
        ? left.has(after.ino) || after.mtimeMs < after.ctimeMs - SETTLE_MS
        : Boolean(before && arrived.has(before.ino));
      const isSelf = path === root;
      this.#known.delete(path);
      try {
        this.#remember(path, before?.ino !== after?.ino && (isSelf || addsFolders));
      } catch {
        // The folder has gone again, which its parent's watcher reports.
      }
      for (const names of isReported ? changesBetween(before, after, { isSelf, hasMoved }) : []) {
        const name = names.find((each) => mask.includes(each));
        const change = `IN_${name?.toUpperCase()}${(after ?? before)?.isDirectory() ? '|IN_ISDIR' : ''}`;
        if (name) this.report(dict({ tag: isSelf ? path : dirname(path), path, change }));
      }
    }
  }
}

export const inotify: BeaconKind = (config) => {
  const subjects = Array.from(subjectsOf(config, 'files', ['coalesce']), ([path, options]) =>
    readSubject(str(path), options),
  );
  return (isMuted): Beacon => {
    // The same change of the same file is reported once in each poll.
    const waiting = new Map<string, Dict>();
    const report = (each: Dict) =>
      waiting.size < MAX_WAITING && waiting.set(`${str(each.get('change')!)} ${str(each.get('path')!)}`, each);
    const watches = subjects.map((subject) => new Watch(subject, isMuted, report));
    return {
      poll() {
        for (const each of watches) each.renew();
        const reports = [...waiting.values()];
        waiting.clear();
        return reports;
      },
      stop: () => watches.forEach((each) => each.stop()),
    };
  };
};
