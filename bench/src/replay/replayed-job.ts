import type { JobShape, Outcome } from '@paceline/trace';
import { hasReached, noCounts, type Counts } from './counts.js';
import { shareOfCount } from './scaling.js';
import type { Act, Script } from './script.js';

/** One copy of a job of the trace: what was recorded of it so far, and what has become of it in the replay. */
export class ReplayedJob {
  readonly name: string;
  readonly recorded = noCounts();
  readonly actual = noCounts();
  shape: JobShape;
  /** Live tasks that will end by themselves. */
  timedTasks = 0;
  /** When a task of it was last launched or ended. */
  changedAtMs = 0;
  readonly #number: number;
  readonly #share: number;
  readonly #script: Script;
  #mostInstances = 0;
  #attempts: Map<number, number> | undefined;

  /** Names are made up, because a trace can use one many times and can hold any text. */
  constructor(number: number, copy: number, share: number, shape: JobShape, script: Script) {
    this.name = `job${number}.${copy}`;
    this.shape = shape;
    this.#number = number;
    this.#share = share;
    this.#script = script;
  }

  /** Takes the job's size in the trace, and returns that of this copy. */
  resize(recordedInstances: number): number {
    const instances = shareOfCount(recordedInstances, this.#share, this.#number);
    this.#mostInstances = Math.max(this.#mostInstances, instances);
    return instances;
  }

  /** Returns how many of the tasks belong to this copy. */
  noteRecorded(what: keyof Counts, instances: readonly number[]): number {
    const own = this.#share === 1 ? instances : instances.filter((instance) => instance < this.#mostInstances);
    this.recorded[what] += own.length;
    return own.length;
  }

  /** Undefined means that the task runs until it is killed. */
  noteLaunch(instance: number, nowMs: number): Act | undefined {
    const act = this.#actOf(instance);
    this.actual.launched++;
    this.changedAtMs = nowMs;
    if (!act || act.outcome === 'killed') return undefined;
    this.timedTasks++;
    return act;
  }

  /** An instance moves on in its script only when a task ends as recorded, so one that is lost is played again. */
  noteEnd(instance: number, outcome: Outcome, wasTimed: boolean, nowMs: number): void {
    this.actual[outcome]++;
    this.changedAtMs = nowMs;
    if (wasTimed) this.timedTasks--;
    const isFinal = outcome === 'finished' && this.shape.kind === 'batch';
    if (isFinal || this.#actOf(instance)?.outcome !== outcome) return;
    this.#attempts ??= new Map();
    this.#attempts.set(instance, (this.#attempts.get(instance) ?? 0) + 1);
  }

  hasReached(recorded: Counts = this.recorded): boolean {
    return hasReached(this.actual, recorded);
  }

  #actOf(instance: number): Act | undefined {
    return this.#script.act(instance, this.#attempts?.get(instance) ?? 0);
  }
}
