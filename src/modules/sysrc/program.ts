// Reads and changes FreeBSD's rc.conf files through sysrc(8).
import type { Context } from '../../contract/context.ts';
import { BrineError } from '../../system/failure.ts';
import { outputOf, runTool, type ToolResult } from '../../system/tools.ts';

export interface Place {
  readonly file?: string | undefined;
  readonly jail?: string | undefined;
}

export interface Variable {
  /** Empty if no line starts with the assignment. */
  readonly file: string;
  readonly name: string;
  /** As the shell has expanded it. */
  readonly value: string;
}

/** `sysrc -v` prints `FILE: NAME: VALUE`, and a value may go on over further lines. */
export function parseVariables(output: string): Variable[] {
  return output
    .replace(/\n$/, '')
    .split(/\n(?=(?:\/\S*)?: \w+: )/)
    .flatMap((entry) => {
      const [, file = '', name, value = ''] = /^(\/\S*)?: (\w+): ?(.*)$/s.exec(entry) ?? [];
      return name ? [{ file, name, value }] : [];
    });
}

/** Inside a jail the script calls itself `sh`. */
const isUnknown = ({ stdout, stderr }: ToolResult) => /^\w+: unknown variable '/m.test(`${stdout}\n${stderr}`);

export class Sysrc {
  constructor(
    private readonly context: Context,
    private readonly place: Place,
  ) {}

  #run(...words: string[]): Promise<ToolResult> {
    const { file, jail } = this.place;
    return runTool(this.context, [
      'sysrc',
      '-v',
      ...(file ? ['-f', file] : []),
      ...(jail ? ['-j', jail] : []),
      ...words,
    ]);
  }

  async all(withDefaults: boolean): Promise<Variable[]> {
    return parseVariables(outputOf(await this.#run(withDefaults ? '-A' : '-a'), 'function.failed'));
  }

  async get(name: string): Promise<Variable | undefined> {
    const result = await this.#run(name);
    return isUnknown(result) ? undefined : parseVariables(outputOf(result, 'function.failed'))[0];
  }

  /** sysrc never changes the file of defaults. */
  isDefault({ file }: Variable): boolean {
    return file === (this.context.environment.RC_DEFAULTS || '/etc/defaults/rc.conf');
  }

  /** sysrc adds a new line unchecked, and one open quote in rc.conf stops the next boot. */
  async checkSyntax(name: string, value: string): Promise<void> {
    const { status } = await runTool(this.context, ['sh', '-n'], { input: `value="${value}"\n` });
    if (status !== 0)
      throw new BrineError('argument.invalid', `the value of ${name} is not valid between a shell's double quotes`);
  }

  /** A name that ends in `+` or `-` adds words to the value, or takes them out. */
  async set(name: string, value: string): Promise<Variable> {
    const result = await this.#run(`${name}=${value}`);
    outputOf(result, 'function.failed');
    // Some releases exit with 0 after failing to write, and `OLD -> NEW` cannot be split if either has an arrow.
    const variable = result.stdout.includes(' -> ') ? await this.get(name.replace(/[+-]$/, '')) : undefined;
    if (variable) return variable;
    throw new BrineError('function.failed', `sysrc did not set ${name}: ${result.stderr.trim()}`);
  }

  async remove(name: string): Promise<void> {
    const result = await this.#run('-x', name);
    if (isUnknown(result)) throw new BrineError('function.failed', `sysrc knows no variable ${name}`);
    outputOf(result, 'function.failed');
    const left = await this.get(name);
    if (left && !this.isDefault(left))
      throw new BrineError('function.failed', `${name} is still set; sysrc removes only lines that start with it`);
  }
}
