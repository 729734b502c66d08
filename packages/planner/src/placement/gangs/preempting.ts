import { runSlices, type Sliced } from '../../records/slices.js';
import { ConstraintCounts } from '../constraints/counts.js';
import type { PendingGroup } from '../pending-group.js';
import type { Basis, Site, Way } from '../preemption/appraisal.js';
import type { Preemptors } from '../preemption/preemptors.js';
import { bestFirst, jobsOpenTo, ledgerFor, rankSites, Search, type SearchNeeds } from '../preemption/search.js';
import { findSites } from '../preemption/sites.js';
import { countVictimsLeft } from '../preemption/victim-rate.js';
import { hasPreemptibleTasks } from '../preemption/victims.js';
import { countMemberOn, thatMayBeTogether } from './seating.js';
import type { WaitingGang } from './waiting-gang.js';

const SLICES_PER_TURN = 100;

type Needs = SearchNeeds & { readonly preemptors: Preemptors };

interface MemberWay {
  readonly group: PendingGroup;
  readonly instance: number;
  readonly way: Way;
}

/** Decides whether a gang preempts. It does only once held offers and victims give every member room. */
export class GangPreemptors {
  readonly #needs: Needs;
  #round: Sliced | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  askForReview(): void {
    const { context, placement } = this.#needs;
    if (context.settings.preemption !== 'off' && placement.gangs.size > 0) this.#round ??= this.#searchAll();
  }

  /** Call after a pass. */
  advance(): void {
    if (!this.#round) return;
    const { timers, nowMs } = this.#needs.context;
    if (runSlices(this.#round, SLICES_PER_TURN).done) this.#round = undefined;
    else timers.set({ kind: 'next-turn' }, nowMs);
  }

  /** The first gang that can get room is the only one that tries. */
  *#searchAll(): Sliced {
    const needs = this.#needs;
    const { context, placement, preemptions, tasks } = needs;
    const { gangs, cluster, jobs } = placement;
    const prey = [...jobs.byId.values()].filter((job) => hasPreemptibleTasks(job, needs));
    let sites: Site[] | undefined;
    for (const gang of gangs.inOrder) {
      yield;
      const smallest = gang.groups.at(-1) ?? gang.oldest;
      if (!this.#mayLook(gang)) continue;
      const ledger = ledgerFor(smallest, needs, ({ job }) => job === gang.job);
      if (jobsOpenTo(smallest, prey, ledger, context.settings.preemption).length === 0) continue;
      sites ??= yield* findSites(cluster.agents.values(), tasks);
      const search = new Search(smallest, ledger, needs, countVictimsLeft(placement));
      const ranked = yield* rankSites(sites, (site) => search.wayOn(site, 'expected'));
      const expected = this.#mayLook(gang) ? this.#findWays(gang, ranked, 'expected') : undefined;
      if (!expected) continue;
      const countVictims = (ways: readonly MemberWay[]): number => ways.flatMap(({ way }) => way.victims).length;
      if (countVictims(expected) === 0) return;
      const agents = new Set(expected.map(({ way }) => way.site.agent));
      const there = ranked.filter(({ site }) => agents.has(site.agent));
      const offered = this.#findWays(gang, there, 'offered');
      // More victims than expected would die for room that has yet to be offered.
      const proved = offered && countVictims(offered) <= countVictims(expected) ? offered : undefined;
      for (const { group, instance, way } of proved ?? []) if (way.reason) preemptions.start(group, instance, way);
      const seats = (proved ?? expected).map(({ group, way }) => ({ group, place: way.site }));
      gangs.pin(gang.job, seats);
      return;
    }
  }

  #mayLook(gang: WaitingGang): boolean {
    const { placement, preemptions, preemptors } = this.#needs;
    const isGangs = ({ record }: { record: { jobId: number } }): boolean =>
      placement.jobs.byId.get(record.jobId)?.policy.gang !== undefined;
    if (placement.gangs.of(gang.job) !== gang || gang.isParked || gang.job.isSweeping) return false;
    return !preemptors.barOn(gang.oldest) && ![...preemptions.all].some(isGangs);
  }

  /** `ranked` has the best last. */
  #findWays(gang: WaitingGang, ranked: readonly Way[], basis: Basis): MemberWay[] | undefined {
    const places = ranked
      .toReversed()
      .map((way) => ({ agent: way.site.agent, way }))
      .filter(({ agent }) => !gang.avoided.has(agent));
    for (const some of thatMayBeTogether(gang, places)) {
      const found = this.#findWaysAmong(gang, some.map(({ way }) => way).reverse(), basis);
      if (found) return found;
    }
    return undefined;
  }

  #findWaysAmong({ job, groups, oldest }: WaitingGang, ranked: Way[], basis: Basis): MemberWay[] | undefined {
    const needs = this.#needs;
    const constraints = new ConstraintCounts(job.target);
    const ledger = ledgerFor(oldest, needs, (earmark) => earmark.job === job);
    const found: MemberWay[] = [];
    for (const group of groups) {
      const ask = { job, template: group.template, constraints };
      const search = new Search(ask, ledger, needs, countVictimsLeft(needs.placement));
      const instances = [...group.pending];
      if (search.countAdmitted(0) < instances.length) return undefined;
      // An agent that a constraint refuses now may be admitted once others have members.
      for (let before = Infinity; instances.length > 0;) {
        if (instances.length === before) return undefined;
        before = instances.length;
        for (const way of bestFirst([...ranked], (site) => search.wayOn(site, basis))) {
          if (!way) continue;
          for (const instance of instances.splice(0, way.count)) {
            search.take(way, 1);
            countMemberOn(way.site.agent, constraints);
            found.push({ group, instance, way });
          }
          if (instances.length === 0) break;
        }
      }
    }
    return found;
  }
}
