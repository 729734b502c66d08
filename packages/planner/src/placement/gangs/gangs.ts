import type { Agent } from '../../cluster/agent.js';
import type { Offers } from '../../cluster/offers.js';
import type { Job } from '../../jobs/job.js';
import type { JobTable } from '../../jobs/job-table.js';
import { Earmark } from '../earmarks/earmark.js';
import type { Failures } from '../failures/failures.js';
import type { Pass } from '../pass.js';
import type { PendingWork } from '../pending-work.js';
import type { Work } from '../pools/precedence.js';
import { isNoGang, STACK } from '../stack.js';
import {
  fitsEmptyCluster,
  hasSealOn,
  isWorthEarmarking,
  seatInComingRoom,
  seatInOffers,
  type PlaceNeeds,
} from './places.js';
import type { Seat } from './seating.js';
import { findShortLimit, isAhead, isWithinCaps, WaitingGang } from './waiting-gang.js';

/** Looks at agents or offers in one turn. */
const MAX_VISITS = 20_000;
const LOOK_AGAIN_MS = 5000;
/** Longer than Mesos takes to offer free room after a REVIVE, and a search for victims to come round again. */
const PINNED_MS = 6000;
const NOBODY: readonly Work[] = [];

interface Needs extends PlaceNeeds {
  readonly offers: Offers;
  readonly jobs: JobTable;
  readonly work: PendingWork;
  readonly failures: Failures;
}

/** The stage that places gangs. They wait here and not in the queue, so other work pays nothing for them. */
export class Gangs {
  readonly #around: Needs;
  readonly #byJob = new Map<Job, WaitingGang>();
  #inOrder: WaitingGang[] | undefined;
  #gatherer: Job | undefined;
  /** Until then the earmarks are where a preemption needs them. */
  #pinnedUntilMs = 0;
  #isGatheringDue = false;
  /** False until the next review once following offers has gained nothing, as under a constraint. */
  #mayFollowOffers = true;

  constructor(around: Needs) {
    this.#around = around;
  }

  /** The one gang that has earmarks. With two, each could keep half of the room that the other needs. */
  get gatherer(): Job | undefined {
    return this.#gatherer;
  }

  get size(): number {
    return this.#byJob.size;
  }

  get inOrder(): readonly WaitingGang[] {
    const before = (a: WaitingGang, b: WaitingGang): number => Number(isAhead(a.oldest, b.oldest, this.#around));
    return (this.#inOrder ??= [...this.#byJob.values()].sort(
      (a, b) => before(b, a) - before(a, b) || a.oldest.ticket - b.oldest.ticket,
    ));
  }

  /** The members of each limited pool's first gang, unless services leave it too little of the limit. */
  get headroomHolders(): readonly Work[] {
    if (this.#byJob.size === 0) return NOBODY;
    const firsts = new Map<Job['pool'], WaitingGang>();
    for (const gang of this.inOrder) {
      const { pool } = gang.job;
      if (!pool.isLimited || gang.isParked || gang.looksAgainAtMs > 0 || firsts.has(pool)) continue;
      if (!findShortLimit(gang, (one) => one.limitMilli - one.usedByServicesMilli)) firsts.set(pool, gang);
    }
    return [...firsts.values()].flatMap(({ members }) => members);
  }

  of(job: Job): WaitingGang | undefined {
    return this.#byJob.get(job);
  }

  /** Call whenever a gang's job is reviewed. It waits only once all its members do, and no task of it is left. */
  note(job: Job): void {
    const around = this.#around;
    const groups = around.work.groupsOf(job).filter(({ pending }) => pending.size > 0);
    const isWhole =
      !job.isSweeping &&
      groups.length > 0 &&
      around.tasks.of(job).presentCount === 0 &&
      groups.reduce((sum, { pending }) => sum + pending.size, 0) === job.spec.instances &&
      groups.every((group) => STACK.admit.every((admits) => admits === isNoGang || admits(group, around)));
    const known = this.#byJob.get(job);
    if (!isWhole) this.#remove(job);
    else if (known?.version !== job.target || groups.some((group) => !known.groups.includes(group))) {
      this.#byJob.set(job, new WaitingGang(job, groups));
      this.#noteChange();
    }
  }

  /** Call before any other work is placed. */
  place(pass: Pass, isReview: boolean): void {
    if (this.#byJob.size === 0) return;
    const around = this.#around;
    const hasNewOffers = around.index.fresh.size > 0;
    for (const [job, gang] of this.#byJob) {
      if (job.isSweeping || job.target !== gang.version) this.#remove(job);
      if (hasNewOffers || isReview) gang.isTried = false;
    }
    if (isReview) [this.#inOrder, this.#isGatheringDue] = [undefined, true];
    let visits = 0;
    for (const gang of this.inOrder) {
      if (gang.isTried) continue;
      if (visits >= MAX_VISITS) {
        around.context.timers.set({ kind: 'next-turn' }, around.context.nowMs);
        break;
      }
      if (isReview || gang.surveyedRevision < 0) visits += this.#survey(gang);
      if (!gang.isParked && pass.isSpent) break;
      gang.isTried = true;
      if (gang.isParked || !isWithinCaps(gang, around)) continue;
      const { seats, visits: looks } = seatInOffers(gang, around);
      visits += looks;
      if (!seats) continue;
      pass.reserveGang(seats);
      this.#remove(gang.job);
    }
    if (isReview) this.#mayFollowOffers = true;
    if (hasNewOffers && this.#mayFollowOffers) this.#followOffers();
  }

  /** Call after the pass. */
  gather(): void {
    if (!this.#isGatheringDue) return;
    this.#isGatheringDue = false;
    const around = this.#around;
    const { context, cluster, precedence } = around;
    const current = this.#gatherer && this.#byJob.get(this.#gatherer);
    if (current && context.nowMs < this.#pinnedUntilMs) return;
    // Pools overtake each other all the time, and room that changed hands as often would never be whole.
    const mayTakeOver = ({ oldest }: WaitingGang): boolean =>
      !current || (!this.#hasPreempted(current.job) && precedence.outranks(oldest, current.oldest));
    let visits = 0;
    for (const gang of new Set([...this.inOrder.filter(mayTakeOver), ...(current ? [current] : []), ...this.inOrder])) {
      if (gang !== current && (visits >= MAX_VISITS || context.nowMs < gang.looksAgainAtMs)) continue;
      if (gang.isParked || !(this.#hasPreempted(gang.job) || isWithinCaps(gang, around))) continue;
      visits += cluster.agents.size;
      const seats = seatInComingRoom(gang, gang.avoided, around);
      gang.looksAgainAtMs = seats ? 0 : context.nowMs + LOOK_AGAIN_MS;
      if (!seats) continue;
      this.#earmark(gang.job, seats);
      return;
    }
    this.#earmark(undefined, []);
  }

  /** Has the gang keep these seats for a while, though tasks that will not end by themselves may be in them. */
  pin(job: Job, seats: readonly Seat<{ readonly agent: Agent }>[]): void {
    this.#earmark(job, seats);
    this.#pinnedUntilMs = this.#around.context.nowMs + PINNED_MS;
  }

  /** Room often comes free elsewhere than where it was awaited. Earmarks move there before other work can take it. */
  #followOffers(): void {
    const around = this.#around;
    const gang = this.#gatherer && this.#byJob.get(this.#gatherer);
    if (!gang || around.context.nowMs < this.#pinnedUntilMs) return;
    const countShort = (): number =>
      [...around.earmarks.all].filter(({ job, isCovered }) => job === gang.job && !isCovered).length;
    const shortCount = countShort();
    if (shortCount === 0 || ![...around.index.fresh].some((offers) => isWorthEarmarking(gang, offers, around))) return;
    const seats = seatInComingRoom(gang, gang.avoided, around);
    if (seats) this.#earmark(gang.job, seats);
    around.index.catchUp();
    // The offers that an earmark leaves count as new, so moves that gain nothing would follow each other without end.
    this.#mayFollowOffers = countShort() < shortCount;
  }

  /** Returns how many agents it has looked at. */
  #survey(gang: WaitingGang): number {
    const around = this.#around;
    const { cluster, failures, offers } = around;
    const failedOn = new Set([...failures.avoidedBy(gang.job)].filter((agent) => !hasSealOn(agent, gang, around)));
    gang.avoided = failedOn.size > 0 && seatInComingRoom(gang, failedOn, around) ? failedOn : new Set();
    if (gang.surveyedRevision === cluster.revision) return failedOn.size > 0 ? cluster.agents.size : 0;
    const wasLeftOut = gang.isParked || gang.surveyedRevision < 0;
    gang.isParked = !fitsEmptyCluster(gang, around);
    gang.surveyedRevision = cluster.revision;
    if (wasLeftOut && !gang.isParked) offers.revive();
    return cluster.agents.size;
  }

  #hasPreempted(job: Job): boolean {
    return [...this.#around.earmarks.all].some((earmark) => earmark.job === job && earmark.isOfPreemption);
  }

  /** Leaves the earmarks that are where the seats are, since they keep offers already. */
  #earmark(job: Job | undefined, seats: readonly Seat<{ readonly agent: Agent }>[]): void {
    const { context, earmarks, offers } = this.#around;
    const used = new Set<Earmark>();
    const lacking = seats.filter(({ group, place }) => {
      const own = earmarks.on(place.agent).filter((earmark) => earmark.group === group && !used.has(earmark));
      const earmark = own.find(({ isOfPreemption }) => isOfPreemption) ?? own[0];
      return !earmark || !used.add(earmark);
    });
    for (const earmark of earmarks.all) if (earmark.cause === 'gang' && !used.has(earmark)) earmarks.end(earmark);
    for (const { group, place } of lacking) {
      const earmark = new Earmark('gang', group, place.agent, context.nowMs, group.pending.lowest);
      earmarks.add(earmark, group);
      used.add(earmark);
    }
    // Victims die in vain unless every member's room is kept, and not only that which they free.
    const isSealed = job !== undefined && this.#hasPreempted(job);
    for (const earmark of used) {
      // Whoever sealed room on an agent first goes first.
      const isSecond = !earmark.isSealed && earmarks.on(earmark.agent).some((one) => one.job !== job && one.isSealed);
      if (!earmark.isOfPreemption) earmark.isSealed = isSealed && !isSecond;
    }
    if (lacking.length > 0) offers.revive();
    this.#gatherer = job;
    this.#pinnedUntilMs = 0;
  }

  #remove(job: Job): void {
    if (!this.#byJob.delete(job)) return;
    if (job === this.#gatherer) this.#earmark(undefined, []);
    this.#noteChange();
  }

  #noteChange(): void {
    const { context } = this.#around;
    this.#inOrder = undefined;
    this.#isGatheringDue = true;
    context.timers.set({ kind: 'next-turn' }, context.nowMs);
  }
}
