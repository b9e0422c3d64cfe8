// Which state files meet in one run, through includes and the top file.
import type { SlsReference, TopEntry } from '../../render/top.ts';
import { addTo } from '../../state/compile/references.ts';
import { isUnconditional } from './branches.ts';
import { hasHole } from './holes.ts';
import type { SlsFile, SlsNames } from './sls-names.ts';
import type { StateFile } from './states.ts';

type Edges = Map<StateFile, StateFile[]>;

function reachable(starts: Iterable<StateFile>, edges: Edges): Set<StateFile> {
  const found = new Set(starts);
  for (const each of found) for (const other of edges.get(each) ?? []) found.add(other);
  return found;
}

const folderOf = ({ source }: StateFile) => source.name.split('.')[0]!;
const isSure = ({ name, location }: SlsReference) =>
  !hasHole(name) && location !== undefined && isUnconditional(location);

export class Runs {
  readonly #included: Edges = new Map();
  readonly #surelyIncluded: Edges = new Map();
  readonly #includers: Edges = new Map();
  readonly #byFolder = new Map<string, StateFile[]>();
  readonly #entries: { isForAll: boolean; listed: StateFile[]; surely: StateFile[] }[];

  /** It reports the includes that are missing. */
  constructor(
    names: SlsNames,
    readonly files: readonly StateFile[],
    top: readonly TopEntry[],
  ) {
    const bySource = new Map(files.map((file) => [file.source, file]));
    const filesOf = (sources: readonly SlsFile[]) => sources.flatMap((source) => bySource.get(source) ?? []);
    for (const file of files) {
      addTo(this.#byFolder, folderOf(file), file);
      for (const reference of file.includes) {
        const found = names.require(reference, 'missing include');
        file.isOpen ||= found.length === 0;
        for (const other of filesOf(found)) {
          addTo(this.#included, file, other);
          addTo(this.#includers, other, file);
          if (isSure(reference)) addTo(this.#surelyIncluded, file, other);
        }
      }
    }
    const matching = (references: SlsReference[]) =>
      filesOf(references.flatMap(({ name, saltenv }) => names.matching(name, saltenv)));
    this.#entries = top.map(({ target, items }) => {
      const references = items.filter((item) => 'name' in item);
      return { isForAll: target === '*', listed: matching(references), surely: matching(references.filter(isSure)) };
    });
  }

  /** The files that go together whatever the templates decide: for each file, and for each entry of the top file. */
  *certain(): Generator<Set<StateFile>> {
    const everywhere = this.#entries.flatMap(({ isForAll, surely }) => (isForAll ? surely : []));
    for (const file of this.files) yield reachable([file], this.#surelyIncluded);
    for (const { surely } of this.#entries) yield reachable([...everywhere, ...surely], this.#surelyIncluded);
  }

  /** Those that may be in a run with it, and the rest of its top-level folder. */
  relatedTo(file: StateFile): StateFile[] {
    const includers = reachable([file], this.#includers);
    const beside = this.#entries.filter(
      ({ isForAll, listed }) => isForAll || listed.some((each) => includers.has(each)),
    );
    const starts = [...includers, ...beside.flatMap(({ listed }) => listed)];
    return [...reachable(starts, this.#included), ...this.#byFolder.get(folderOf(file))!];
  }
}
