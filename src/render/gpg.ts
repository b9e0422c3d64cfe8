// Replaces the PGP messages in text or data with what they hold.
import { isUtf8 } from 'node:buffer';
import { join } from 'node:path';
import { setting } from '../config/settings.ts';
import type { Context } from '../contract/context.ts';
import { formatLocation, type Location } from '../lang/source.ts';
import { Dict, type Value } from '../lang/values.ts';
import { locationOf } from '../lang/yaml/locations.ts';
import { BrineError } from '../system/failure.ts';

const MESSAGE = /(-----BEGIN PGP MESSAGE-----[^]*?-----END PGP MESSAGE-----)/;
const TIMEOUT_MS = 60_000;

/** Dicts and lists are changed in place, so that they keep their source lines. */
export async function decryptGpg(context: Context, value: Value, location?: Location): Promise<Value> {
  if (value instanceof Dict) {
    for (const [key, item] of value)
      value.set(key, await decryptGpg(context, item, locationOf(value, key) ?? location));
  } else if (Array.isArray(value)) {
    for (const [index, item] of value.entries())
      value[index] = await decryptGpg(context, item, locationOf(value, index) ?? location);
  } else if (typeof value === 'string' && MESSAGE.test(value)) {
    const pieces: Buffer[] = [];
    for (const [index, piece] of value.split(MESSAGE).entries()) {
      pieces.push(index % 2 === 0 ? Buffer.from(piece) : await decryptMessage(context, piece, location));
    }
    let bytes = Buffer.concat(pieces);
    while (bytes.at(-1) === 0x0a) bytes = bytes.subarray(0, -1);
    return isUtf8(bytes) ? bytes.toString() : bytes;
  }
  return value;
}

async function decryptMessage(context: Context, message: string, location: Location | undefined): Promise<Buffer> {
  const { runProgram } = await import('../system/programs.ts');
  // Never from grains or pillar, where Salt also looks: on a master those come from the minion.
  const keys = setting(context.opts, 'gpg_keydir') ?? join(context.folders.config, 'gpgkeys');
  const { status, stdout, stderr } = await runProgram(
    ['gpg', '--homedir', keys, '--batch', '--no-tty', '--status-fd', '2', '--decrypt'],
    {
      env: context.environment,
      input: message.replaceAll('\\n', '\n'),
      timeoutMs: TIMEOUT_MS,
    },
  );
  // gpg also exits non-zero for a signature that it cannot check, although it has decrypted the message.
  if (status === 0 || stderr.includes('[GNUPG:] DECRYPTION_OKAY')) return stdout;
  const reason =
    stderr
      .toString()
      .match(/^gpg: .*/gm)
      ?.at(-1) ?? `gpg ended with status ${status}`;
  const problem = `${location ? `${formatLocation(location)}: ` : ''}cannot decrypt with the keys in ${keys} (${reason})`;
  if (setting(context.opts, 'gpg_decrypt_must_succeed')) throw new BrineError('render.failed', problem);
  context.log.warning(problem);
  return Buffer.from(message);
}

/** For `decrypt_pillar` and `pillar_enc`, which name the renderer to use. */
export function decryptWith(context: Context, renderer: string, value: Value): Promise<Value> {
  if (renderer.toLowerCase() !== 'gpg' || !setting(context.opts, 'decrypt_pillar_renderers').includes('gpg')) {
    throw new BrineError(
      'unsupported',
      `'${renderer}' cannot decrypt pillar: only gpg can, if decrypt_pillar_renderers allows it`,
    );
  }
  return decryptGpg(context, value);
}
