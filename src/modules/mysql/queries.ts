// Runs the user's own SQL.
import type { Context } from '../../contract/context.ts';
import { type Dict, dict } from '../../lang/values.ts';
import { type Connection, runScript } from './client.ts';

export async function runUsersSql(
  context: Context,
  args: Connection & { database: string },
  sql: string,
): Promise<Dict> {
  const startedAt = performance.now();
  const lines = await runScript(context, { ...args, connection_db: args.database }, `${sql}\n;\nSELECT ROW_COUNT();`);
  const seconds = (performance.now() - startedAt) / 1000;
  const time = dict({ human: `${(seconds * 1000).toFixed(1)}ms`, raw: seconds.toFixed(5) });
  const affected = Number(lines.at(-1)?.[0]);
  // ROW_COUNT() is -1 after a statement that gives rows.
  if (affected >= 0) return dict({ 'query time': time, 'rows affected': affected });
  const [columns = [], ...results] = lines.slice(0, -2);
  return dict({ 'query time': time, 'rows returned': results.length, columns, results });
}
