// What a commit has changed. It only says "look now": correctness comes from the rows.
import * as z from 'zod/mini';

const wireSchema = z.object({
  jobs: z.array(z.string()),
  deliveries: z.array(z.string()),
  cancellations: z.array(z.string()),
  standings: z.array(z.string()),
  hasEvents: z.boolean(),
  hasDepartures: z.boolean(),
  isVague: z.boolean(),
});

export class News {
  /** Jobs whose callers have something to read. */
  jobs = new Set<string>();
  /** Minions that have something to be sent. */
  deliveries = new Set<string>();
  /** Minions that have a job to stop. */
  cancellations = new Set<string>();
  /** Minions whose connections may have lost their right to be there. */
  standings = new Set<string>();
  hasEvents = false;
  hasDepartures = false;
  /** Some of the details are missing, so anything may have changed. */
  isVague = false;

  static vague(): News {
    return Object.assign(new News(), { isVague: true });
  }

  static parse(text: string): News {
    try {
      const fields = Object.entries(wireSchema.parse(JSON.parse(text)));
      const revived = fields.map(([name, value]) => [name, Array.isArray(value) ? new Set(value) : value]);
      return Object.assign(new News(), Object.fromEntries(revived));
    } catch {
      return News.vague();
    }
  }

  get isEmpty(): boolean {
    const named = this.jobs.size + this.deliveries.size + this.cancellations.size + this.standings.size;
    return named === 0 && !this.hasEvents && !this.hasDepartures && !this.isVague;
  }

  serialize(maxBytes: number): string {
    const text = JSON.stringify(this, (_, value: unknown) => (value instanceof Set ? [...value] : value));
    return Buffer.byteLength(text) <= maxBytes ? text : News.vague().serialize(Infinity);
  }
}
