// Connections to PostgreSQL whose errors have failure codes, and that are given up in seconds when they fall silent.
import type { PostgresPool, PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { BrineError, errorCode, messageOf } from '../system/failure.ts';
import { StoreUnavailable } from './engine.ts';

/** Connection, resources, shutdown, a turn that was taken away, and a server that has become a standby. */
const UNAVAILABLE_STATES = /^(08|53[023]|57|25P03|25006)/;
/** A failed login, and a database that does not exist. */
const REFUSED_STATES = /^(28|3D)/;
/** After this long without an answer, the server is asked what has become of a query. */
const SUSPECT_MS = 3000;
/** An answer that the server finished more recently may still be on its way. */
const IN_TRANSIT_MS = 2000;
/** At a stricter level a writer would read the store as it was before its turn came. */
const FIRST_STATEMENT = `select pg_backend_pid() as pid, set_config('default_transaction_isolation', 'read committed', false)`;

export function guardedPool(settings: pg.ClientConfig, label: string): PostgresPool {
  // A connection that breaks while idle is dropped by the pool, and the next query says what is wrong.
  const pool = new pg.Pool({ ...settings, max: 5, idleTimeoutMillis: 60_000 }).on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  /** Each connection's process on the server. */
  const backends = new WeakMap<pg.PoolClient, { pid: number; madeAt: number }>();
  /** What silenced one connection has likely silenced the idle ones too, so none that is older is used again. */
  let silencedAt = -Infinity;

  const watched = (client: pg.PoolClient, statement: string, parameters: unknown[]) =>
    new Promise<pg.QueryResult>((resolve, reject) => {
      let isOver = false;
      const timer = setTimeout(async () => {
        const why = await whySilent(settings, backends.get(client)?.pid);
        if (isOver) return;
        if (why === undefined) return void timer.refresh();
        silencedAt = performance.now();
        reject(new Error(why));
      }, SUSPECT_MS);
      void client
        .query(statement, parameters)
        .then(resolve, reject)
        .finally(() => {
          isOver = true;
          clearTimeout(timer);
        });
    });

  const take = async (): Promise<pg.PoolClient> => {
    const client = await pool.connect();
    const backend = backends.get(client);
    if (backend && backend.madeAt > silencedAt) return client;
    if (backend) {
      client.release(true);
      return take();
    }
    try {
      const { rows } = await watched(client, FIRST_STATEMENT, []);
      backends.set(client, { pid: Number(rows[0].pid), madeAt: performance.now() });
      return client;
    } catch (error) {
      client.release(true);
      throw error;
    }
  };

  return {
    end: () => pool.end(),
    async connect() {
      const client = await take().catch((error) => Promise.reject(explain(error, label)));
      let isBroken = false;
      const query = async (statement: string, parameters: readonly unknown[]) => {
        try {
          if (isBroken) throw new Error('the connection was lost');
          return await watched(client, statement, parameters.map(toParameter));
        } catch (error) {
          const explained = explain(error, label, statement);
          isBroken ||= explained instanceof StoreUnavailable;
          // Closing the connection rolls back too, and the error that led here is the one to report.
          if (isBroken && statement === 'rollback') return { rows: [] };
          throw explained;
        }
      };
      return { query: query as unknown as PostgresPoolClient['query'], release: () => client.release(isBroken) };
    },
  };
}

/** TCP cannot tell a slow query from a dropped one, but the server can. Undefined if the query is worth waiting for. */
async function whySilent(settings: pg.ClientConfig, backend: number | undefined): Promise<string | undefined> {
  const witness = new pg.Client({ ...settings, query_timeout: SUSPECT_MS }).on('error', () => {});
  try {
    await witness.connect();
    const { rows } = await witness.query(
      `select from pg_stat_activity
       where pid = $1 and not coalesce(state like 'idle%' and state_change < clock_timestamp() - $2 * interval '1 ms', false)`,
      [backend ?? 0, IN_TRANSIT_MS],
    );
    return rows.length > 0 || backend === undefined ? undefined : 'a connection to it has fallen silent';
  } catch (error) {
    // A server that turns one more connection down is still there.
    return error instanceof pg.DatabaseError ? undefined : `it does not answer (${describe(error)})`;
  } finally {
    witness.end().catch(() => {});
  }
}

const describe = (error: unknown) => messageOf(error) || errorCode(error);

function explain(error: unknown, label: string, statement = ''): BrineError {
  const state = error instanceof pg.DatabaseError ? (error.code ?? '') : undefined;
  const why = describe(error);
  const details = { mayHaveCommitted: statement === 'commit', isRefusal: REFUSED_STATES.test(state ?? '') };
  if (state === undefined || UNAVAILABLE_STATES.test(state) || details.isRefusal) {
    return new StoreUnavailable(`the database ${label} is unavailable: ${why}`, details);
  }
  return new BrineError(state === '53100' ? 'disk.full' : 'store.failed', `the database ${label} failed: ${why}`);
}

/** Unlike SQLite, PostgreSQL refuses NUL in text, which minions can send, and a fraction of a millisecond. */
function toParameter(value: unknown): unknown {
  if (typeof value === 'number') return Math.round(value);
  return typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value;
}
