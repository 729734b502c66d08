import type { Cluster } from '../cluster/cluster.js';
import { countBesideEarmarks } from './earmarks/earmark.js';
import { avoidedUntilMs, needsProbe } from './failures/avoidance.js';
import type { PendingGroup } from './pending-group.js';
import { shortOf } from './shortages.js';
import type { OfferFilter } from './stages.js';

/** Work without GPUs waits this long, more than one allocation interval, for an agent without them. */
const GPU_PATIENCE_MS = 1500;

export const isOfferedToRole: OfferFilter = {
  count: ({ template }, { role }) => ((template.role ?? role) === role ? Infinity : 0),
  explain: ({ template }) => ({
    obstacle: 'offered only to other roles',
    lacks: `it has offered nothing to role ${template.role ?? ''}`,
    distance: 2,
  }),
};

export function mayUseGpuAgentsAtMs({ job, template, waitingSinceMs }: PendingGroup, cluster: Cluster): number {
  const hasChoice = !job.roster && template.usage.gpusMilli === 0 && cluster.gpuAgentCount < cluster.agentCount;
  return hasChoice ? waitingSinceMs + GPU_PATIENCE_MS : -Infinity;
}

export const sparesGpus: OfferFilter = {
  count: (group, { isOnGpuAgent }, { context, cluster }) =>
    isOnGpuAgent && context.nowMs < mayUseGpuAgentsAtMs(group, cluster) ? 0 : Infinity,
  explain: () => ({
    obstacle: 'kept for GPU work for a moment',
    lacks: `it has GPUs, and is used only if no other agent has room within ${GPU_PATIENCE_MS / 1000} s`,
    distance: 0,
  }),
};

export const avoidsFailures: OfferFilter = {
  count(group, { agent }, { context }) {
    if (!group.avoidance?.setbacks.has(agent)) return Infinity;
    if (context.nowMs < avoidedUntilMs(group, agent)) return 0;
    return needsProbe(group, agent) ? 1 : Infinity;
  },
  explain: () => ({
    obstacle: 'avoided after the job failed there',
    lacks: 'the job has just failed there, and another agent has room or will have',
    distance: 1,
  }),
};

export const isNotEarmarked: OfferFilter = {
  count: (group, offers, { precedence }) => countBesideEarmarks(group, offers, precedence),
  explain: (group, { earmarks }) => ({
    obstacle: 'earmarked for other work',
    lacks: `it is earmarked for ${earmarks.find((earmark) => earmark.group !== group)?.job.name ?? ''}`,
    distance: 1,
  }),
};

export const hasRoom: OfferFilter = {
  count: ({ template }, { room }) => room.countFits(template.need),
  explain: ({ template }, { room }) => shortOf(room.shortages(template.need), 'short of free', 'on offer', 0),
};
