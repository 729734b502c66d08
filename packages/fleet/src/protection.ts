/** An agent's TASK_FAILED for a task that never ran. Dropped, lost and unreachable tasks are not. */
export interface FailedStart {
  job: string;
  agentId: string;
  hostname: string;
  taskId: string;
  reason: string | undefined;
  message: string | undefined;
  atMs: number;
}

/** With fewer jobs or fewer agents, the fault is more likely theirs than the fleet's. */
const MIN_DISTINCT = 3;
const MAX_FAILURES_KEPT = 20;

/** Counts failed starts in a row, and says when they show that nothing can start. */
export class FailureProtection {
  /** Failed starts in a row that trip it. 0 turns it off. */
  threshold: number;
  #count = 0;
  #failures: FailedStart[] = [];
  /** The first failure of each of the first three jobs and agents. Trimming `#failures` never removes these. */
  readonly #witnesses = new Set<FailedStart>();
  readonly #jobs = new Set<string>();
  readonly #agentIds = new Set<string>();

  constructor(threshold: number) {
    this.threshold = threshold;
  }

  /** Up to 20 of the failures in a row, oldest first: the latest, and those that show the spread. */
  get failures(): readonly FailedStart[] {
    return [...this.#failures];
  }

  /** True for the failure that trips it, and for each further one until a good start or a reset. */
  recordFailedStart(failure: FailedStart): boolean {
    const kept = { ...failure };
    const isNewJob = addUntilEnough(this.#jobs, kept.job);
    const isNewAgent = addUntilEnough(this.#agentIds, kept.agentId);
    if (isNewJob || isNewAgent) this.#witnesses.add(kept);
    this.#count++;
    this.#failures.push(kept);
    if (this.#failures.length > MAX_FAILURES_KEPT) {
      const oldest = this.#failures.findIndex((candidate) => !this.#witnesses.has(candidate));
      this.#failures.splice(oldest, 1);
    }
    const isWidespread = this.#jobs.size >= MIN_DISTINCT && this.#agentIds.size >= MIN_DISTINCT;
    return this.threshold > 0 && this.#count >= this.threshold && isWidespread;
  }

  recordGoodStart(): void {
    // Called for every task that starts, nearly always with nothing to forget.
    if (this.#count > 0) this.reset();
  }

  reset(): void {
    this.#count = 0;
    this.#failures = [];
    this.#witnesses.clear();
    this.#jobs.clear();
    this.#agentIds.clear();
  }
}

function addUntilEnough(seen: Set<string>, name: string): boolean {
  if (seen.size >= MIN_DISTINCT || seen.has(name)) return false;
  seen.add(name);
  return true;
}
