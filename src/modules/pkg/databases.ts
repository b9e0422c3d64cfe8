// What each family's package database says is installed.
import { statSync } from 'node:fs';
import type { Context } from '../../contract/context.ts';
import { str } from '../../lang/repr.ts';
import { BrineError } from '../../system/failure.ts';
import { runProgram, which } from '../../system/programs.ts';
import { wordsByLine } from '../../system/read.ts';
import { compareDebian, compareRpm } from './versions.ts';

export interface Package {
  readonly name: string;
  readonly version: string;
  /** `removed` has left its configuration behind, and `purging` is installed but marked for purging. */
  readonly state: 'installed' | 'removed' | 'purging';
}

export interface Database {
  readonly query: readonly [string, ...string[]];
  /** A file that every change replaces, if there is one. */
  readonly file?: string;
  /** A package of another architecture than `native` has that in its name. */
  parse(output: string, native: string): Package[];
  readonly compare: (left: string, right: string) => number;
}

export const DATABASES = {
  dpkg: {
    query: ['dpkg-query', '--show', '--showformat', '${Status} ${Package} ${Version} ${Architecture}\n'],
    file: '/var/lib/dpkg/status',
    parse: (output, native) =>
      wordsByLine(output).flatMap(([wish, , status, name, version = '', architecture]) => {
        const isInstalled = status === 'installed' || status?.startsWith('triggers-');
        if (!architecture || (!isInstalled && status !== 'config-files')) return [];
        const state = !isInstalled ? 'removed' : wish === 'purge' ? 'purging' : 'installed';
        return {
          name: architecture === 'all' || architecture === native ? name! : `${name}:${architecture}`,
          version,
          state,
        };
      }),
    compare: compareDebian,
  },
  rpm: {
    query: ['rpm', '--query', '--all', '--queryformat', '%{NAME} %{EPOCH} %{VERSION}-%{RELEASE} %{ARCH}\n'],
    parse: (output, native) =>
      wordsByLine(output)
        .filter(([name]) => name !== 'gpg-pubkey')
        .map(([name, epoch = '', version, architecture]) => ({
          name: architecture === 'noarch' || architecture === native ? name! : `${name}.${architecture}`,
          version: /^[1-9]/.test(epoch) ? `${epoch}:${version}` : version!,
          state: 'installed',
        })),
    compare: compareRpm,
  },
  pacman: {
    query: ['pacman', '--query'],
    parse: (output) => wordsByLine(output).map(([name = '', version = '']) => ({ name, version, state: 'installed' })),
    compare: compareRpm,
  },
  apk: {
    query: ['apk', 'info', '-v'],
    parse: (output) =>
      Array.from(output.matchAll(/^(\S+)-([^-\s]+-r\d+)$/gm), ([, name = '', version = '']) => ({
        name,
        version,
        state: 'installed',
      })),
    // These suffixes mark a version that comes before the plain one, as a tilde does elsewhere.
    compare: (left, right) =>
      compareRpm(...([left, right].map((text) => text.replace(/_(?=alpha|beta|pre|rc)/g, '~')) as [string, string])),
  },
} satisfies Record<string, Database>;

const FAMILIES = new Map<string, Database>(
  Object.entries({
    Debian: DATABASES.dpkg,
    RedHat: DATABASES.rpm,
    Suse: DATABASES.rpm,
    Arch: DATABASES.pacman,
    Alpine: DATABASES.apk,
  }),
);

export function databaseOf({ grains }: Context): Database {
  const database =
    FAMILIES.get(str(grains.get('os_family') ?? '')) ?? Object.values(DATABASES).find(({ query }) => which(query[0]));
  if (!database) throw new BrineError('unsupported', 'this host has none of dpkg, rpm, pacman and apk');
  return database;
}

/** A state run asks once for each of its `pkg` states, so the answer is kept while the database stays the same. */
export async function listPackages(context: Context): Promise<Package[]> {
  const database = databaseOf(context);
  const stats = database.file && statSync(database.file, { bigint: true, throwIfNoEntry: false });
  const stamp = stats && `${stats.ino} ${stats.mtimeNs} ${stats.size}`;
  const kept = context.job.memory.get(database) as { stamp: string; packages: Package[] } | undefined;
  if (stamp && kept?.stamp === stamp) return kept.packages;
  const packages = await queryPackages(context, database);
  context.job.memory.set(database, { stamp, packages });
  return packages;
}

async function queryPackages(context: Context, database: Database): Promise<Package[]> {
  const { status, stdout, stderr } = await runProgram(database.query, { env: { ...context.environment, LC_ALL: 'C' } });
  if (status !== 0) throw new BrineError('function.failed', `${database.query[0]} failed: ${stderr.toString().trim()}`);
  return database.parse(stdout.toString(), str(context.grains.get('osarch') ?? ''));
}
