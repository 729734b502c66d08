// What the benchmark and its master's process say to each other.
import type { TaskSizes } from '../report/result.js';

/** In the syntax of the Mesos agent's flags. */
export interface AgentPlan {
  readonly resources: string;
  readonly attributes?: string;
}

export interface MasterPlan {
  readonly agents: readonly AgentPlan[];
  readonly seed: number;
  /** From RUNNING to FINISHED. The default is 0, and Infinity runs until killed. */
  readonly taskRunMs?: number;
  readonly rescindedShare?: number;
  /** Counts the tasks by size, and runs each alike whatever its command. That costs the master a little time. */
  readonly comparesWork?: boolean;
  /** Keeps the ids of the live tasks, which `endTasksFrom` needs. */
  readonly tracksTasks?: boolean;
  /** In place of Node's limit on the master's heap. */
  readonly maxHeapMiB?: number;
}

/** The master's own account. Counts are totals, and times are by its clock. */
export interface Books {
  readonly nowMs: number;
  /** For how long its event loop has had work. */
  readonly busyMs: number;
  readonly launched: number;
  readonly lastLaunchMs: number;
  /** Answers to a reconciliation count too. */
  readonly updatesSent: number;
  readonly acks: number;
  readonly lastAckMs: number;
  /** Running tasks, less one for each update that is not yet acknowledged. */
  readonly running: number;
  /** Tasks whose FINISHED has been acknowledged. */
  readonly finished: number;
  readonly doubles: number;
  readonly overcommits: number;
  readonly invalid: number;
  readonly rescinds: number;
  /** Only with `comparesWork`. */
  readonly taskSizes?: TaskSizes | undefined;
  /** From offer to ACCEPT, for each offer accepted since the books were last read. */
  readonly acceptLatenciesMs: readonly number[];
}

export interface MasterCommands {
  /** Returns the URL. No offer is made until `openOffers`. */
  start(plan: MasterPlan): Promise<string>;
  /** Returns the time. */
  openOffers(): number;
  isSubscribed(): boolean;
  countLaunches(): number;
  readBooks(): Books;
  addAgents(agents: readonly AgentPlan[]): Promise<void>;
  /** Returns the launches so far. */
  failOver(): number;
  /** Breaks the subscription's connection. */
  dropStream(): void;
  /** Begins to end the tasks of this instance and all higher ones, as fast as their ends are acknowledged. */
  endTasksFrom(firstInstance: number): void;
}

export interface MasterRequest {
  readonly id: number;
  readonly command: keyof MasterCommands;
  readonly args: readonly unknown[];
}

export interface MasterAnswer {
  readonly id: number;
  readonly value: unknown;
}
