// Debian's clusters of PostgreSQL, each a version and a name.
import type { Context } from '../../contract/context.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p, Param } from '../../contract/params.ts';
import { Dict, dict } from '../../lang/values.ts';
import { wordsByLine } from '../../system/read.ts';
import { flag, outputOf, runTool, valued } from '../../system/tools.ts';

const word = new Param(
  'letters, digits, dots and hyphens',
  (value) => /^\w[\w.-]*$/.exec(p.text.read(value) ?? '')?.[0],
);

export const clusterName = { version: word, name: word.default('main') };
export const clusterParams = {
  ...clusterName,
  port: textOrNothing,
  locale: textOrNothing,
  encoding: textOrNothing,
  datadir: textOrNothing,
  allow_group_access: p.bool.default(false),
  data_checksums: p.bool.default(false),
  wal_segsize: textOrNothing,
};

export const clusterId = ({ version, name }: Args<typeof clusterName>) => `${version}/${name}`;

export async function listClusters(context: Context): Promise<Dict> {
  const listed = outputOf(await runTool(context, ['pg_lsclusters', '--no-header']), 'cmd.exit_status');
  return new Dict(
    wordsByLine(listed).map(([version, name, port, status, user, datadir, log]) => [
      `${version}/${name}`,
      dict({ port: Number(port), status, user, datadir, log }),
    ]),
  );
}

export async function createCluster(context: Context, args: Args<typeof clusterParams>): Promise<void> {
  const own = (['port', 'locale', 'encoding', 'datadir'] as const).flatMap((option) =>
    valued(`--${option}`, args[option]),
  );
  const forInitdb = [
    ...flag('--allow-group-access', args.allow_group_access),
    ...flag('--data-checksums', args.data_checksums),
    ...valued('--wal-segsize', args.wal_segsize),
  ];
  // The cluster takes its locale from the environment, so this one program keeps the host's.
  const { LC_ALL = '', LANGUAGE = '' } = context.environment;
  const argv = [
    'env',
    `LC_ALL=${LC_ALL}`,
    `LANGUAGE=${LANGUAGE}`,
    'pg_createcluster',
    ...own,
    args.version,
    args.name,
    '--',
    ...forInitdb,
  ];
  outputOf(await runTool(context, argv), 'cmd.exit_status');
}

export async function dropCluster(
  context: Context,
  { version, name }: Args<typeof clusterName>,
  stops: boolean,
): Promise<void> {
  outputOf(await runTool(context, ['pg_dropcluster', ...flag('--stop', stops), version, name]), 'cmd.exit_status');
}
