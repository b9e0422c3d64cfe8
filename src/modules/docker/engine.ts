// Docker's Engine API, and the `docker` program for what needs its logins or its builder.
import { request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import type { Context } from '../../contract/context.ts';
import { callFunction } from '../../contract/registry.ts';
import { dumpJson, loadJson } from '../../lang/json.ts';
import { str } from '../../lang/repr.ts';
import { plainSource } from '../../lang/source.ts';
import { Dict, type Value } from '../../lang/values.ts';
import { BrineError, errorCode, type FailureCode, messageOf } from '../../system/failure.ts';
import { timerMs } from '../../system/timers.ts';
import { outputOf, runTool } from '../../system/tools.ts';

const DEFAULT_ADDRESS = 'unix:///var/run/docker.sock';

/** An earlier state of the run may install or start it. */
export const NOT_THERE_YET: readonly FailureCode[] = ['docker.unreachable'];

/** None where a key is missing. */
export function at(value: Value | undefined, ...keys: string[]): Value {
  return keys.reduce<Value>((inner, key) => (inner instanceof Dict ? (inner.get(key) ?? null) : null), value ?? null);
}

export function dictAt(value: Value | undefined, ...keys: string[]): Dict {
  const found = at(value, ...keys);
  return found instanceof Dict ? found : new Dict();
}

type Kind = 'containers' | 'images' | 'networks';

/** A name is one part of the path, whatever it holds. */
export function pathOf(kind: Kind, name: Value, action = ''): string {
  if (/^\.*$/.test(str(name))) throw new BrineError('argument.invalid', `'${str(name)}' cannot be a name in Docker`);
  return `/${kind}/${encodeURIComponent(str(name))}${action && `/${action}`}`;
}

interface Sending {
  readonly body?: Dict;
  /** The statuses of failure that mean there is nothing to do. They give undefined. */
  readonly unless?: readonly number[];
  /** Seconds beyond the usual limit. */
  readonly longer?: number;
}

export class Engine {
  private constructor(
    private readonly context: Context,
    private readonly address: string,
    private readonly seconds: number,
  ) {}

  static async open(context: Context, seconds = 60): Promise<Engine> {
    const configured = await callFunction(context, 'config.get', ['docker.url']);
    const address = str(configured || context.environment.DOCKER_HOST || DEFAULT_ADDRESS);
    if (!address.startsWith('unix://'))
      throw new BrineError('unsupported', `Docker is reached only through a unix:// address, not '${address}'`);
    return new Engine(context, address.replace(/^unix:\/+/, 'unix:///'), seconds);
  }

  async send(
    method: string,
    path: string,
    { body, unless = [], longer = 0 }: Sending = {},
  ): Promise<Value | undefined> {
    const signal = AbortSignal.timeout(timerMs(Math.ceil((this.seconds + longer) * 1000)));
    const options = { socketPath: this.address.slice('unix://'.length), method, path, signal, agent: false };
    const [status, text] = await new Promise<[number, string]>((resolve, reject) => {
      request({ ...options, headers: { 'content-type': 'application/json' } }, (response) => {
        buffer(response).then((bytes) => resolve([response.statusCode ?? 0, bytes.toString()]), reject);
      })
        .on('error', reject)
        .end(body && dumpJson(body));
    }).catch((error: unknown) => {
      const reason = signal.aborted ? `no answer in ${this.seconds + longer} seconds` : messageOf(error);
      const code = errorCode(error) === 'EACCES' ? 'permission.denied' : 'docker.unreachable';
      throw new BrineError(code, `Docker at ${this.address} cannot be reached: ${reason}`);
    });
    if (unless.includes(status)) return undefined;
    const answer = /^[[{]/.test(text) ? loadJson(plainSource(text, "Docker's answer")) : null;
    if (status < 400) return answer;
    throw new BrineError('docker.refused', `Docker refused: ${str(at(answer, 'message') ?? text).trim()}`);
  }

  async inspect(kind: Kind, name: Value): Promise<Value | undefined> {
    return this.send('GET', pathOf(kind, name, kind === 'networks' ? '' : 'json'), { unless: [404] });
  }

  /** Docker also answers to the start of an id, which a name such as `db` can be. */
  async named(kind: 'containers' | 'networks', name: string): Promise<Value | undefined> {
    const found = await this.inspect(kind, name);
    const isMeant =
      str(at(found, 'Name')).replace(/^\//, '') === name ||
      (name.length >= 12 && str(at(found, 'Id')).startsWith(name));
    return isMeant ? found : undefined;
  }

  async program(...words: string[]): Promise<string> {
    return outputOf(await runTool(this.context, ['docker', '--host', this.address, ...words]), 'docker.refused');
  }

  async pull(image: string): Promise<Value> {
    await this.program('pull', '--quiet', '--', image);
    return (await this.inspect('images', image)) ?? null;
  }
}
