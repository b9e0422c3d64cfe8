// How a command or a program gets at a master: through its socket, its API, or the store while it is down.
import { hostname } from 'node:os';
import { type ConnectionOptions, connectToMaster, masterNotRunning } from '../client/connection.ts';
import { type Control, onBehalfOf, type OnToken, type Proof } from '../client/control-api.ts';
import { type Config, databaseUrl } from '../config/load.ts';
import { Dict } from '../lang/values.ts';
import { trustedAuthorities } from '../system/authorities.ts';
import { BrineError } from '../system/failure.ts';

const PATIENCE_MS = 30_000;

export interface Access {
  readonly urls: readonly string[];
  readonly ca?: string | undefined;
  readonly proof?: Proof | undefined;
  /** Asks for a session whose token outlives the command. */
  readonly onToken?: OnToken | undefined;
}

export interface ReachOptions extends Partial<ConnectionOptions> {
  /** An SQLite store alone is then of no use. A shared one leads to the other masters. */
  readonly needsMinions?: boolean;
  /** The process is someone else's, and must not be made the master's user. */
  readonly isGuest?: boolean;
  readonly access?: Access;
}

export async function throughStore(
  config: Config,
  helperScript: URL,
  { signal, isGuest }: ReachOptions = {},
): Promise<Control> {
  const [{ openServices }, { localControl }, { createLogger }, { becomeConfiguredUser }] = await Promise.all([
    import('../master/services.ts'),
    import('../master/control.ts'),
    import('./logging.ts'),
    import('./user.ts'),
  ]);
  if (!isGuest) becomeConfiguredUser(config);
  const services = await openServices(config, createLogger(config.opts, { toFile: false }), helperScript);
  signal?.addEventListener('abort', () => void services.close());
  return localControl(services, 'command');
}

export async function reachMaster(
  config: Config | undefined,
  helperScript: URL,
  options: ReachOptions = {},
): Promise<Control> {
  const { needsMinions, patienceMs = PATIENCE_MS, access: { urls, ca, proof, onToken } = { urls: [] } } = options;
  if (urls.length > 0 || !config) {
    if (!proof) throw new BrineError('login.failed', 'a master that is reached by its URL needs a token or a login');
    const { connectOverHttp } = await import('../client/over-http.ts');
    const trusted = ca ?? trustedAuthorities(config?.opts ?? new Dict());
    return connectOverHttp({ ...options, patienceMs, urls, proof, onToken, ca: trusted });
  }
  // The store knows no permissions, so it is no way in for a caller who has asked to be held to some.
  const openStore = proof ? undefined : () => throughStore(config, helperScript, options);
  const standIn = databaseUrl(config) ? openStore : undefined;
  const live = await connectToMaster(config, { ...options, patienceMs, standIn, login: proof && { proof, onToken } });
  if (!live && (!openStore || (needsMinions && !standIn))) throw masterNotRunning(config);
  return onBehalfOf(live ?? (await openStore!()), { origin: `the master's own user on ${hostname()}` });
}
