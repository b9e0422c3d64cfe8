// salt-api's routes.
import type { FastifyReply, FastifyRequest } from 'fastify';
import { API_CLIENTS } from '../../config/access-settings.ts';
import { credentialsSchema } from '../../client/control-api.ts';
import { checkFields, InvalidField } from '../../client/job-request.ts';
import { setting } from '../../config/settings.ts';
import { str } from '../../lang/repr.ts';
import { asList, Dict, dict, float, isNumber, type Value } from '../../lang/values.ts';
import { decodeSpec } from '../../link/job.ts';
import type { Caller } from '../../master/access/doorman.ts';
import { jobRecord, jobSummary } from '../../master/runners/job-records.ts';
import { jobSpec } from '../../store/jobs.ts';
import { jobsPage } from '../../store/listings.ts';
import { BrineError, failureCodeOf } from '../../system/failure.ts';
import { JID_PATTERN } from '../../system/jid.ts';
import { readBody, sendValue, wantedFormat } from '../bodies.ts';
import { HttpProblem } from '../problems.ts';
import type { Site } from '../site.ts';
import { commandOf } from './clients.ts';
import { fireHook } from './hook.ts';
import { keyArchive } from './key-archive.ts';

type Request = FastifyRequest<{ Params: { id?: string; '*'?: string } }>;

const MAX_COMMANDS = 1000;

function lowStatesIn(body: Value): Dict[] {
  const lows = asList(body);
  if (lows.length === 0 || lows.length > MAX_COMMANDS || !lows.every((low) => low instanceof Dict))
    throw new InvalidField('body', `expected an object, or a list of 1 to ${MAX_COMMANDS} of them`);
  return lows;
}

function credentialsIn(low: Dict) {
  const fields = ['eauth', 'username', 'password'].map((name) => {
    const value = low.get(name) ?? null;
    if (value === null) throw new BrineError('login.failed', `'${name}' is required to log in`);
    return [name, isNumber(value) ? str(value) : value];
  });
  return checkFields(credentialsSchema, Object.fromEntries(fields));
}

export function addSaltRoutes({ app, entrance, streams, visitOf }: Site): void {
  const {
    config: { opts },
    store,
  } = entrance.services;
  const lowStates = (request: FastifyRequest) =>
    entrance.metered(request, (isStrangers) => lowStatesIn(readBody(request, isStrangers)));
  const route = (
    method: 'GET' | 'POST',
    url: string,
    answer: (request: Request, reply: FastifyReply) => Promise<Value>,
    isOpen = false,
  ) =>
    app.route<{ Params: Request['params'] }>({
      method,
      url,
      config: { isSalt: true, ...(isOpen && { entry: 'open' }) },
      async handler(request, reply) {
        // A reply that could not be sent must not cost a job's result.
        const format = wantedFormat(request);
        return sendValue(reply, await answer(request, reply), format);
      },
    });

  const carryOut = async (request: FastifyRequest, lows: Dict[], callerOf: (low: Dict) => Caller, implied?: Dict) => {
    const commands = lows.map((low) => commandOf(new Dict([...low, ...(implied ?? [])]), opts, implied !== undefined));
    const results: Value[][] = [];
    try {
      for (const [index, command] of commands.entries())
        results.push(await command(callerOf(lows[index]!), () => request.raw.socket.destroyed));
    } catch (error) {
      if (!(error instanceof BrineError) || results.length === 0) throw error;
      const place = `in command ${results.length + 1}; those before it have run`;
      throw new BrineError(failureCodeOf(error), `${error.message} (${place})`);
    }
    return results.flatMap((each) => each);
  };
  const inSession = (request: FastifyRequest, lows: Dict[], implied?: Dict) =>
    carryOut(request, lows, () => visitOf(request), implied);
  /** Each command brings its own password or token. */
  const withOwnLogins = async (request: FastifyRequest, lows: Dict[], implied?: Dict) => {
    const callers = new Map<Dict, Caller>();
    for (const low of lows) {
      const given = low.get('token') || '';
      if (typeof given !== 'string') throw new InvalidField('token', 'expected text');
      const byPassword = low.has('username') && !given;
      const token = () => given || entrance.tokenOf(request.raw);
      callers.set(
        low,
        await (byPassword
          ? entrance.byPassword(request.raw, credentialsIn(low))
          : entrance.byToken(request.raw, token())),
      );
    }
    return carryOut(request, lows, (low) => callers.get(low)!, implied);
  };
  const logIn = async (request: FastifyRequest, low: Dict) => {
    const {
      token,
      validity,
      permissions: { user },
    } = await entrance.logIn(request.raw, credentialsIn(low));
    const [start, expire] = [validity.created_at, validity.expires_at ?? 0].map((ms) => float(ms / 1000));
    return { token, validity, fields: { token, start, expire, eauth: user.backend }, user };
  };

  route('GET', '/', async () =>
    dict({
      return: 'Welcome',
      clients: API_CLIENTS.filter((each) => setting(opts, 'netapi_enable_clients').includes(each)),
    }),
  );
  route('POST', '/', async (request) => dict({ return: await inSession(request, await lowStates(request)) }));
  route(
    'POST',
    '/run',
    async (request) => dict({ return: await withOwnLogins(request, await lowStates(request)) }),
    true,
  );

  route('GET', '/login', async () => dict({ status: null, return: 'Please log in' }), true);
  route(
    'POST',
    '/login',
    async (request, reply) => {
      if (!entrance.settings.cors_origin.includes('*')) entrance.requireOwnSite(request.raw);
      const { token, validity, fields, user } = await logIn(request, (await lowStates(request))[0]!);
      reply
        .header('x-auth-token', token)
        .header('set-cookie', entrance.cookieFor(request.raw, token, validity.expires_at));
      return dict({ return: [dict({ ...fields, user: user.name, perms: [...user.items] })] });
    },
    true,
  );
  route(
    'POST',
    '/token',
    async (request) => {
      const tokens: Value[] = [];
      for (const low of await lowStates(request)) {
        const { fields, user } = await logIn(request, low);
        tokens.push(dict({ ...fields, name: user.name }));
      }
      return tokens;
    },
    true,
  );
  route('POST', '/logout', async (request, reply) => {
    await entrance.doorman.logOut(visitOf(request).token);
    reply.header('set-cookie', entrance.cookieFor(request.raw, ''));
    return dict({ return: 'Your token has been cleared' });
  });

  route('GET', '/minions/:id?', async (request) => {
    const low = dict({ tgt: request.params.id || '*', fun: 'grains.items' });
    return dict({ return: await inSession(request, [low], dict({ client: 'local' })) });
  });
  route('POST', '/minions', async (request, reply) => {
    const jobs = await inSession(request, await lowStates(request), dict({ client: 'local_async' }));
    const links = jobs.flatMap((job) =>
      job instanceof Dict && job.has('jid') ? [dict({ href: `/jobs/${str(job.get('jid') ?? '')}` })] : [],
    );
    reply.code(202);
    return dict({ return: jobs, _links: dict({ jobs: links }) });
  });

  route('GET', '/jobs', async (request) => {
    const { permissions } = visitOf(request);
    const found: [string, Dict][] = [];
    const wanted = { limit: 200, login: permissions.readsAllJobs ? undefined : permissions.login };
    for (
      let page;
      (page = await jobsPage(store.db, { ...wanted, after: found.at(-1)?.[0] })).length > 0;
      await new Promise(setImmediate)
    )
      for (const { jid, spec } of page) found.push([jid, jobSummary(jid, decodeSpec(spec))]);
    return dict({ return: [new Dict(found.reverse())] });
  });
  route('GET', '/jobs/:id', async (request) => {
    const { id: jid = '' } = request.params;
    if (!JID_PATTERN.test(jid)) throw new InvalidField('jid', 'expected 20 digits');
    await visitOf(request).permissions.requireReadableJob(jid);
    const spec = await jobSpec(store.db, jid);
    const record = spec
      ? await jobRecord(store.db, jid, decodeSpec(spec))
      : dict({ Error: `There is no job ${jid}`, Result: new Dict() });
    const returns = Array.from(record.get('Result') as Dict, ([minion, entry]): [Value, Value] => [
      minion,
      (entry as Dict).get('return') ?? null,
    ]);
    return dict({ info: [new Dict([['jid', jid], ...record])], return: [new Dict(returns)] });
  });

  const returnOf = ([result]: Value[]) => ((result as Dict).get('data') as Dict).get('return') ?? null;
  route('GET', '/keys/:id?', async (request) => {
    const { id } = request.params;
    const low = dict(id ? { fun: 'key.finger', match: id } : { fun: 'key.list_all' });
    return dict({ return: returnOf(await inSession(request, [low], dict({ client: 'wheel' }))) });
  });
  app.post('/keys', { config: { isSalt: true, entry: 'open' } }, async (request, reply) => {
    const [low = new Dict()] = await lowStates(request);
    const id = low.get('mid') ?? low.get('id_') ?? null;
    low.delete('mid');
    const force = /^(true|1)$/i.test(str(low.get('force') ?? ''));
    const pair = returnOf(
      await withOwnLogins(request, [low], dict({ client: 'wheel', fun: 'key.gen_accept', id_: id, force })),
    );
    if (!(pair instanceof Dict && pair.has('priv')))
      throw new HttpProblem(409, "'mid' has an accepted key; 'force' replaces it");
    reply
      .type('application/x-tar')
      .header('content-disposition', `attachment; filename="saltkeys-${str(id).replace(/[^\w.-]/g, '_')}.tar"`);
    return keyArchive({ 'minion.pub': str(pair.get('pub') ?? ''), 'minion.pem': str(pair.get('priv') ?? '') });
  });

  app.get('/events', { config: { isSalt: true, entry: 'token in URL' } }, (request, reply) =>
    streams.sendAsText(request.raw, { token: visitOf(request).token }, 'salt', () => reply.hijack().raw),
  );
  route('GET', '/ws', () => Promise.reject(new HttpProblem(426, 'this route is a WebSocket')));

  const isOpen = entrance.settings.webhook_disable_auth;
  const hook = async (request: Request) => {
    await fireHook(entrance, request, request.params['*'] ?? '', isOpen ? undefined : visitOf(request).permissions);
    return dict({ success: true });
  };
  const hookUrl = `/${entrance.settings.webhook_url.replace(/^\/+|\/+$/g, '')}`;
  for (const url of [hookUrl, `${hookUrl}/*`]) route('POST', url, hook, isOpen);
}
