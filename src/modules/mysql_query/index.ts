// States that run the user's own SQL.
import { existsSync } from 'node:fs';
import {
  defineState,
  type Outcome,
  type Plan,
  type StateContext,
  type StateDeclaration,
  succeeded,
} from '../../contract/declare.ts';
import { textOrNothing } from '../../contract/lenient.ts';
import { type Args, p } from '../../contract/params.ts';
import { planDeed, worded } from '../../contract/predict.ts';
import { str } from '../../lang/repr.ts';
import { asList, type Dict } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { parseSource, requireSource } from '../cp/sources.ts';
import { requireAbsolute } from '../file/paths.ts';
import { connectionParams } from '../mysql/client.ts';
import { runUsersSql } from '../mysql/queries.ts';

const params = {
  name: p.text,
  database: p.text,
  output: textOrNothing,
  overwrite: p.bool.default(true),
  grain: p.unsupported,
  key: p.unsupported,
  check_db_exists: p.notNeeded,
  client_flags: p.notNeeded,
  ...connectionParams,
};

/** A line for each value, after the name of its column. */
function report(answer: Dict): string {
  const columns = asList(answer.get('columns'));
  const pairs = answer.has('results')
    ? asList(answer.get('results')).flatMap((row) => asList(row).map((value, index) => [columns[index] ?? '', value]))
    : [...answer];
  return pairs.map((pair) => `${pair.map(str).join(':')}\n`).join('');
}

function planQuery(context: StateContext, args: Args<typeof params>, readSql: () => Promise<string>): Outcome | Plan {
  const { output, overwrite } = args;
  if (output === 'grain') throw new BrineError('unsupported', "'output' can be a file, and not a grain");
  if (output && existsSync(requireAbsolute(output)) && !overwrite) return succeeded(`Not run, since ${output} exists`);
  return planDeed('run the SQL', worded('query', output ? `Executed. Output into ${output}` : 'Executed'), async () => {
    const answer = await runUsersSql(context, args, await readSql());
    if (output) writeAtomically(output, report(answer));
  });
}

export const states: StateDeclaration[] = [
  defineState({
    name: 'mysql_query.run',
    doc: 'Runs SQL; with output and overwrite: False, only while that file does not exist.',
    example: 'tidy:\n  mysql_query.run:\n    - database: shop\n    - query: DELETE FROM carts',
    unsafeToRepeat: true,
    params: { ...params, query: p.text },
    plan: (context, args) => planQuery(context, args, async () => args.query),
  }),
  defineState({
    name: 'mysql_query.run_file',
    doc: 'Runs the SQL in a file, as mysql_query.run does.',
    example: 'schema:\n  mysql_query.run_file:\n    - database: shop\n    - query_file: salt://shop/schema.sql',
    unsafeToRepeat: true,
    params: { ...params, query_file: p.text },
    plan: (context, args) =>
      planQuery(context, args, async () => {
        const file = await requireSource(context, parseSource(args.query_file, context.saltenv));
        return (await file.read()).toString();
      }),
  }),
];

export const notes = [
  'Output to a grain is not supported. Unlike Salt, a database that does not exist fails the state.',
];
