// A template's workload: which children should exist. The template itself has no instances.
import { calendarOf, type Calendar, type SchedulePolicy } from '@paceline/jobspec';
import { numberedChildName, timedChildName } from '../../jobs/child-names.js';
import type { Job } from '../../jobs/job.js';
import type { Version } from '../../jobs/version.js';
import { required } from '../../records/assert.js';
import type { Firing, FiringOutcome, PastFiring, ScheduleRecord } from '../../records/schedules.js';
import { setGoal } from '../lifecycle.js';
import { MAX_JOBS } from '../submission.js';
import type { VersionNeeds } from '../versions.js';
import { childrenUnderWay, createChild, isUnderWay } from './children.js';
import { admissionOf, type Admission } from './overlap.js';
import { hasSameTimes, recordAfterEdit, withPast } from './record.js';
import { missedIn, RESTORED, timingOf } from './timing.js';

const FIRINGS_PER_TURN = 250;
/** From this many jobs on, a firing takes the place of a finished child, so that `keep` never fills the scheduler. */
const CROWDED_JOBS = 0.9 * MAX_JOBS;
/** Two readings of clocks that agree still differ a little. */
const CLOCK_NOISE_MS = 500;
const SCHEDULER = 'paceline';

type Needs = VersionNeeds & {
  readonly dependencies: { isAwaited(job: Job): boolean };
  readonly reviewer: { remove(job: Job): void };
};

interface Times {
  readonly policy: SchedulePolicy;
  readonly calendar: Calendar;
  /** The last question to the calendar, and its answer. */
  next?: readonly [afterMs: number, atMs: number];
}

const recordOf = (job: Job): ScheduleRecord => required(job.record.schedule, 'the record of a schedule');
const policyOf = (job: Job): SchedulePolicy => required(job.policy.schedule, 'a schedule');

export class Schedules {
  /** Of this term. */
  readonly totals: Record<FiringOutcome, number> = { fired: 0, skipped: 0, missed: 0 };
  readonly #needs: Needs;
  readonly #termStartedAtMs: number;
  /** The templates that may have something to fire. */
  readonly #due = new Set<Job>();
  readonly #times = new WeakMap<Job, Times>();
  /** How far the wall clock has been set forward during the term, whose own time never jumps. */
  #stepMs = 0;

  constructor(needs: Needs, termStartedAtMs: number) {
    this.#needs = needs;
    this.#termStartedAtMs = termStartedAtMs;
  }

  /** By the wall clock, which is the one that schedules follow. */
  get nowMs(): number {
    return this.#needs.context.nowMs + this.#stepMs;
  }

  get isDue(): boolean {
    return this.#due.size > 0;
  }

  noteWallTime(wallMs: number): void {
    if (Math.abs(wallMs - this.nowMs) < CLOCK_NOISE_MS) return;
    const { context, jobs } = this.#needs;
    this.#stepMs = Math.floor(wallMs) - context.nowMs;
    for (const job of jobs.byId.values()) if (job.isTemplate) jobs.markDirty(job);
  }

  /** Oldest first. */
  childrenOf(template: Job): readonly Job[] {
    return this.#needs.jobs.childrenOf(template);
  }

  newestChildOf(template: Job): Job | undefined {
    return this.childrenOf(template).at(-1);
  }

  mayFire(template: Job): boolean {
    return template.isFiring && !this.#needs.controls.isHeld;
  }

  /** The first time that has yet to fire, be skipped or be missed. Infinity if there is none. */
  nextAtMs(template: Job): number {
    const times = this.#timesOf(template);
    const { lastAtMs } = recordOf(template);
    if (times.next?.[0] !== lastAtMs) times.next = [lastAtMs, times.calendar.after(lastAtMs)];
    return times.next[1];
  }

  /** What a firing would do now. */
  admission(template: Job): Admission {
    const underWay = childrenUnderWay(this.#needs, template);
    const admission = admissionOf(policyOf(template), underWay, recordOf(template).waiting);
    const isFull = this.#needs.jobs.byId.size >= MAX_JOBS && this.#prunable(template).length === 0;
    return isFull ? { outcome: 'skipped', reason: `the scheduler held its limit of ${MAX_JOBS} jobs` } : admission;
  }

  /** Fires a numbered child in this step, or has it wait or skips it as `overlap` says. The template must be able to fire. */
  request(template: Job, actor = SCHEDULER): Admission & { readonly child: string } {
    const lastNumber = recordOf(template).lastNumber + 1;
    const child = numberedChildName(template.name, lastNumber);
    const admission = this.#admit(template, { atMs: this.nowMs, child, actor });
    if (admission.outcome !== 'skipped') this.save(template, { lastNumber });
    return { ...admission, child };
  }

  save(template: Job, changes: Partial<ScheduleRecord>): void {
    this.#needs.jobs.save(template, { schedule: { ...recordOf(template), ...changes } });
  }

  noteNewVersion(job: Job, { policy: { schedule: before } }: Version): void {
    const { context, jobs, backoffs } = this.#needs;
    const after = job.policy.schedule;
    if (!before && !after) return;
    if (!before) {
      backoffs.forgetAll(job);
      jobs.startExecution(job);
      jobs.save(job, { lastFailure: undefined, restarts: undefined, executionFirstRun: context.runs.next() });
    } else if (!hasSameTimes(before, after)) this.#missOverdue(job, before, 'the schedule was changed');
    jobs.save(job, { schedule: recordAfterEdit(job.record.schedule, before, after, this.nowMs) });
  }

  /** For a job that has a schedule, or has had one. It leaves firing to `advance`. */
  review(job: Job): void {
    const { controls, jobs } = this.#needs;
    if (job.record.goal === 'delete') for (const child of jobs.childrenOf(job)) setGoal(this.#needs, child, 'delete');
    if (job.isFiring === !!recordOf(job).isSuspended) this.#suspendOrResume(job);
    if (!job.isTemplate || controls.isHeld) return;
    this.#prune(job);
    if (!job.isFiring) return;
    const nextAtMs = this.nextAtMs(job);
    if (nextAtMs <= this.nowMs || recordOf(job).waiting) this.#due.add(job);
    if (nextAtMs > this.nowMs) this.#reviewAt(job, nextAtMs);
  }

  /** Fires what is due, within a budget. */
  advance(): void {
    let left = Math.min(FIRINGS_PER_TURN, this.#needs.context.settings.instancesPerTurn);
    for (const template of this.#due) {
      if (left-- === 0) return;
      this.#due.delete(template);
      if (!this.mayFire(template)) continue;
      this.#releaseWaiting(template);
      if (this.nextAtMs(template) <= this.nowMs) this.#takeTime(template);
    }
  }

  #takeTime(template: Job): void {
    const { controls } = this.#needs;
    const { calendar, policy } = this.#timesOf(template);
    const { nowMs } = this;
    const clocks = { nowMs, termStartedAtMs: this.#termStartedAtMs, confirmedAtMs: controls.record.confirmedAtMs ?? 0 };
    const before = recordOf(template);
    const { missed, dueAtMs, lastAtMs, catchesUpToMs } = timingOf(calendar, policy, before, clocks);
    for (const firing of missed) this.#note(template, firing);
    if (lastAtMs !== before.lastAtMs || catchesUpToMs !== before.catchesUpToMs)
      this.save(template, { lastAtMs, catchesUpToMs });
    if (dueAtMs === undefined) return;
    if (dueAtMs <= (catchesUpToMs ?? 0) && childrenUnderWay(this.#needs, template).length > 0) {
      // The end of a child brings the template back here, and so does the deadline.
      this.#reviewAt(template, Math.max(dueAtMs + policy.deadlineMs + 1, nowMs + 1000));
      return;
    }
    this.#admit(template, { atMs: dueAtMs, child: timedChildName(template.name, dueAtMs), actor: SCHEDULER });
    this.save(template, { lastAtMs: dueAtMs });
    if (this.nextAtMs(template) > nowMs) this.save(template, { catchesUpToMs: undefined });
  }

  #admit(template: Job, firing: Firing): Admission {
    this.#releaseWaiting(template);
    const admission = this.admission(template);
    if (admission.outcome === 'skipped') this.#note(template, { ...admission, atMs: firing.atMs, count: 1 });
    else if (admission.outcome === 'fired') this.#fire(template, firing);
    else {
      this.#dropWaiting(template, 'skipped', 'a later firing replaced it');
      this.save(template, { waiting: firing });
    }
    return admission;
  }

  #releaseWaiting(template: Job): void {
    const { waiting } = recordOf(template);
    if (!waiting) return;
    // It may have fired since the backup was taken.
    if (waiting.atMs < Math.min(this.#needs.controls.record.confirmedAtMs ?? 0, this.nowMs)) {
      this.#dropWaiting(template, 'missed', RESTORED);
      return;
    }
    if (policyOf(template).overlap === 'replace') {
      for (const child of childrenUnderWay(this.#needs, template))
        if (child.record.goal === 'run') setGoal(this.#needs, child, 'stop');
    }
    if (this.admission(template).outcome !== 'fired') return;
    this.save(template, { waiting: undefined });
    this.#fire(template, waiting);
  }

  #dropWaiting(template: Job, outcome: FiringOutcome, reason: string): void {
    const { waiting } = recordOf(template);
    if (!waiting) return;
    this.save(template, { waiting: undefined });
    this.#note(template, { atMs: waiting.atMs, outcome, count: 1, reason });
  }

  #fire(template: Job, firing: Firing): void {
    const { jobs, reviewer } = this.#needs;
    const [oldest] = jobs.byId.size >= CROWDED_JOBS ? this.#prunable(template) : [];
    if (oldest) reviewer.remove(oldest);
    createChild(this.#needs, template, firing);
    this.#note(template, { atMs: firing.atMs, outcome: 'fired', count: 1, child: firing.child });
  }

  #suspendOrResume(job: Job): void {
    const { nowMs } = this;
    if (!job.isFiring) {
      this.#dropWaiting(job, 'skipped', 'the schedule was suspended');
      if (job.policy.schedule) this.#missOverdue(job, job.policy.schedule, 'the schedule was suspended');
    }
    const lastAtMs = Math.max(recordOf(job).lastAtMs, nowMs);
    this.save(job, { isSuspended: !job.isFiring || undefined, lastAtMs, catchesUpToMs: undefined });
  }

  #missOverdue(job: Job, policy: SchedulePolicy, reason: string): void {
    const { setAtMs, lastAtMs, isSuspended } = recordOf(job);
    if (isSuspended) return;
    const overdue = missedIn(calendarOf(policy, setAtMs), lastAtMs, this.nowMs, reason);
    for (const firing of overdue) this.#note(job, firing);
  }

  /** The newest child stays even under `keep: 0`, since other jobs and `trigger --wait` go by how it ended. */
  #prune(template: Job): void {
    const { keep } = policyOf(template);
    if (this.childrenOf(template).length <= keep) return;
    const prunable = this.#prunable(template);
    const surplus = prunable.slice(0, Math.max(0, prunable.length - keep));
    for (const child of surplus) if (child !== this.newestChildOf(template)) this.#needs.reviewer.remove(child);
  }

  /** Oldest first. */
  #prunable(template: Job): Job[] {
    const isNeeded = (child: Job): boolean =>
      isUnderWay(this.#needs, child) || this.#needs.dependencies.isAwaited(child);
    return this.childrenOf(template).filter((child) => !child.isSweeping && !isNeeded(child));
  }

  #reviewAt(template: Job, wallMs: number): void {
    this.#needs.jobs.markDirtyAt(template, wallMs - this.#stepMs);
  }

  #note(template: Job, firing: PastFiring): void {
    this.totals[firing.outcome] += firing.count;
    this.save(template, withPast(recordOf(template), firing));
  }

  #timesOf(template: Job): Times {
    const policy = policyOf(template);
    let times = this.#times.get(template);
    if (times?.policy !== policy) {
      times = { policy, calendar: calendarOf(policy, recordOf(template).setAtMs) };
      this.#times.set(template, times);
    }
    return times;
  }
}
