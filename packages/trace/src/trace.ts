import type { TraceEvent } from './format.js';

/** What a reader has to say besides the events. It is complete once they have all been read. */
export class Findings {
  /** Whole sentences. */
  readonly notes: string[] = [];
  /** Rows that cannot be replayed, counted by cause. A row with several causes counts under each. */
  readonly leftOut = new Map<string, number>();
  rowsLeftOut = 0;

  leaveOut(causes: readonly string[]): void {
    this.rowsLeftOut++;
    for (const cause of causes) this.leftOut.set(cause, (this.leftOut.get(cause) ?? 0) + 1);
  }
}

export interface Trace {
  readonly files: readonly string[];
  /** Each call reads from the start. */
  events(findings: Findings): AsyncIterable<TraceEvent> | Iterable<TraceEvent>;
}
