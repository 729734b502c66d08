import type { Blocker, ParentView } from '@paceline/api';
import { cycleText, type JobSpec } from '@paceline/jobspec';
import type { Job } from '../../jobs/job.js';
import { Refusal } from '../../records/refusal.js';
import type { Sweeps } from '../sweeps.js';
import { fireOnNewResults, firesAfterParents, type FiringNeeds } from './firings.js';
import { DependencyGraph } from './graph.js';
import { release } from './holds.js';
import { isDeadEnd, standingOf, stateFor } from './standing.js';

type Needs = FiringNeeds & { readonly sweeps: Sweeps };

/** Releases each job once its parents have done what it waits for. */
export class Dependencies {
  readonly graph = new DependencyGraph((name) => this.#needs.jobs.byName.get(name)?.isTemplate === true);
  readonly #needs: Needs;
  readonly #awaiting = new Set<Job>();
  /** By waiting job: the job above it, however far, that has come to a dead end. */
  readonly #blockers = new Map<Job, Blocker>();
  /** By parent: how it stood when its dependents were last judged. A busy parent is reviewed in every turn. */
  readonly #lastSeen = new Map<string, string>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  get counts(): { readonly awaiting: number; readonly blocked: number } {
    return { awaiting: this.#awaiting.size, blocked: this.#blockers.size };
  }

  blockerOf(job: Job): Blocker | undefined {
    return this.#blockers.get(job);
  }

  parentsOf({ policy, record: { awaiting } }: Job): ParentView[] {
    return policy.after.map((one) => {
      const state = stateFor(one, standingOf(this.#needs, one.job), awaiting?.sinceMs ?? Infinity);
      return { ...one, state: state === 'unknown' && awaiting?.deleted?.includes(one.job) ? 'deleted' : state };
    });
  }

  /** Whether another job waits for it, or a template's next child will, so that its result must be kept. */
  isAwaited({ name }: Job): boolean {
    for (const { record, isTemplate } of this.graph.dependentsOf(name)) if (isTemplate || record.awaiting) return true;
    return false;
  }

  /** `who` names the spec, as the subject of a sentence. */
  checkNoCycle(spec: JobSpec, who: string): void {
    const cycle = this.graph.findCycle(spec);
    if (!cycle) return;
    const remedy = 'Take one of these out of the "after" that names it.';
    throw new Refusal('dependency-cycle', `${who} would wait for itself: ${cycleText(cycle)}. ${remedy}`);
  }

  /** Call for each job that may have changed, as a dependent or as a parent. */
  review(job: Job): void {
    if (this.graph.isEmpty && job.policy.after.length === 0 && !job.record.awaiting) return;
    this.#link(job, job.record.goal === 'delete' ? [] : job.policy.after.map((one) => one.job));
    const needsNews = job.record.awaiting !== undefined || firesAfterParents(job);
    if (needsNews) for (const name of this.graph.parentsOf(job.name)) this.#passOnNews(name);
    this.#judge(job);
    this.#passOnNews(job.name);
    // A child's result is passed on at once, since its template's next child would hide it.
    if (job.record.parent) this.#passOnNews(job.record.parent.name);
  }

  /** Call once the job has left the table. */
  noteRemoved(job: Job): void {
    this.#link(job, []);
    this.#awaiting.delete(job);
    this.#blockers.delete(job);
    for (const dependent of this.graph.dependentsOf(job.name)) {
      const { awaiting } = dependent.record;
      if (!awaiting || awaiting.deleted?.includes(job.name)) continue;
      const deleted = [...(awaiting.deleted ?? []), job.name];
      this.#needs.jobs.save(dependent, { awaiting: { ...awaiting, deleted } });
    }
    this.#passOnNews(job.name);
  }

  #link(job: Job, parents: readonly string[]): void {
    const before = this.graph.parentsOf(job.name);
    this.graph.setParents(job, parents);
    for (const name of before) if (this.graph.dependentsOf(name).size === 0) this.#lastSeen.delete(name);
  }

  /** It goes one level down. A dependent that changes is reviewed in its turn, so no chain deepens the stack. */
  #passOnNews(name: string): void {
    const dependents = this.graph.dependentsOf(name);
    if (dependents.size === 0) return;
    const { job, ...standing } = standingOf(this.#needs, name);
    const seen = JSON.stringify([standing, job?.record.executionFirstRun, job && this.#blockers.get(job)]);
    if (seen === this.#lastSeen.get(name)) return;
    this.#lastSeen.set(name, seen);
    for (const dependent of dependents) this.#judge(dependent);
  }

  #judge(job: Job): void {
    const { controls, jobs } = this.#needs;
    if (firesAfterParents(job)) fireOnNewResults(this.#needs, job);
    const { awaiting, goal } = job.record;
    const waits = awaiting !== undefined && goal === 'run' && !job.isFinished;
    const parents = waits ? this.parentsOf(job) : [];
    const isFree = waits && parents.every(({ state }) => state === 'met') && !controls.isHeld && !job.isSweeping;
    if (isFree) release(this.#needs, job);
    if (waits && !isFree) this.#awaiting.add(job);
    else this.#awaiting.delete(job);

    const [before, blocker] = [this.#blockers.get(job), this.#findBlocker(parents)];
    if (blocker?.job === before?.job && blocker?.state === before?.state) return;
    if (blocker) this.#blockers.set(job, blocker);
    else this.#blockers.delete(job);
    jobs.markDirty(job);
  }

  #findBlocker(parents: readonly ParentView[]): Blocker | undefined {
    const own = parents.find(({ state }) => isDeadEnd(state));
    if (own) return { job: own.job, state: own.state };
    for (const { job: name, state } of parents) {
      const parent = state === 'waiting' ? standingOf(this.#needs, name).job : undefined;
      const blocker = parent && this.#blockers.get(parent);
      if (blocker) return blocker;
    }
    return undefined;
  }
}
