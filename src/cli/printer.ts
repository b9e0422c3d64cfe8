// Prints results as the output options ask.
import { openSync } from 'node:fs';
import { isatty } from 'node:tty';
import { type Command, InvalidArgumentError } from 'commander';
import { setting } from '../config/settings.ts';
import { didYouMean } from '../lang/suggest.ts';
import { type Dict, dict, type Value } from '../lang/values.ts';
import { formatOutput, isForPrograms, OUTPUTTER_NAMES } from '../output/outputters.ts';
import { type Paint, painter } from '../output/style.ts';
import { BrineError } from '../system/failure.ts';
import { escapeControls } from '../system/terminal.ts';
import { writeFully } from './streams.ts';

export interface OutputFlags {
  out?: string;
  outIndent?: number | 'pretty';
  outFile?: string;
  outFileAppend?: boolean;
  color: boolean;
  forceColor?: boolean;
  stateOutput?: string;
  stateVerbose?: boolean;
  outputDiff?: boolean;
}

export function addOutputOptions(command: Command): Command {
  return command
    .option('--out <outputter>', `print with one of: ${OUTPUTTER_NAMES.join(', ')}`)
    .option('--out-indent <spaces>', 'indent JSON and YAML by this much; negative for one line', readIndent)
    .option('--out-file <file>', 'write the output to this file')
    .option('--out-file-append', 'add to that file instead of replacing it')
    .option('--no-color', 'never use colour')
    .option('--force-color', 'use colour even when the output is not a terminal')
    .option('--state-output <mode>', 'full, terse, mixed, changes or filter, each also with _id')
    .option(
      '--state-verbose <boolean>',
      'False hides states that changed nothing',
      (text) => !/^(false|no|0)$/i.test(text),
    )
    .option('--output-diff', 'show only the states that changed something or failed');
}

function readIndent(text: string): number | 'pretty' {
  if (text === 'pretty') return text;
  if (!/^-?\d{1,2}$/.test(text)) throw new InvalidArgumentError('It must be a small whole number.');
  return Number(text);
}

/** The settings that the output options replace. */
export function outputOverrides(flags: OutputFlags): Dict {
  return dict({
    output: flags.out,
    output_indent: flags.outIndent,
    state_output: flags.stateOutput,
    state_verbose: flags.stateVerbose,
    state_output_diff: flags.outputDiff,
  });
}

/** Make it before the work starts: a wrong outputter or an unwritable file must not cost a job's result. */
export class Printer {
  readonly #descriptor: number;
  readonly #chosen: string | null;
  readonly paint: Paint;

  constructor(
    private readonly opts: Dict,
    flags: OutputFlags,
  ) {
    this.#chosen = setting(opts, 'output');
    if (this.#chosen !== null && !OUTPUTTER_NAMES.includes(this.#chosen)) {
      const hint = didYouMean(this.#chosen, OUTPUTTER_NAMES) || ` There are: ${OUTPUTTER_NAMES.join(', ')}.`;
      throw new BrineError('unsupported', `there is no outputter '${this.#chosen}'.${hint}`);
    }
    this.#descriptor = flags.outFile ? openSync(flags.outFile, flags.outFileAppend ? 'a' : 'w') : 1;
    const wantsColour = flags.color && setting(opts, 'color') && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
    this.paint = painter({
      colour: flags.forceColor === true || (wantsColour && isatty(this.#descriptor)),
      keepControls: !setting(opts, 'strip_colors'),
    });
  }

  async print(
    data: Value,
    { outputter, isFailure = false }: { outputter?: string | undefined; isFailure?: boolean } = {},
  ) {
    const name = this.#chosen ?? outputter ?? 'nested';
    const text = await formatOutput(name, data, { opts: this.opts, paint: this.paint, isFailure });
    writeFully(this.#descriptor, isForPrograms(name) && isatty(this.#descriptor) ? escapeControls(text) : text);
  }
}
