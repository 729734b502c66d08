// Which agents are worth an earmark.
import type { Agent } from '../../cluster/agent.js';
import { isBefore } from '../fit-tree.js';
import { COUNTED, endingTasksOn, fitsBesideServices, freeByCount, willHaveRoom } from '../free-room.js';
import type { PendingGroup } from '../pending-group.js';
import type { Surroundings } from '../stages.js';

/** How long tasks run is not known. If they end at random, the kth of n ends after k / (n + 1) of a task's time. */
function expectedWait({ template }: PendingGroup, agent: Agent, around: Surroundings): number {
  const free = freeByCount(template, agent, around);
  const { count, used } = endingTasksOn(agent, around);
  const shares = [...COUNTED.values()].map((key) => (template.usage[key] - free[key]) / Math.max(1, used[key]));
  return Math.ceil(Math.max(0, ...shares) * count) / (count + 1);
}

/** Of agents that could take the group, those where it will fit once tasks have ended, with the best first. */
export function chooseAgentsToEarmark(group: PendingGroup, agents: readonly Agent[], around: Surroundings): Agent[] {
  const { template, constraints } = group;
  return agents
    .filter((agent) => endingTasksOn(agent, around).count > 0 && fitsBesideServices(template, agent, around))
    .map((agent) => ({
      agent,
      rank: [
        Number(!willHaveRoom(template, agent, around)),
        Number(agent.hasGpus && template.usage.gpusMilli === 0),
        constraints.tasksOn(agent),
        expectedWait(group, agent, around),
      ],
    }))
    .sort((a, b) => Number(isBefore(b.rank, a.rank)) - Number(isBefore(a.rank, b.rank)))
    .map(({ agent }) => agent);
}
