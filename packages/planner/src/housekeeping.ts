// What is looked at on a timer, because no event tells of it.
import { reviewInstance } from './jobs/instances.js';
import { removeJob } from './jobs/review.js';
import { reviewEarmark } from './placement/earmark.js';
import { reviewTasksInDoubt } from './recovery/gone-agents.js';
import type { State } from './state.js';
import { reconcileAll } from './subscription.js';
import { dropTask, setStatus } from './tasks/bookkeeping.js';
import { SILENT_LAUNCH_MS, verifyLaunch } from './tasks/launches.js';

const CHECK_INTERVAL_MS = 2000;
const SWEEP_INTERVAL_MS = 10 * 60_000;

export function startHousekeeping(state: State): void {
  every(state, CHECK_INTERVAL_MS, () => {
    verifySilentLaunches(state);
    reviewEarmark(state);
    const isRoundDue = state.nowMs >= state.reconciledAtMs + state.settings.reconcileIntervalMs;
    if (state.subscription && isRoundDue) reconcileAll(state);
    if (!state.isHeld) forgetFinishedJobs(state);
  });
  const watchDoubts = (): void => state.timers.add(state.nowMs + reviewTasksInDoubt(state), watchDoubts);
  watchDoubts();
  const startedAtMs = state.nowMs;
  const absentSinceMs = new Map<string, number>();
  every(state, SWEEP_INTERVAL_MS, () => {
    if (!state.subscription || state.isHeld) return;
    forgetLongLostTasks(state, startedAtMs);
    forgetAbsentHosts(state, absentSinceMs);
  });
}

function every(state: State, intervalMs: number, run: () => void): void {
  state.timers.add(state.nowMs + intervalMs, () => {
    run();
    every(state, intervalMs, run);
  });
}

function verifySilentLaunches(state: State): void {
  for (const launch of state.launches.values()) {
    if (state.nowMs >= launch.answeredAtMs + SILENT_LAUNCH_MS) verifyLaunch(state, launch);
  }
}

/** Age removes no job: a monthly one must still be there to be started, with its idempotency keys. */
function forgetFinishedJobs(state: State): void {
  const { finishedJobs, settings } = state;
  if (finishedJobs.size <= settings.historyMaxFinishedJobs) return;
  // One without instances has not run: it waits to be scaled up.
  const jobs = [...finishedJobs].filter(({ spec, presentTaskCount }) => spec.instances > 0 && presentTaskCount === 0);
  for (const job of jobs.slice(0, Math.max(0, jobs.length - settings.historyMaxFinishedJobs))) removeJob(state, job);
}

/** One that returns after all is a stray. Only this term's time counts, since the clock may have stepped before it. */
function forgetLongLostTasks(state: State, termStartedAtMs: number): void {
  for (const task of state.tasksInDoubt) {
    const { seat, status } = task;
    if (seat && !status.givenUp) continue;
    if (state.nowMs < Math.max(status.sinceMs, termStartedAtMs) + state.settings.historyMaxAgeMs) continue;
    setStatus(state, task, { ...status, ended: true }, 'ended');
    dropTask(state, task);
    if (seat) reviewInstance(state, seat.instance);
  }
}

/** A draining host is kept, since its mode must outlive its agents. */
function forgetAbsentHosts({ cluster, outbox, settings, nowMs }: State, absentSinceMs: Map<string, number>): void {
  const present = new Set([...cluster.nodes.values()].map(({ agent }) => agent.hostname));
  for (const { hostname, mode } of cluster.hosts.values()) {
    const sinceMs = absentSinceMs.get(hostname) ?? nowMs;
    absentSinceMs.delete(hostname);
    if (present.has(hostname) || mode === 'draining') continue;
    if (nowMs < sinceMs + settings.historyMaxAgeMs) {
      absentSinceMs.set(hostname, sinceMs);
    } else {
      cluster.hosts.delete(hostname);
      outbox.writes.push({ type: 'remove-host', hostname });
    }
  }
}
