// Runs the stack's filters.
import type { Agent } from '../cluster/agent.js';
import type { AgentOffers } from './offer-index.js';
import type { PendingGroup } from './pending-group.js';
import type { Demand } from './pools/headroom.js';
import { STACK } from './stack.js';
import type { Ask, Filter, Surroundings } from './stages.js';

function countThrough<Who, Where>(
  filters: readonly Filter<Who, Where>[],
  who: Who,
  where: Where,
  around: Surroundings,
): number {
  let count = Infinity;
  for (const filter of filters) {
    count = Math.min(count, filter.count(who, where, around));
    if (count === 0) break;
  }
  return count;
}

/** Whether the task could run there if nothing else did. */
export function couldHost(ask: Ask, agent: Agent, around: Surroundings): boolean {
  return countThrough(STACK.agentFilters, ask, agent, around) > 0;
}

/** The same, given where the job's tasks are now. */
export function couldTake(ask: Ask, agent: Agent, around: Surroundings): boolean {
  return countOnAgent(ask, agent, around) > 0;
}

export function countWithinCaps(demand: Demand, around: Surroundings): number {
  let count = Infinity;
  for (const cap of STACK.caps) count = Math.min(count, cap.count(demand, around));
  return count;
}

/** How many of the group's pending instances may have a task now. */
export function countAdmitted(group: PendingGroup, around: Surroundings): number {
  return Math.min(group.pending.size, countWithinCaps(group, around));
}

export function countFits(group: PendingGroup, offers: AgentOffers, around: Surroundings): number {
  // The indexes have compared the sizes already, so it is mostly a constraint that refuses.
  let count = countOnAgent(group, offers.agent, around);
  count &&= Math.min(count, countThrough(STACK.offerFilters, group, offers, around));
  return count && Math.min(count, countWithinCaps(group, around));
}

function countOnAgent(ask: Ask, agent: Agent, around: Surroundings): number {
  if (!couldHost(ask, agent, around)) return 0;
  learnValues(ask, around);
  return countThrough(STACK.neighbourFilters, ask, agent, around);
}

/** GROUP_BY spreads over the values of the agents that could host the job. */
export function learnValues({ job, template, constraints }: Ask, around: Surroundings): void {
  if (!constraints.dependOnCluster) return;
  constraints.learnValues(around.cluster, (agent) =>
    couldHost({ job, constraints, template: job.versionOf(template).common }, agent, around),
  );
}
