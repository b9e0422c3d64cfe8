// `redis`: results under Salt's keys, and events in a list.
import { Redis } from 'ioredis';
import { setting } from '../config/settings.ts';
import { p } from '../contract/params.ts';
import { dumpJson } from '../lang/json.ts';
import { recordOf, type Returner, SINK_PATIENCE_MS, textOf } from './returner.ts';

export const send: Returner['send'] = async (item, options) => {
  options.get('cluster_mode', p.unsupported);
  const [path, username, password] = ['unix_socket_path', 'username', 'password'].map((key) =>
    options.get(key, p.text.optional()),
  );
  const client = new Redis({
    ...(path
      ? { path }
      : { host: options.get('host', p.text.default('salt')), port: options.get('port', p.int.default(6379)) }),
    ...(username && { username }),
    ...(password && { password }),
    db: options.get('db', p.int.default(0)),
    lazyConnect: true,
    retryStrategy: () => null,
    connectTimeout: SINK_PATIENCE_MS,
    commandTimeout: SINK_PATIENCE_MS,
  });
  // A failed connection rejects only with "Connection is closed".
  let cause: unknown;
  client.on('error', (error) => (cause ??= error));
  try {
    await client.connect();
    const [json, commands] = [dumpJson(recordOf(item)), client.multi()];
    if (item.kind === 'event') {
      commands.rpush('events', json).ltrim('events', -options.get('max_events', p.int.default(100_000)), -1);
    } else {
      const [id = '', jid = '', fun = ''] = ['id', 'jid', 'fun'].map((key) => textOf(item.data, key));
      const keep = Math.ceil(setting(options.sources[0], 'keep_jobs_seconds'));
      commands.hset(`ret:${jid}`, id, json).set(`${id}:${fun}`, jid).sadd('minions', id);
      if (keep > 0) commands.expire(`ret:${jid}`, keep);
    }
    for (const [error] of (await commands.exec()) ?? []) if (error) throw error;
  } catch (error) {
    throw cause ?? error;
  } finally {
    client.disconnect();
  }
};
