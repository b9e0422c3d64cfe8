// Waits for a job, and prints each answer as it comes.
import type { Away, Control } from '../client/control-api.ts';
import { followJob, type MinionAnswer } from '../client/follow.ts';
import { Dict } from '../lang/values.ts';
import { MASTER_ID } from '../link/job.ts';
import { type Cause, rootCauses } from '../output/root-causes.ts';
import { showLive } from './live-display.ts';
import type { Printer } from './printer.ts';
import { warn } from './streams.ts';

export interface Waiting {
  readonly control: Control;
  readonly printer: Printer;
  readonly jid: string;
  /** Prints all results together at the end. */
  readonly isStatic?: boolean | undefined;
  readonly showsMissing: boolean;
  onAway(away: readonly Away[]): void;
  onCount?(answered: number): void;
}

export type Judged = MinionAnswer & { readonly causes: readonly Cause[] };

/** Returns all of the answers: without their results, unless those were still to be printed. */
export async function printAnswers({
  control,
  printer,
  jid,
  isStatic,
  showsMissing,
  onAway,
  onCount,
}: Waiting): Promise<Judged[]> {
  const answers = new Map<string, Judged>();
  const isShown = ({ didReturn }: MinionAnswer) => didReturn || showsMissing;
  const print = (those: MinionAnswer[]) =>
    printer.print(
      those[0]?.minion === MASTER_ID ? those[0].value : new Dict(those.map(({ minion, value }) => [minion, value])),
      {
        outputter: those.find(({ outputter }) => outputter)?.outputter,
        isFailure: those.some(({ status }) => status !== 'succeeded'),
      },
    );
  const onOutage = (message: string) => warn(`Still waiting, and minions keep their results: ${message}`);
  const stopShowing = showLive(control, jid, printer.paint);
  try {
    for await (const answer of followJob(control, jid, onAway, onOutage)) {
      const causes = answer.status === 'succeeded' ? [] : rootCauses(answer.value, answer.failure);
      answers.set(answer.minion, { ...answer, causes, value: isStatic ? answer.value : null });
      if (!isStatic && isShown(answer)) await print([answer]);
      onCount?.(answers.size);
    }
  } finally {
    stopShowing();
  }
  if (isStatic) await print([...answers.values()].filter(isShown));
  return [...answers.values()];
}
