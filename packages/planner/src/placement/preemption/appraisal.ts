import { partOf } from '@paceline/core';
import type { Agent } from '../../cluster/agent.js';
import { chargeOf } from '../../jobs/gang.js';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import { milliIn, type Pool } from '../../pools/pool.js';
import { required } from '../../records/assert.js';
import type { Task } from '../../tasks/task.js';
import { isBefore } from '../fit-tree.js';
import { COUNTED, freeByCount } from '../free-room.js';
import type { Ask, Surroundings } from '../stages.js';
import { compete, gainsOf, usableOf } from './gains.js';
import { borrowedMilli, hasGrounds, poolsApartFrom, REASONS, reclaimableResources, type Reason } from './grounds.js';
import type { Ledger } from './ledger.js';
import { measuresOf, type Measure } from './measures.js';
import { chooseVictims, type Budget, type Choice, type Kind } from './victim-choice.js';
import { disruptionBudgetOf, fallingWith, isLeaving, mayBeVictim, type VictimNeeds } from './victims.js';

/** An agent with the tasks that were found on it. Some may have ended since. */
export interface Site {
  readonly agent: Agent;
  readonly tasks: readonly Task[];
}

/** How a task can get room on an agent. */
export interface Way extends Choice<Task> {
  readonly site: Site;
  readonly role: string;
  /** Undefined if it takes no victim. */
  readonly reason: Reason | undefined;
  /** How many such tasks get room by it. */
  readonly count: number;
}

/** The free room that a way may count on: that in held offers, or all that should be free. Only the first is proof. */
export type Basis = 'offered' | 'expected';

/** One thing that the task needs, of its agent or under a limit. */
interface Want {
  readonly resource: string | undefined;
  readonly needed: number;
  readonly free: number;
  readonly gainOf: (task: Task) => number;
}

const NO_VICTIMS: Choice<Task> = { victims: [], rank: [-Infinity, 0, 0, 0] };

/** Works out whom one kind of task would have to preempt on an agent. It changes nothing. */
export class Appraisal {
  readonly #ask: Ask;
  readonly #ledger: Ledger;
  readonly #around: Surroundings;
  readonly #needs: VictimNeeds;
  readonly #measures: readonly Measure[];

  constructor(ask: Ask, ledger: Ledger, around: Surroundings, needs: VictimNeeds) {
    this.#ask = ask;
    this.#ledger = ledger;
    this.#around = around;
    this.#needs = needs;
    this.#measures = measuresOf(ask.template.need, around);
  }

  bestWay(site: Site, basis: Basis, maxVictims: number): Way | undefined {
    const { roles, preemption } = this.#around.context.settings;
    const own = this.#ask.template.role;
    let best: Way | undefined;
    for (const role of own === undefined ? roles : [own]) {
      const wants = [...this.#wantsOfAgent(site, role, basis), ...this.#wantsUnderLimits()];
      const count = Math.min(...wants.map(({ free, needed }) => Math.floor(free / needed)));
      if (count > 0) return { ...NO_VICTIMS, site, role, reason: undefined, count };
      const lacks = wants.filter(({ free, needed }) => free < needed);
      const lacking = lacks.map(({ free, needed }) => needed - free);
      for (const reason of REASONS[preemption]) {
        const choice = this.#choose(this.#kindsOn(site, reason, lacks, { left: maxVictims }), lacking);
        if (choice && (!best || isBefore(choice.rank, best.rank))) best = { ...choice, site, role, reason, count: 1 };
      }
    }
    return best;
  }

  /** One member stands for its gang in a choice, which then looks cheaper than it is. So it is also made without gangs. */
  #choose(kinds: readonly Kind<Task>[], lacking: readonly number[]): Choice<Task> | undefined {
    const single = kinds.filter(({ tasks }) => !tasks[0]?.assignment?.job.policy.gang);
    const plain = chooseVictims(single, lacking);
    const mixed = single.length < kinds.length ? chooseVictims(kinds, lacking) : undefined;
    if (!mixed) return plain;
    const victims = mixed.victims.flatMap((victim) => fallingWith(victim, this.#needs));
    const whole = { victims, rank: mixed.rank.with(1, victims.length) };
    return plain && !isBefore(whole.rank, plain.rank) ? plain : whole;
  }

  #wantsOfAgent({ agent, tasks }: Site, role: string, basis: Basis): Want[] {
    const { context, cluster } = this.#around;
    const { template } = this.#ask;
    const { need } = template;
    const usable = usableOf(agent, role, need);
    const held = partOf(cluster.pool.available(agent.info.id, role), need.part);
    const live = tasks.filter(({ fate }) => fate === 'live');
    const isCountedOn = (task: Task): boolean =>
      isLeaving(task, context.nowMs) && (basis === 'expected' || task.status.stop?.cause === 'preempted');
    const leaving = live.filter((task) => this.#ledger.chosen.has(task) || isCountedOn(task));
    const counted = freeByCount({ role, need }, agent, this.#around);
    return this.#measures.map((measure) => {
      const whole = measure.inTotals(usable, agent);
      const gainHere = gainsOf(measure, agent, role, need);
      const gainOf = (task: Task): number => (task.agent === agent ? gainHere(task) : 0);
      const sumOf = (some: readonly Task[]): number => some.reduce((sum, task) => sum + gainOf(task), 0);
      const key = COUNTED.get(measure.resource ?? '');
      const freeNow =
        basis === 'offered'
          ? measure.inTotals(held, agent)
          : Math.max(
              key ? counted[key] : whole - sumOf(live),
              measure.inTotals(held, agent),
              measure.inTotals(partOf(agent.lastOffered, need.part), agent),
            );
      const promised = (onVictims: boolean): number =>
        this.#ledger
          .promisedOn(agent)
          .filter((other) => other.countsOnVictims === onVictims && compete(need, other.template.need))
          .reduce((sum, other) => sum + other.count * measure.inNeed(other.template.need), 0);
      const free = Math.max(0, freeNow - promised(false)) + sumOf(leaving) - promised(true);
      return { resource: measure.resource, needed: measure.inNeed(template.need), free, gainOf };
    });
  }

  #wantsUnderLimits(): Want[] {
    const { job, template } = this.#ask;
    return job.pool.lineage
      .flatMap((pool) =>
        pool.limits.map(({ resource, limitMilli }) => ({
          resource,
          needed: milliIn(template.need, resource),
          free: limitMilli - this.#ledger.comingMilli(pool, resource),
          gainOf: ({ assignment }: Task) =>
            assignment?.job.pool.isWithin(pool) ? milliIn(assignment.template.need, resource) : 0,
        })),
      )
      .filter(({ needed }) => needed > 0);
  }

  #kindsOn({ tasks }: Site, reason: Reason, lacks: readonly Want[], inAll: Budget): Kind<Task>[] {
    const { nowMs } = this.#around.context;
    const ledger = this.#ledger;
    const byJob = new Map<Job, Task[]>();
    for (const task of tasks) {
      if (!mayBeVictim(task, nowMs) || ledger.chosen.has(task)) continue;
      const { job } = required(task.assignment, "a victim's job");
      if (!byJob.get(job)?.push(task)) byJob.set(job, [task]);
    }
    const ofPools = new Map<string, Budget>();
    return [...byJob].flatMap(([job, candidates]) => {
      if (!hasGrounds(reason, this.#ask, job, ledger)) return [];
      const ofJob = { left: disruptionBudgetOf(job, this.#needs) - ledger.countChosenOf(job) };
      const [member] = job.policy.gang ? candidates : [];
      if (member) {
        const all = fallingWith(member, this.#needs);
        if (!all.every((task) => mayBeVictim(task, nowMs))) return [];
        const gains = lacks.map(({ gainOf }) => all.reduce((sum, task) => sum + gainOf(task), 0));
        const need = chargeOf(all.flatMap(({ assignment }) => assignment ?? []));
        const lent = reason === 'reclaim' ? this.#costsToLender(job.pool, { need }, lacks, ofPools) : [];
        const costs: Kind<Task>['costs'] = [[inAll, all.length], [ofJob, all.length], ...lent];
        return [{ priority: job.policy.priority, gains, costs, tasks: [member] }];
      }
      const kinds = new Map<string, Kind<Task>>();
      for (const task of candidates.sort((a, b) => b.run - a.run)) {
        const { template } = required(task.assignment, "a victim's job");
        const gains = lacks.map(({ gainOf }) => gainOf(task));
        const key = `${task.version} ${template.groupKey} ${gains.join()}`;
        if (kinds.get(key)?.tasks.push(task)) continue;
        const lent = reason === 'reclaim' ? this.#costsToLender(job.pool, template, lacks, ofPools) : [];
        kinds.set(key, {
          priority: job.policy.priority,
          gains,
          costs: [[inAll, 1], [ofJob, 1], ...lent],
          tasks: [task],
        });
      }
      return [...kinds.values()];
    });
  }

  /** A lender stays at its reservation in what is lacking. If none of that is reclaimed, it does so in what is. */
  #costsToLender(
    lender: Pool,
    { need }: Pick<Template, 'need'>,
    lacks: readonly Want[],
    budgets: Map<string, Budget>,
  ): Kind<Task>['costs'] {
    const reclaimed = reclaimableResources(this.#ask, lender, this.#ledger);
    const lacking = lacks.flatMap(({ resource }) => resource ?? []);
    const guarded = new Set(lacking.some((one) => reclaimed.includes(one)) ? lacking : [...lacking, ...reclaimed]);
    return poolsApartFrom(lender, this.#ask.job.pool).flatMap((pool) =>
      [...guarded]
        .filter((resource) => milliIn(need, resource) > 0)
        .map((resource) => {
          const key = `${pool.name} ${resource}`;
          const budget = budgets.get(key) ?? { left: borrowedMilli(pool, resource, this.#ledger) };
          budgets.set(key, budget);
          return [budget, milliIn(need, resource)] as const;
        }),
    );
  }
}
