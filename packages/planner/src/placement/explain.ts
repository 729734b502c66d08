// Why pending instances fit no agent, by the filters that place them. It looks at every agent, so it runs only when asked.
import type { Agent } from '../cluster/agent.js';
import { addUsage, holdsUsage, noUsage } from '../cluster/usage.js';
import { learnValues } from './fit.js';
import type { PendingGroup } from './pending-group.js';
import { STACK } from './stack.js';
import type { Filter, Obstacle, Surroundings } from './stages.js';

export interface Survey {
  readonly agents: number;
  readonly agentsWithRoom: number;
  /** How many agents failed on what, most first. */
  readonly obstacles: readonly { readonly obstacle: string; readonly agents: number }[];
  readonly nearestMiss: { readonly hostname: string; readonly agentId: string; readonly lacks: string } | undefined;
}

/** The resources whose use is counted for each agent. */
const COUNTED = ['cpus', 'mem', 'gpus'];
/** Longer than Mesos takes to offer what has come free. */
const OFFER_PATIENCE_MS = 3000;
const WITHHELD: Obstacle = {
  obstacle: 'free, but withheld by Mesos',
  lacks:
    "it has room that Mesos does not offer. Check the quota of the scheduler's role, the guarantees of other roles, and whether another framework holds the offers",
  distance: 0,
};

export function surveyAgents(group: PendingGroup, around: Surroundings): Survey {
  learnValues(group, around);
  const counts = new Map<string, number>();
  let nearest: (Obstacle & { agent: Agent }) | undefined;
  let agentsWithRoom = 0;
  for (const agent of around.cluster.agents.values()) {
    if (agent.mode === 'gone') continue;
    const found =
      firstObstacle([...STACK.agentFilters, ...STACK.neighbourFilters], group, agent, around) ??
      obstacleInOffers(group, agent, around);
    if (!found) agentsWithRoom++;
    else counts.set(found.obstacle, (counts.get(found.obstacle) ?? 0) + 1);
    if (found && found.distance < (nearest?.distance ?? Infinity)) nearest = { ...found, agent };
  }
  return {
    agents: around.cluster.agentCount,
    agentsWithRoom,
    obstacles: [...counts].map(([obstacle, agents]) => ({ obstacle, agents })).sort((a, b) => b.agents - a.agents),
    nearestMiss: nearest && {
      hostname: nearest.agent.info.hostname,
      agentId: nearest.agent.info.id,
      lacks: nearest.lacks,
    },
  };
}

function firstObstacle<Who, Where>(
  filters: readonly Filter<Who, Where>[],
  who: Who,
  where: Where,
  around: Surroundings,
): Obstacle | undefined {
  return filters.find((filter) => filter.count(who, where, around) === 0)?.explain(who, where, around);
}

/** Goes by the offers that we hold of the agent or, with none, by its last. */
function obstacleInOffers(group: PendingGroup, agent: Agent, around: Surroundings): Obstacle | undefined {
  const { cluster, tasks, context } = around;
  const wanted = group.job.policy.role;
  const held = cluster.pool.offersOn(agent.info.id);
  const role = (held.find((offer) => offer.role === wanted) ?? held[0])?.role ?? wanted ?? '';
  const free = held.length > 0 ? cluster.pool.available(agent.info.id, wanted) : agent.lastOffered;
  const room = agent.roomOf(free, tasks.on(agent).staticPorts);
  const lacking = room.shortages(group.template.need);
  const mayBeWithheld =
    lacking.length === 0 ? held.length === 0 : lacking.some(({ resource }) => COUNTED.includes(resource));
  const hasWaited = context.nowMs >= group.servedAtMs + OFFER_PATIENCE_MS;
  const found = firstObstacle(STACK.offerFilters, group, { agent, role, room, isOnGpuAgent: agent.hasGpus }, around);
  return hasWaited && mayBeWithheld && (found?.distance ?? 0) <= 1 && isFreeByListing(group, agent, around)
    ? WITHHELD
    : found;
}

function isFreeByListing({ job, template }: PendingGroup, agent: Agent, { tasks, earmark }: Surroundings): boolean {
  if (!agent.usedByOthers || earmark?.agent === agent) return false;
  const needed = noUsage();
  for (const part of [template.usage, tasks.on(agent).used, agent.usedByOthers]) addUsage(needed, part, 1);
  return holdsUsage(agent.whenEmpty(job.policy.role), needed);
}
