// Started by the minion for one job, which it reads from standard input once the journal has it.
import { readFileSync } from 'node:fs';
import { decodeDict, decodeMessage } from '../../link/codec.ts';
import { type WorkOrder, workOrderSchema } from '../../minion/daemon-api.ts';
import { work } from '../../minion/worker.ts';
import { createLogger } from '../logging.ts';

let order: WorkOrder;
try {
  order = workOrderSchema.parse(decodeMessage(readFileSync(0)));
} catch {
  // The daemon withdrew the job, or died before it had handed over all of it.
  process.exit(1);
}
const opts = decodeDict(order.opts);
await work(order, { role: 'minion', opts, folders: order.folders }, createLogger(opts, { toFile: true }));
process.exit();
