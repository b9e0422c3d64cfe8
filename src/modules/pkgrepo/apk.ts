// Repositories of apk: the lines of /etc/apk/repositories.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Context } from '../../contract/context.ts';
import { Dict, dict } from '../../lang/values.ts';
import { writeAtomically } from '../../system/atomic.ts';
import { BrineError } from '../../system/failure.ts';
import { hideLogins } from '../../system/logins.ts';
import {
  checkKeyArguments,
  type Edit,
  fetchKey,
  isDisabled,
  readIfThere,
  type Repositories,
  type RepositoryArgs,
} from './repository.ts';

const FILE = '/etc/apk/repositories';
const REPOSITORY = /^(@\S+ )?(https?:\/\/|\/)\S+$/;

const readLines = () => readIfThere(FILE).split('\n').filter(Boolean);
const saveLines = (lines: readonly string[]) => writeAtomically(FILE, lines.map((line) => `${line}\n`).join(''));
const addressIn = (line: string) => line.replace(/^[#\s]+|\/*\s*$/g, '');
const describe = (line: string) => dict({ file: FILE, line, enabled: !line.startsWith('#') });

export class ApkRepositories implements Repositories {
  constructor(private readonly context: Context) {}

  list(): Dict {
    const lines = readLines().filter((line) => REPOSITORY.test(addressIn(line)));
    return new Dict(lines.map((line) => [addressIn(line), describe(line)]));
  }

  get(name: string): Dict {
    const line = readLines().find((each) => addressIn(each) === addressIn(name));
    return line ? describe(line) : new Dict();
  }

  planPresent(name: string, args: RepositoryArgs): Edit | undefined {
    checkKeyArguments(args);
    if (!REPOSITORY.test(name))
      throw new BrineError('argument.invalid', `'${hideLogins(name)}' is not of the form '[@TAG] URL'`);
    if (args.key_text || args.keyid.length > 0)
      throw new BrineError('unsupported', "apk finds a key by the name of its file, so it must come from 'key_url'");
    const lines = readLines();
    const others = lines.filter((line) => addressIn(line) !== addressIn(name));
    const enabled = isDisabled(args) !== true;
    const isRight = lines.length === others.length + 1 && this.get(name).get('enabled') === enabled;
    const keyFile = args.key_url && join('/etc/apk/keys', basename(args.key_url.replace(/\?.*/, '')));
    if (isRight && (!keyFile || existsSync(keyFile))) return undefined;
    return {
      changes: isRight ? dict({ key: keyFile }) : dict({ repo: name }),
      write: async () => {
        if (keyFile) {
          const key = await fetchKey(this.context, args.key_url, args.saltenv);
          if (!key.includes('-----BEGIN PUBLIC KEY-----'))
            throw new BrineError('pkg.signature', "'key_url' is not a public key");
          writeAtomically(keyFile, key, { mode: 0o644 });
        }
        if (!isRight) saveLines([...others, enabled ? name : `#${name}`]);
      },
    };
  }

  planAbsent(name: string): Edit | undefined {
    if (this.get(name).size === 0) return undefined;
    const write = () => saveLines(readLines().filter((line) => addressIn(line) !== addressIn(name)));
    return { changes: dict({ repo: name }), write };
  }
}
