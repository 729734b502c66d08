// Plays the events of a trace at their times, and waits for the cluster to come to rest.
import type { TraceEvent } from '@paceline/trace';
import type { Scope } from '../harness/scope.js';
import { sayProgress } from '../progress.js';
import type { Cluster } from './cluster.js';
import { hasReached } from './counts.js';
import type { Gauge } from './gauge.js';
import type { ReplayPlan } from './plan.js';
import { PATIENCE_MS } from './requests.js';
import type { Stage } from './stage.js';
import type { Workload } from './workload.js';

const TICK_MS = 10;
/** Long enough for a launch that the trace does not have to show. */
const REST_MS = 500;

export interface Cast {
  readonly cluster: Cluster;
  readonly workload: Workload;
  readonly stage: Stage;
  readonly gauge: Gauge;
  readonly onTick: () => void;
}

export class Player {
  /** How far the replay ever was behind the trace. */
  lateMs = 0;
  readonly #scope: Scope;
  readonly #plan: ReplayPlan;
  readonly #cast: Cast;
  readonly #startMs = performance.now();
  #tickedAtMs = this.#startMs;
  #isPlaying = true;

  constructor(scope: Scope, plan: ReplayPlan, cast: Cast) {
    this.#scope = scope;
    this.#plan = plan;
    this.#cast = cast;
  }

  async play(event: TraceEvent): Promise<void> {
    const { cluster, workload, gauge } = this.#cast;
    const dueMs = this.#startMs + Math.max(0, event.ms - this.#plan.survey.firstMs) / this.#plan.speed;
    while (performance.now() < dueMs) await this.#tick(dueMs - performance.now());
    if (performance.now() - this.#tickedAtMs > TICK_MS) await this.#tick(0);
    this.lateMs = Math.max(this.lateMs, performance.now() - dueMs);
    gauge.noteActivity();
    if (event.type === 'agent-left') workload.noteAgentLeft();
    if (event.type === 'agent') await cluster.add(event);
    else if (event.type === 'agent-left') cluster.remove(event.agent);
    else if (event.type === 'rescinds') for (const agent of event.agents) cluster.rescind(agent);
    else if ('job' in event) await workload.apply(event);
  }

  async waitForRest(): Promise<void> {
    const { stage, workload } = this.#cast;
    let busyAtMs = performance.now();
    this.#isPlaying = false;
    for (;;) {
      await this.#tick(TICK_MS);
      if (!workload.requests.isIdle || stage.timedTasks > 0) busyAtMs = performance.now();
      // A task that only the replay lost may yet be replaced.
      const mayRelaunch = stage.hasLostReplaceable && stage.actual.lost > workload.recorded.lost;
      const isDone = hasReached(stage.actual, workload.recorded) && !mayRelaunch;
      if (performance.now() - Math.max(busyAtMs, stage.changedAtMs) > (isDone ? REST_MS : PATIENCE_MS)) return;
    }
  }

  async #tick(longestMs: number): Promise<void> {
    const { stage, workload, gauge, onTick } = this.#cast;
    await this.#scope.sleep(Math.min(TICK_MS, longestMs));
    this.#tickedAtMs = performance.now();
    if (this.#isPlaying || workload.requests.isSending || stage.timedTasks > 0) gauge.noteActivity();
    workload.requests.releaseHeld();
    onTick();
    const tasks = Math.round(this.#plan.survey.tasks * this.#plan.scale);
    sayProgress(`${stage.actual.launched} of ${tasks} tasks launched, ${stage.liveTasks} running`);
  }
}
