// What is looked at on a timer, because no event tells of it.
import { stopTasksPastDeadline } from '../workloads/drain-deadlines.js';
import type { Owners } from './owners.js';

const CHECK_INTERVAL_MS = 2000;
const FORGETTING_INTERVAL_MS = 10 * 60_000;

export function startHousekeeping({ context: { timers, nowMs }, reconciliation }: Owners): void {
  timers.set({ kind: 'checks' }, nowMs + CHECK_INTERVAL_MS);
  reconciliation.reviewDoubts();
  timers.set({ kind: 'forgetting', termStartedAtMs: nowMs }, nowMs + FORGETTING_INTERVAL_MS);
}

export function runChecks(owners: Owners): void {
  const { context, controls } = owners;
  owners.launches.verifySilent();
  owners.launchTimeouts.stopOverdue();
  stopTasksPastDeadline(owners);
  owners.rests.review();
  owners.daemons.check();
  owners.placement.askForReview();
  owners.preemptors.askForReview();
  owners.gangPreemptors.askForReview();
  owners.reconciliation.startIfDue();
  if (!controls.isHeld) forgetFinishedJobs(owners);
  context.timers.set({ kind: 'checks' }, context.nowMs + CHECK_INTERVAL_MS);
}

export function forgetOldThings(owners: Owners, termStartedAtMs: number): void {
  const { context, controls, cluster } = owners;
  if (controls.subscription && !controls.isHeld) {
    forgetLongLostTasks(owners, termStartedAtMs);
    cluster.hosts.forgetAbsent();
    owners.secrets.forgetRetired();
  }
  context.timers.set({ kind: 'forgetting', termStartedAtMs }, context.nowMs + FORGETTING_INTERVAL_MS);
}

/** Age removes no job: a monthly one must still be there to be started, with its idempotency keys. */
function forgetFinishedJobs({ context, jobs, tasks, dependencies, reviewer }: Owners): void {
  const limit = context.settings.historyMaxJobs;
  if (jobs.finished.size <= limit) return;
  // One without instances has not run: it waits to be scaled up.
  const finished = [...jobs.finished].filter(
    (job) =>
      job.spec.instances > 0 && !job.isSweeping && tasks.of(job).presentCount === 0 && !dependencies.isAwaited(job),
  );
  for (const job of finished.slice(0, Math.max(0, finished.length - limit))) reviewer.remove(job);
}

/** One that returns after all is a stray. Only this term's time counts, since the clock may have stepped before it. */
function forgetLongLostTasks({ context, tasks, doubts }: Owners, termStartedAtMs: number): void {
  for (const task of tasks.inDoubt) {
    const { assignment, status } = task;
    // A daemon's task is never given up for another, so only this ends the wait for an agent that never returns.
    if (assignment && !status.givenUp && !assignment.job.roster) continue;
    if (context.nowMs < Math.max(status.sinceMs, termStartedAtMs) + context.settings.historyMaxAgeMs) continue;
    doubts.forget(task);
    tasks.setStatus(task, { ...status, ended: true }, 'ended');
    tasks.remove(task);
  }
}
