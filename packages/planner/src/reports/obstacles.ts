// Why a job's pending instances fit no agent. It looks at every agent, so it runs only when somebody asks.
import { capacityFor } from '@paceline/core';
import { Room, type Shortage } from '@paceline/taskbuilder';
import type { Node } from '../model/node.js';
import { addUsage, holdsUsage, noUsage } from '../model/usage.js';
import type { Lane } from '../placement/lane.js';
import type { State } from '../state.js';
import type { AgentView, Explanation } from '../views.js';
import { modeOf } from './agents.js';

interface Verdict {
  readonly obstacle: string;
  readonly lacks: string;
  /** Below 1 when only resources lack: the largest share of a need that is missing. */
  readonly distance: number;
}

export interface Survey extends Pick<Explanation, 'obstacles' | 'nearestMiss'> {
  readonly agents: number;
  readonly agentsWithRoom: number;
}

const MODE_WORDS: Readonly<Partial<Record<AgentView['mode'], string>>> = {
  draining: 'being drained',
  maintenance: 'due for maintenance',
  inactive: 'not active in Mesos',
};

/** The resources whose use is counted for each agent. */
const COUNTED = ['cpus', 'mem', 'gpus'];
/** Longer than Mesos takes to offer what has come free. */
const OFFER_PATIENCE_MS = 3000;
const WITHHELD: Verdict = {
  obstacle: 'free, but withheld by Mesos',
  lacks:
    "it has room that Mesos does not offer. Check the quota of the scheduler's role, the guarantees of other roles, and whether another framework holds the offers",
  distance: 0,
};

export function surveyAgents(state: State, lane: Lane): Survey {
  const { nodes, revision, agentCount } = state.cluster;
  lane.job.rules.survey(nodes, revision);
  const counts = new Map<string, number>();
  let nearest: { node: Node; verdict: Verdict } | undefined;
  let agentsWithRoom = 0;
  for (const node of nodes.values()) {
    if (node.agent.presence === 'gone') continue;
    const verdict = judge(state, lane, node);
    if (!verdict) agentsWithRoom++;
    else counts.set(verdict.obstacle, (counts.get(verdict.obstacle) ?? 0) + 1);
    if (verdict && verdict.distance < (nearest?.verdict.distance ?? Infinity)) nearest = { node, verdict };
  }
  return {
    agents: agentCount,
    agentsWithRoom,
    obstacles: [...counts].map(([obstacle, agents]) => ({ obstacle, agents })).sort((a, b) => b.agents - a.agents),
    nearestMiss: nearest && {
      hostname: nearest.node.agent.hostname,
      agentId: nearest.node.agent.id,
      lacks: nearest.verdict.lacks,
    },
  };
}

function judge({ cluster, nowMs }: State, lane: Lane, node: Node): Verdict | undefined {
  const { job, template } = lane;
  const { role } = job.policy;
  const mode = MODE_WORDS[modeOf(node)];
  if (mode) return { obstacle: mode, lacks: `it is ${mode}`, distance: 4 };
  const constraint = job.rules.objectionTo(node, template);
  if (constraint) {
    return { obstacle: `ruled out by ${constraint}`, lacks: `it is ruled out by ${constraint}`, distance: 3 };
  }
  const whenEmpty = node.agent.isCapacityKnown ? node.whenEmpty(role).shortages(template.need) : [];
  const unmapped = whenEmpty.find(({ resource }) => resource.startsWith('port '))?.resource;
  if (unmapped && template.need.staticPortsMustBeOffered) {
    const lacks = `${unmapped} is not among its port resources, and Docker can map no other`;
    return { obstacle: `without ${unmapped} among the ports that they offer`, lacks, distance: 2 };
  }
  if (whenEmpty.length > 0)
    return reservedForOthers(lane, node) ?? shortOf(whenEmpty, 'too small for the', 'in all', 1);
  const held = cluster.offers.offersOn(node.agent.id);
  if (role !== undefined && held.length > 0 && !held.some((offer) => offer.role === role)) {
    return { obstacle: `offered only to other roles`, lacks: `it has offered nothing to role ${role}`, distance: 2 };
  }
  const free = held.length > 0 ? cluster.offers.available(node.agent.id, role) : node.lastOffered;
  const lacking = new Room(free, node.portContext).shortages(template.need);
  const hasWaited = nowMs >= lane.servedAtMs + OFFER_PATIENCE_MS;
  const mayBeWithheld =
    lacking.length === 0 ? held.length === 0 : lacking.some(({ resource }) => COUNTED.includes(resource));
  if (hasWaited && mayBeWithheld && isFreeByListing(lane, node)) return WITHHELD;
  return lacking.length > 0 ? shortOf(lacking, 'short of free', 'on offer', 0) : undefined;
}

function reservedForOthers({ template }: Lane, node: Node): Verdict | undefined {
  const { holdings } = node.agent;
  const owner = [...holdings.byRole.keys()].find(
    (role) => node.roomOf(capacityFor(holdings, [role])).countFits(template.need) > 0,
  );
  if (owner === undefined) return undefined;
  return { obstacle: 'reserved for another role', lacks: `its room is reserved for the role ${owner}`, distance: 1 };
}

function isFreeByListing({ job, template: { usage } }: Lane, node: Node): boolean {
  if (!node.usedByOthers) return false;
  const needed = noUsage();
  for (const part of [usage, node.used, node.usedByOthers]) addUsage(needed, part, 1);
  return holdsUsage(node.whenEmpty(job.policy.role), needed);
}

function shortOf(shortages: readonly Shortage[], prefix: string, where: string, baseDistance: number): Verdict {
  const lacks = ({ resource, needed, available }: Shortage): string => {
    const unit = resource === 'mem' || resource === 'disk' ? ' MiB of' : '';
    if (resource.startsWith('port ')) return `its ${resource} is not free`;
    return `it has ${available}${unit} ${resource} ${where}, and a task needs ${needed}`;
  };
  return {
    obstacle: `${prefix} ${shortages.map(({ resource }) => resource).join(' and ')}`,
    lacks: shortages.map(lacks).join('; '),
    distance: baseDistance + Math.max(...shortages.map(({ needed, available }) => 1 - available / needed)),
  };
}
