import type { JobShape } from '@paceline/trace';
import { noCounts } from './counts.js';
import { shareOfCount } from './scaling.js';
import type { Act, Script } from './script.js';

/** One copy of a job of the trace: what was recorded of it so far, and what has become of it in the replay. */
export class ReplayedJob {
  readonly name: string;
  readonly recorded = noCounts();
  readonly actual = noCounts();
  /** As the trace has it by now. */
  shape: JobShape;
  /** That of the task which the scheduler was last given. */
  sentShape: JobShape;
  /** Live tasks that will end by themselves. */
  timedTasks = 0;
  /** When a task of it was last launched or ended. */
  changedAtMs = 0;
  /** Launches of a batch instance that was running or had finished. */
  doubles = 0;
  /** The replay could not give it what the trace did: an agent left too early for it, or an update was adapted. */
  isApproximate = false;
  readonly #number: number;
  readonly #share: number;
  readonly #script: Script;
  /** By instance: it has a live task or, in a batch job, has finished. */
  #isTaken = new Uint8Array(0);
  #attempts: Map<number, number> | undefined;

  /** Names are made up, because a trace can use one many times and can hold any text. */
  constructor(number: number, copy: number, share: number, shape: JobShape, script: Script) {
    this.name = `job${number}.${copy}`;
    this.shape = this.sentShape = shape;
    this.#number = number;
    this.#share = share;
    this.#script = script;
  }

  /** Which tasks go down with an agent depends on placement and pace, so the counts of a job with losses prove nothing. */
  get mustMatchTrace(): boolean {
    return this.actual.lost + this.recorded.lost === 0 && !this.isApproximate;
  }

  noteAgentLeft(): void {
    this.isApproximate ||= this.actual.launched < this.recorded.launched;
  }

  /** Takes the job's size in the trace, and returns that of this copy. */
  resize(recordedInstances: number): number {
    const instances = shareOfCount(recordedInstances, this.#share, this.#number);
    if (instances > this.#isTaken.length) {
      const before = this.#isTaken;
      this.#isTaken = new Uint8Array(instances);
      this.#isTaken.set(before);
    }
    return instances;
  }

  /** Of some instances in the trace, how many this copy has. */
  countOwn(instances: readonly number[]): number {
    if (this.#share === 1) return instances.length;
    return instances.filter((instance) => instance < this.#isTaken.length).length;
  }

  /** Undefined means that the task runs until it is killed. */
  noteLaunch(instance: number, nowMs: number): Act | undefined {
    const act = this.#actOf(instance);
    this.actual.launched++;
    this.changedAtMs = nowMs;
    if (this.#isTaken[instance] && this.shape.kind === 'batch') this.doubles++;
    this.#isTaken[instance] = 1;
    if (!act || act.outcome === 'killed') return undefined;
    this.timedTasks++;
    return act;
  }

  /** An instance moves on in its script only when a task ends as recorded. Otherwise its next task plays that again. */
  noteEnd(instance: number, outcome: Act['outcome'], wasTimed: boolean, nowMs: number): void {
    this.actual[outcome]++;
    this.changedAtMs = nowMs;
    if (wasTimed) this.timedTasks--;
    if (outcome === 'finished' && this.shape.kind === 'batch') return;
    this.#isTaken[instance] = 0;
    if (this.#actOf(instance)?.outcome !== outcome) return;
    this.#attempts ??= new Map();
    this.#attempts.set(instance, (this.#attempts.get(instance) ?? 0) + 1);
  }

  #actOf(instance: number): Act | undefined {
    return this.#script.act(instance, this.#attempts?.get(instance) ?? 0);
  }
}
