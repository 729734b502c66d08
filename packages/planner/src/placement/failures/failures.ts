import type { Agent } from '../../cluster/agent.js';
import type { Rests, Suspect } from '../../cluster/rests.js';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import { failedStartOf } from '../../tasks/failed-start.js';
import type { Assignment, Task } from '../../tasks/task.js';
import type { PendingGroup } from '../pending-group.js';
import type { PendingWork } from '../pending-work.js';
import type { Queue } from '../queue.js';
import type { Surroundings } from '../stages.js';
import { alternativesFor, hasUntriedRoom } from './alternatives.js';
import { avoidedUntilMs, STRIKES_TO_BAR, type Avoidance, type Setback } from './avoidance.js';

/** How long after its back-off a single failure counts, and how long an agent that keeps failing the job does. */
const SHORT_MEMORY_MS = 2 * 60_000;
export const LONG_MEMORY_MS = 10 * 60_000;
/** Beyond this many, the jobs that failed first are forgotten early. */
const MAX_SETBACKS = 100_000;
/** With more, finding the next that runs out costs more than looking again after a fixed time. */
const MAX_TIMED_SETBACKS = 64;
const LOOK_AGAIN_MS = 1000;

class JobFailures {
  readonly setbacks = new Map<Agent, Setback>();
  /** The tasks that have started somewhere since the job first failed. */
  readonly started = new WeakSet<Template>();
  /** Failed launches that may be the fault of the task, which has not started anywhere since. */
  readonly unproven = new Map<Template, Map<Agent, Suspect>>();
  hasSucceededSince = false;
}

/** Whether an update or a startup could still fail by one more of the job's failures. */
function isCountingFailures({ record: { rollout, startup }, policy, isUpdating }: Job): boolean {
  const judged = isUpdating ? rollout : startup?.state === 'waiting' ? startup : undefined;
  return judged !== undefined && judged.failures < policy.update.maxFailures;
}

interface Needs extends Surroundings {
  readonly rests: Rests;
  readonly queue: Queue;
  readonly work: PendingWork;
}

/** Where each job has failed lately, and whether that was the agent's fault. A job that has not failed costs nothing. */
export class Failures {
  readonly #around: Needs;
  readonly #byJob = new Map<Job, JobFailures>();
  readonly #dirty = new Set<Job>();
  #setbackCount = 0;

  constructor(around: Needs) {
    this.#around = around;
  }

  avoidedBy(job: Job): Agent[] {
    if (job.roster) return [];
    return [...(this.#byJob.get(job)?.setbacks.keys() ?? [])];
  }

  /** Returns whether the failure is put down to the agent, so that it costs no retry and fails no update or startup. */
  noteFailure(task: Task, { job, template }: Assignment): boolean {
    const { context, rests, work } = this.#around;
    const { agent } = task;
    const failedStart = failedStartOf(task, context.nowMs);
    const setback = this.#setbackOf(job, agent);
    const failures = this.#failuresOf(job);
    const isRepeat = setback.strikes > 0;
    if (setback.strikes >= STRIKES_TO_BAR && task.launchedAtMs > setback.atMs) setback.relapses++;
    setback.strikes += failedStart ? STRIKES_TO_BAR : 1;
    setback.wasLaunch = failedStart !== undefined;
    setback.atMs = context.nowMs;
    failures.hasSucceededSince = false;
    if (failedStart) {
      const suspects = failures.unproven.get(template) ?? new Map<Agent, Suspect>();
      failures.unproven.set(template, suspects.set(agent, rests.noteFailedLaunch(agent, failedStart)));
    }

    if (job.kind === 'batch') return failedStart !== undefined && task.launchedAtMs === setback.probedAtMs;
    if (!isCountingFailures(job)) return false;
    if (failedStart && (agent.rest || failures.started.has(template))) return true;
    if (job.roster) return false;
    // It says nothing new of the version, and the next task can try an agent that will.
    const isOnlyHere = failedStart !== undefined && failures.unproven.get(template)?.size === 1;
    const ask = { job, template, constraints: work.constraintsOf(job).of(template), without: task };
    return (isRepeat || isOnlyHere) && hasUntriedRoom(ask, failures.setbacks, this.#around);
  }

  /** For a failure from before this term. */
  recall(job: Job, agent: Agent, atMs: number): void {
    const setback = this.#setbackOf(job, agent);
    if (setback.strikes === 0) Object.assign(setback, { atMs, strikes: 1 });
  }

  noteStart({ agent, assignment }: Task): void {
    this.#around.rests.noteStart(agent);
    const failures = this.#byJob.size > 0 && assignment && this.#byJob.get(assignment.job);
    if (!failures) return;
    const { job, template } = assignment;
    const setback = failures.setbacks.get(agent);
    if (setback?.wasLaunch) this.#clear(job, setback);
    failures.started.add(template);
    const suspects = failures.unproven.get(template);
    if (!suspects) return;
    failures.unproven.delete(template);
    // If it has failed here too, the cause has passed, and was not one agent's.
    if (suspects.has(agent)) return;
    for (const suspect of suspects.values()) this.#around.rests.accuse(suspect, job.name, 'started-elsewhere');
  }

  noteSuccess({ agent, assignment }: Task): void {
    const failures = this.#byJob.size > 0 && assignment && this.#byJob.get(assignment.job);
    if (!failures) return;
    failures.hasSucceededSince = true;
    const setback = failures.setbacks.get(agent);
    if (setback) this.#clear(assignment.job, setback);
  }

  /** The version starts without strikes, and still prefers the agents where the job has not failed. */
  noteNewVersion(job: Job): void {
    const failures = this.#byJob.get(job);
    failures?.unproven.clear();
    for (const setback of failures?.setbacks.values() ?? []) this.#clear(job, setback);
    this.markDirty(job);
  }

  markDirty(job: Job): void {
    if (this.#byJob.has(job)) this.#dirty.add(job);
  }

  /** Tells waiting work what to avoid. Call before each pass. */
  prepare(): void {
    if (this.#byJob.size === 0) return;
    const { queue, work } = this.#around;
    for (const { job, avoidance } of queue.fresh) if (!avoidance) this.markDirty(job);
    for (const job of this.#dirty) {
      const failures = this.#failuresOf(job);
      if (job.isFinished || job.record.goal === 'delete') this.#forget(job, failures);
      else for (const group of work.groupsOf(job)) this.#advise(group, failures);
    }
    this.#dirty.clear();
  }

  review(): void {
    const { context, tasks, work } = this.#around;
    for (const [job, failures] of this.#byJob) {
      const { setbacks } = failures;
      const { size } = setbacks;
      // A last retry may have to wait for one of the job's own tasks, however long those take.
      const longMs = job.kind === 'batch' && tasks.of(job).presentCount > 0 ? Infinity : LONG_MEMORY_MS;
      for (const [agent, { atMs, strikes }] of setbacks) {
        const memoryMs = job.policy.backoff.initialMs + (strikes >= STRIKES_TO_BAR ? longMs : SHORT_MEMORY_MS);
        if (agent.mode === 'gone' || context.nowMs >= atMs + memoryMs) setbacks.delete(agent);
      }
      this.#setbackCount -= size - setbacks.size;
      if (setbacks.size < size) work.refresh(job);
      if (setbacks.size === 0) this.#forget(job, failures);
      else this.#dirty.add(job);
    }
  }

  #advise(group: PendingGroup, failures: JobFailures): void {
    // A daemon's instance has no other agent to prefer.
    if (group.job.roster) return;
    const { context, queue } = this.#around;
    const before = group.avoidance;
    const after = (group.avoidance = this.#avoidanceOf(group, failures));
    const isLooser =
      before && (after.leastBadness > before.leastBadness || (before.mayWaitForRoom && !after.mayWaitForRoom));
    if (isLooser && group.state === 'queued') queue.refresh(group);
    const hasMany = failures.setbacks.size > MAX_TIMED_SETBACKS;
    let nextAtMs = hasMany ? context.nowMs + LOOK_AGAIN_MS : Infinity;
    for (const agent of hasMany ? [] : failures.setbacks.keys()) {
      const atMs = avoidedUntilMs(group, agent);
      if (atMs > context.nowMs) nextAtMs = Math.min(nextAtMs, atMs);
    }
    context.timers.setNoLaterThan({ kind: 'avoidance', jobId: group.job.id }, nextAtMs);
  }

  #avoidanceOf(group: PendingGroup, { setbacks, unproven, hasSucceededSince }: JobFailures): Avoidance {
    const { starting, running } = this.#around.tasks.of(group.job).counts;
    const isWorking = running > 0 || hasSucceededSince;
    const seemsSound = isWorking || starting > 0 || unproven.get(group.template)?.size === 1;
    const { leastBadness, hasOther } = alternativesFor(group, setbacks, this.#around);
    return { setbacks, leastBadness, mayWaitForRoom: seemsSound && hasOther, isWorking };
  }

  #clear(job: Job, setback: Setback): void {
    // The agent's offers were passed over while the probe was out.
    if (setback.probedAtMs !== undefined) this.#around.work.refresh(job);
    setback.strikes = setback.relapses = 0;
    setback.probedAtMs = undefined;
  }

  #failuresOf(job: Job): JobFailures {
    const failures = this.#byJob.get(job) ?? new JobFailures();
    this.#byJob.set(job, failures);
    return failures;
  }

  #setbackOf(job: Job, agent: Agent): Setback {
    for (const [oldest, failures] of this.#byJob) {
      if (this.#setbackCount < MAX_SETBACKS) break;
      this.#forget(oldest, failures);
    }
    const { setbacks } = this.#failuresOf(job);
    const setback = setbacks.get(agent) ?? {
      atMs: 0,
      strikes: 0,
      relapses: 0,
      wasLaunch: false,
      probedAtMs: undefined,
    };
    if (!setbacks.has(agent)) this.#setbackCount++;
    setbacks.set(agent, setback);
    this.#dirty.add(job);
    return setback;
  }

  #forget(job: Job, { setbacks, unproven }: JobFailures): void {
    const { context, rests, work } = this.#around;
    if (job.isFinished && setbacks.size === 1) {
      for (const suspects of unproven.values())
        for (const suspect of suspects.values()) rests.accuse(suspect, job.name, 'tried-nowhere-else');
    }
    this.#setbackCount -= setbacks.size;
    setbacks.clear();
    this.#byJob.delete(job);
    this.#dirty.delete(job);
    for (const group of work.groupsOf(job)) group.avoidance = undefined;
    context.timers.cancel({ kind: 'avoidance', jobId: job.id });
  }
}
