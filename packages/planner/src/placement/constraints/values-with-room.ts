import type { Job } from '../../jobs/job.js';
import { keepsFailingOn } from '../failures/avoidance.js';
import { couldHost, countFits } from '../fit.js';
import type { AgentOffers } from '../offer-index.js';
import type { PendingGroup } from '../pending-group.js';
import type { PendingWork } from '../pending-work.js';
import type { Queue } from '../queue.js';
import { STACK } from '../stack.js';
import type { Surroundings } from '../stages.js';
import type { Check } from './checks.js';

export const NO_ROOM_PATIENCE_MS = 30_000;
/** What is known outlasts the wait by this long, so that a rollout need not learn it again for each instance. */
const MEMORY_MS = 5 * 60_000;

interface Watch {
  /** The job's latest group to wait. It may have left the queue. */
  group: PendingGroup;
  sinceMs: number;
  waitedAtMs: number;
  /** It has waited long enough to go by the values that have room. */
  isOverdue: boolean;
  /** By field and value: when an offer there last had room for the job. */
  readonly roomAtMs: Map<string, Map<string, number>>;
}

interface Needs extends Surroundings {
  readonly queue: Queue;
  readonly work: PendingWork;
}

/** Instances that go round and round on a broken agent wait for a place too, though they are hardly ever pending. */
function isHeldUp(group: PendingGroup): boolean {
  const failedOn = [...(group.avoidance?.setbacks.keys() ?? [])];
  return group.state !== 'idle' || failedOn.some((agent) => keepsFailingOn(group, agent));
}

/** For each waiting job with GROUP_BY, which values have had room lately. Only those hold the others back. */
export class ValuesWithRoom {
  readonly #around: Needs;
  readonly #watches = new Map<Job, Watch>();

  constructor(around: Needs) {
    this.#around = around;
  }

  /** Call when the group has found no place, or may have found one where its job fails. */
  watch(group: PendingGroup): void {
    const { context, tasks } = this.#around;
    const { job, constraints } = group;
    // While a job has no task, every value is open to it.
    if (!constraints.dependOnCluster || tasks.of(job).presentCount === 0) return;
    const { nowMs } = context;
    const watch = this.#watches.get(job);
    if (watch) watch.group = group;
    else this.#watches.set(job, { group, sinceMs: nowMs, waitedAtMs: nowMs, isOverdue: false, roomAtMs: new Map() });
  }

  /** Call before a pass, with the offers that are new to it. */
  prepare(offered: readonly AgentOffers[]): void {
    for (const watch of this.#watches.values()) {
      for (const offers of offered) this.#noteOffers(watch, offers);
      if (watch.isOverdue) this.#narrow(watch, false);
    }
  }

  review(): void {
    const { context, controls, queue, work } = this.#around;
    const { nowMs } = context;
    for (const [job, watch] of this.#watches) {
      if (isHeldUp(watch.group)) watch.waitedAtMs = nowMs;
      else if (nowMs < watch.waitedAtMs + MEMORY_MS && job.record.goal === 'run') watch.sinceMs = nowMs;
      else {
        this.#watches.delete(job);
        for (const check of work.constraintsOf(job).allEvenChecks) check.setValuesWithRoom(undefined);
        continue;
      }
      // No offers come while nothing waits or may launch, or all work is at a limit, so that time tells nothing.
      if (queue.queuedCount > 0 && !queue.wantsOffers) watch.sinceMs = nowMs;
      if (nowMs < Math.max(watch.sinceMs, controls.launchingSinceMs) + NO_ROOM_PATIENCE_MS) continue;
      let hasChanged = !watch.isOverdue;
      watch.isOverdue = true;
      for (const values of watch.roomAtMs.values()) {
        for (const [value, atMs] of values) if (nowMs >= atMs + NO_ROOM_PATIENCE_MS) hasChanged = values.delete(value);
      }
      if (hasChanged) this.#narrow(watch, true);
    }
  }

  #noteOffers(watch: Watch, offers: AgentOffers): void {
    const around = this.#around;
    const { group } = watch;
    const { constraints, template } = group;
    const { agent } = offers;
    // Thousands of agents may share a few values, and offer at the same moment.
    const isNoted = ({ constraint: { field } }: Check): boolean =>
      watch.roomAtMs.get(field)?.get(agent.fieldValue(field) ?? '') === around.context.nowMs;
    if (constraints.evenChecks.every(isNoted)) return;
    if (offers.room.countFits(template.need) === 0 || !couldHost(group, agent, around)) return;
    if (keepsFailingOn(group, agent) || STACK.offerFilters.some((one) => one.count(group, offers, around) === 0))
      return;
    const first = around.queue.first(offers.sizes, (other) => countFits(other, offers, around) > 0);
    if (first && around.precedence.outranks(first, group)) return;
    for (const check of constraints.evenChecks) {
      const { field } = check.constraint;
      const value = agent.fieldValue(field);
      const isOtherwiseAdmitted = constraints.counting.every(
        (one) => one === check || constraints.allowance(one, agent) > 0,
      );
      if (value === undefined || !isOtherwiseAdmitted) continue;
      const values = this.#valuesOf(watch, field);
      const isNews = !values.has(value);
      values.set(value, around.context.nowMs);
      if (isNews && watch.isOverdue) this.#narrow(watch, true, false);
    }
  }

  /** A new version brings new checks, which are told even if nothing has changed. */
  #narrow(watch: Watch, hasChanged: boolean, mayAdmitMore = hasChanged): void {
    const { work } = this.#around;
    const { job } = watch.group;
    for (const check of work.constraintsOf(job).allEvenChecks) {
      if (hasChanged || !check.goesByRoom) check.setValuesWithRoom(this.#valuesOf(watch, check.constraint.field));
    }
    if (mayAdmitMore) work.refresh(job);
  }

  #valuesOf({ roomAtMs }: Watch, field: string): Map<string, number> {
    const values = roomAtMs.get(field) ?? new Map<string, number>();
    roomAtMs.set(field, values);
    return values;
  }
}
