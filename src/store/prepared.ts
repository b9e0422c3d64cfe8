// For the queries of every job. Building one costs more than running it, so these are built once for each database.
import type { Compilable, CompiledQuery, RawBuilder } from 'kysely';
import type { Db } from './schema.ts';

/** `build` gets stand-ins for the arguments, which it may only pass on as values. Every call names the same ones. */
export function prepared<Args extends object, Row>(
  build: (db: Db, args: Args) => Compilable<Row> | RawBuilder<Row>,
): (db: Db, args: Args) => Promise<Row[]> {
  const compiled = new WeakMap<object, CompiledQuery<Row>>();
  return async (db, args) => {
    const { adapter } = db.getExecutor();
    let query = compiled.get(adapter);
    if (!query) {
      const standIns = Object.fromEntries(Object.keys(args).map((name) => [name, Symbol(name)]));
      compiled.set(adapter, (query = build(db, standIns as Args).compile(db)));
    }
    const parameters = query.parameters.map((each) =>
      typeof each === 'symbol' ? args[each.description as keyof Args] : each,
    );
    return (await db.executeQuery<Row>({ ...query, parameters })).rows;
  };
}
