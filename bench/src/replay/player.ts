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

/** Plays `first`, then the rest. Returns how far the replay ever was behind the trace, in milliseconds. */
export async function playTrace(
  scope: Scope,
  { survey, speed, scale }: ReplayPlan,
  { cluster, workload, stage, gauge, onTick }: Cast,
  first: TraceEvent | undefined,
  rest: AsyncIterator<TraceEvent, undefined>,
): Promise<number> {
  const startMs = performance.now();
  let tickedAtMs = startMs;
  let lateMs = 0;
  let event = first;

  async function tick(longestMs: number): Promise<void> {
    await scope.sleep(Math.min(TICK_MS, longestMs));
    tickedAtMs = performance.now();
    if (event || workload.requests.isSending || stage.timedTasks > 0) gauge.noteActivity();
    workload.requests.releaseHeld();
    onTick();
    const tasks = Math.round(survey.tasks * scale);
    sayProgress(`${stage.actual.launched} of ${tasks} tasks launched, ${stage.liveTasks} running`);
  }

  for (; event; event = (await rest.next()).value) {
    const dueMs = startMs + Math.max(0, event.ms - survey.firstMs) / speed;
    while (performance.now() < dueMs) await tick(dueMs - performance.now());
    if (performance.now() - tickedAtMs > TICK_MS) await tick(0);
    lateMs = Math.max(lateMs, performance.now() - dueMs);
    gauge.noteActivity();
    if (event.type === 'agent-left') workload.noteAgentLeft();
    await ('job' in event ? workload.apply(event) : cluster.apply(event));
  }

  for (let busyAtMs = performance.now(); ;) {
    await tick(TICK_MS);
    if (!workload.requests.isIdle || stage.timedTasks > 0) busyAtMs = performance.now();
    // A task that only the replay lost may yet be replaced.
    const mayRelaunch = stage.hasLostReplaceable && stage.actual.lost > workload.recorded.lost;
    const isDone = hasReached(stage.actual, workload.recorded) && !mayRelaunch;
    if (performance.now() - Math.max(busyAtMs, stage.changedAtMs) > (isDone ? REST_MS : PATIENCE_MS)) return lateMs;
  }
}
