// Why a job's pending instances fit no agent. It looks at every agent, so it runs only when somebody asks.
import { Room, type Shortage } from '@paceline/taskbuilder';
import type { Node } from '../model/node.js';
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

function judge({ cluster }: State, { job, template }: Lane, node: Node): Verdict | undefined {
  const mode = MODE_WORDS[modeOf(node)];
  if (mode) return { obstacle: mode, lacks: `it is ${mode}`, distance: 4 };
  const constraint = job.rules.objectionTo(node, template);
  if (constraint) {
    return { obstacle: `ruled out by ${constraint}`, lacks: `it is ruled out by ${constraint}`, distance: 3 };
  }
  const whenEmpty = node.agent.isCapacityKnown ? node.whenEmpty.shortages(template.need) : [];
  if (whenEmpty.length > 0) return shortOf(whenEmpty, 'too small for the', 'in all', 1);
  const { role } = job.policy;
  const held = cluster.offers.offersOn(node.agent.id);
  if (role !== undefined && held.length > 0 && !held.some((offer) => offer.role === role)) {
    return { obstacle: `offered only to other roles`, lacks: `it has offered nothing to role ${role}`, distance: 2 };
  }
  const free = held.length > 0 ? cluster.offers.available(node.agent.id, role) : node.lastOffered;
  const lacking = new Room(free, node.portContext).shortages(template.need);
  return lacking.length > 0 ? shortOf(lacking, 'short of free', 'on offer', 0) : undefined;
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
