import type { Job } from '../../jobs/job.js';
import type { Sliced } from '../../records/slices.js';
import { withinPoolLimits } from '../caps.js';
import type { Earmark } from '../earmarks/earmark.js';
import { isBefore } from '../fit-tree.js';
import { couldTake } from '../fit.js';
import type { Placement } from '../placement.js';
import { STACK } from '../stack.js';
import type { Ask } from '../stages.js';
import { Appraisal, type Basis, type Site, type Way } from './appraisal.js';
import { hasGrounds, REASONS } from './grounds.js';
import { Ledger } from './ledger.js';
import type { Preemptions } from './preemptions.js';
import { pauseAfter } from './sites.js';
import type { VictimNeeds } from './victims.js';

export interface SearchNeeds extends VictimNeeds {
  readonly placement: Placement;
  readonly preemptions: Preemptions;
}

/** Whether the first takes a higher priority, or more victims. */
export const costsMore = (a: Way, b: Way): boolean => isBefore(b.rank.slice(0, 2), a.rank.slice(0, 2));

const byRank = (a: Way, b: Way): number => Number(isBefore(b.rank, a.rank)) - Number(isBefore(a.rank, b.rank));

/** What is under way, as the work must reckon with it. `isLeftOut` names earmarks that it need not. */
export function ledgerFor(ask: Ask, needs: SearchNeeds, isLeftOut?: (earmark: Earmark) => boolean): Ledger {
  const { earmarks, precedence } = needs.placement;
  const ledger = new Ledger();
  for (const earmark of earmarks.all) {
    const { agent, group, instance, isOfPreemption } = earmark;
    // The work's own earmark for a replacement is for the very instances that look for room.
    const isInTheWay =
      instance !== undefined && (isOfPreemption || group !== ask) && !precedence.outranks(ask, earmark);
    if (isInTheWay && !earmark.isForLaunchInDoubt && !isLeftOut?.(earmark))
      ledger.promise(agent, earmark, 1, isOfPreemption);
  }
  for (const victim of needs.preemptions.liveVictims()) ledger.noteLeaving(victim);
  return ledger;
}

/** Those of the jobs whose tasks the work has grounds to take. */
export function jobsOpenTo(ask: Ask, jobs: readonly Job[], ledger: Ledger, mode: keyof typeof REASONS): Job[] {
  return jobs.filter((job) => REASONS[mode].some((reason) => hasGrounds(reason, ask, job, ledger)));
}

/** Goes through the agents for one kind of task, the best first, and keeps count of what it has taken. */
export class Search {
  readonly ledger: Ledger;
  readonly #ask: Ask;
  readonly #needs: SearchNeeds;
  readonly #appraisal: Appraisal;
  readonly #maxVictims: number;

  constructor(ask: Ask, ledger: Ledger, needs: SearchNeeds, maxVictims: number) {
    this.ledger = ledger;
    this.#ask = ask;
    this.#needs = needs;
    this.#appraisal = new Appraisal(ask, ledger, needs.placement, needs);
    this.#maxVictims = maxVictims;
  }

  /** How many tasks the caps admit beside those that are promised room. Victims can lift only a pool's limit. */
  countAdmitted(promisedCount: number): number {
    const { placement } = this.#needs;
    const borrowable = placement.borrowing.countFor(this.#ask, (pool, resource) =>
      this.ledger.promisedFirmlyMilli(pool, resource),
    );
    const counts = STACK.caps.filter((cap) => cap !== withinPoolLimits).map((cap) => cap.count(this.#ask, placement));
    return Math.min(Math.min(...counts) - promisedCount, borrowable);
  }

  wayOn(site: Site, basis: Basis): Way | undefined {
    if (!this.#isOpen(site)) return undefined;
    const way = this.#appraisal.bestWay(site, basis, this.#maxVictims - this.ledger.chosen.size);
    return way && this.#goesOneToAnAgent ? { ...way, count: 1 } : way;
  }

  /** Call when the way will be used for this many tasks. */
  take({ site, victims }: Way, count: number): void {
    this.ledger.promise(site.agent, this.#ask, count, true);
    for (const victim of victims) this.ledger.choose(victim);
  }

  /** Where a task goes then depends on where the job's others do, which a promise of room does not show. */
  get #goesOneToAnAgent(): boolean {
    const { job, constraints, template } = this.#ask;
    return constraints.counting.length > 0 || template.surgesApart || job.roster !== undefined;
  }

  #isOpen({ agent }: Site): boolean {
    const { placement } = this.#needs;
    const { job } = this.#ask;
    if (!couldTake(this.#ask, agent, placement)) return false;
    if (this.#goesOneToAnAgent && this.ledger.promisedOn(agent).some((other) => other.job === job)) return false;
    // Room that gathers for higher priority is not for this work, and its victims need not die for that work.
    const isAhead = (other: Earmark): boolean =>
      !other.isSealed && !!other.group && other.job.pool === job.pool && other.priority > job.policy.priority;
    // A gang holds its offers until its last member has room, and work behind it could not launch until then.
    const isOfGang = (other: Earmark): boolean => other.isSealed && other.job !== job && !!other.job.policy.gang;
    return !placement.earmarks.on(agent).some((other) => isAhead(other) || isOfGang(other) || other.isForLaunchInDoubt);
  }
}

/** The way on each site that has one, with the best last. */
export function* rankSites(sites: readonly Site[], wayOn: (site: Site) => Way | undefined): Sliced<Way[]> {
  const ways: Way[] = [];
  for (const site of sites) {
    const way = wayOn(site);
    if (way) ways.push(way);
    yield* pauseAfter(site);
  }
  return ways.sort(byRank).reverse();
}

/**
 * Gives the best of the ranked ways, again and again. Each is worked out afresh first, since what was taken before it
 * may have used up a budget. It gives undefined for one that has lost its place, so that the caller can pause or stop.
 */
export function* bestFirst(ranked: Way[], wayOn: (site: Site) => Way | undefined): Generator<Way | undefined> {
  for (let known; (known = ranked.pop());) {
    const way = wayOn(known.site);
    const next = ranked.at(-1);
    const isBest = way && !(next && isBefore(next.rank, way.rank));
    if (way) ranked.splice(ranked.findLastIndex(({ rank }) => !isBefore(rank, way.rank)) + 1, 0, way);
    yield isBest ? way : undefined;
  }
}
