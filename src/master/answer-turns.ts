// Bounds the memory that large answers take when a whole fleet finishes at once: each waits on its minion for a turn.

const MAX_BYTES_UNDER_WAY = 8 << 20;
/** A minion on a slow link, or one that never sends, holds up the others for no longer than this. */
const TURN_MS = 3000;

interface Turn {
  readonly bytes: number;
  begin(): void;
  timer?: NodeJS.Timeout;
}

export class AnswerTurns {
  /** A minion sends one large answer at a time, so each connection has one turn at most. */
  readonly #waiting = new Map<object, Turn>();
  readonly #underWay = new Map<object, Turn>();
  #bytes = 0;

  await(connection: object, bytes: number): Promise<void> {
    this.end(connection);
    return new Promise((begin) => {
      this.#waiting.set(connection, { bytes, begin });
      this.#admit();
    });
  }

  /** For a connection whose answer is committed, or that has closed. */
  end(connection: object): void {
    this.#waiting.get(connection)?.begin();
    this.#waiting.delete(connection);
    const turn = this.#underWay.get(connection);
    if (!turn) return;
    clearTimeout(turn.timer);
    this.#underWay.delete(connection);
    this.#bytes -= turn.bytes;
    this.#admit();
  }

  #admit(): void {
    for (const [connection, turn] of this.#waiting) {
      if (this.#bytes > 0 && this.#bytes + turn.bytes > MAX_BYTES_UNDER_WAY) return;
      this.#waiting.delete(connection);
      this.#underWay.set(connection, turn);
      this.#bytes += turn.bytes;
      turn.timer = setTimeout(() => this.end(connection), TURN_MS).unref();
      turn.begin();
    }
  }
}
