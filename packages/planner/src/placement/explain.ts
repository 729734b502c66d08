// Why pending instances fit no agent, by the filters that place them. It looks at every agent, so it runs only when asked.
import { NO_RESOURCES } from '@paceline/core';
import type { Shortage } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import { inPrecedence } from './earmarks/earmark.js';
import { learnValues } from './fit.js';
import { COUNTED, freeByCount, hasRoomByCount } from './free-room.js';
import { hasRoom } from './offer-filters.js';
import { roomOn } from './offer-index.js';
import { isMeantFor } from './own-agents.js';
import type { PendingGroup } from './pending-group.js';
import type { Placement } from './placement.js';
import { shortOf } from './shortages.js';
import { STACK } from './stack.js';
import type { Filter, Obstacle, Surroundings } from './stages.js';

export interface Survey {
  readonly agents: number;
  readonly agentsWithRoom: number;
  /** How many agents failed on what, most first. */
  readonly obstacles: readonly { readonly obstacle: string; readonly agents: number }[];
  readonly nearestMiss: { readonly hostname: string; readonly agentId: string; readonly lacks: string } | undefined;
  /** The agents that could take the task but for what runs there, by the resource that they lack. */
  readonly shortOf: ReadonlyMap<string, ReadonlySet<Agent>>;
}

/** Longer than Mesos takes to offer what has come free. */
const OFFER_PATIENCE_MS = 3000;
const WITHHELD: Obstacle = {
  obstacle: 'free, but withheld by Mesos',
  lacks:
    "it has room that Mesos does not offer. Check the quota of the scheduler's role, the guarantees of other roles, and whether another framework holds the offers",
  distance: 0,
};
const NOT_OFFERED: Obstacle = { obstacle: 'yet to be offered', lacks: 'Mesos has yet to offer its room', distance: 0 };

export function surveyAgents(group: PendingGroup, around: Placement): Survey {
  learnValues(group, around);
  const counts = new Map<string, number>();
  const short = new Map<string, Set<Agent>>();
  let nearest: (Obstacle & { agent: Agent }) | undefined;
  let agentsWithRoom = 0;
  for (const agent of around.cluster.agents.values()) {
    if (agent.mode === 'gone' || !isMeantFor(group, agent)) continue;
    const ofAgent = firstObstacle([...STACK.agentFilters, ...STACK.neighbourFilters], group, agent, around);
    const found = ofAgent ?? obstacleInOffers(group, agent, around);
    if (!found) agentsWithRoom++;
    else counts.set(found.obstacle, (counts.get(found.obstacle) ?? 0) + 1);
    if (found && found.distance < (nearest?.distance ?? Infinity)) nearest = { ...found, agent };
    for (const resource of (ofAgent ? undefined : found?.resources) ?? [])
      short.set(resource, (short.get(resource) ?? new Set<Agent>()).add(agent));
  }
  return {
    agents: group.job.roster ? group.pending.size : around.cluster.agentCount,
    agentsWithRoom,
    obstacles: [...counts].map(([obstacle, agents]) => ({ obstacle, agents })).sort((a, b) => b.agents - a.agents),
    nearestMiss: nearest && {
      hostname: nearest.agent.info.hostname,
      agentId: nearest.agent.info.id,
      lacks: nearest.lacks,
    },
    shortOf: short,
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
function obstacleInOffers(group: PendingGroup, agent: Agent, around: Placement): Obstacle | undefined {
  const { cluster, context } = around;
  const { template } = group;
  const held = cluster.pool.offersOn(agent.info.id);
  const role = (held.find((offer) => offer.role === template.role) ?? held[0])?.role ?? template.role ?? '';
  const free = held.length > 0 ? cluster.pool.available(agent.info.id, template.role) : agent.lastOffered;
  const room = roomOn(agent, free, around);
  const earmarks = inPrecedence(around.earmarks.on(agent));
  const offers = { agent, role, room, isOnGpuAgent: agent.hasGpus, earmarks, access: 'earmarked' } as const;
  const other = firstObstacle(
    STACK.offerFilters.filter((filter) => filter !== hasRoom),
    group,
    offers,
    around,
  );
  if (other) return other;

  const lacking = room.shortages(template.need);
  const confirmed = confirmedShortage(group, agent, lacking, free !== NO_RESOURCES, around);
  if (confirmed) return confirmed;
  const hasWaited = context.nowMs >= group.servedAtMs + OFFER_PATIENCE_MS;
  const isOffered = held.length > 0 && lacking.length === 0;
  if (hasWaited && !isOffered && agent.usedByOthers && hasRoomByCount(template, agent, around)) return WITHHELD;
  if (lacking.length === 0) return undefined;
  return free === NO_RESOURCES ? NOT_OFFERED : hasRoom.explain(group, offers, around);
}

/** An offer may be only a part of what is free, and after a launch there is none. So what runs there must agree. */
function confirmedShortage(
  { template }: PendingGroup,
  agent: Agent,
  lacking: readonly Shortage[],
  hasOffered: boolean,
  around: Surroundings,
): Obstacle | undefined {
  const free = freeByCount(template, agent, around);
  const portsInUse = [...around.tasks.on(agent).staticPorts.keys()].map((port) => `port ${port}`);
  const confirmed = lacking.flatMap((shortage) => {
    const key = COUNTED.get(shortage.resource);
    if (!key) return hasOffered || portsInUse.includes(shortage.resource) ? shortage : [];
    const available = Math.max(shortage.available, free[key] / 1000);
    return available < shortage.needed ? { ...shortage, available } : [];
  });
  return confirmed.length > 0 ? shortOf(confirmed, 'short of free', 'free', 0) : undefined;
}
