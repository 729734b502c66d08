// Small tasks can take every cpu as it comes free, and so starve a large one. One agent is then left to empty for it.
import type { Agent } from '../cluster/agent.js';
import { addUsage, holdsUsage, noUsage } from '../cluster/usage.js';
import type { PendingGroup } from './pending-group.js';
import type { Surroundings } from './stages.js';

/** Whether the group would fit once the agent's batch tasks have ended. Only those are sure to end. */
export function couldComeFree({ job, template }: PendingGroup, agent: Agent, { tasks }: Surroundings): boolean {
  const { liveCount, ofServices } = tasks.on(agent);
  if (liveCount <= ofServices.size) return false;
  const needed = noUsage();
  addUsage(needed, template.usage, 1);
  for (const { assignment } of ofServices) if (assignment) addUsage(needed, assignment.template.usage, 1);
  return holdsUsage(agent.whenEmpty(job.policy.role), needed);
}

/** Of the agents that could take the group, the one that has the least to finish. */
export function chooseAgentToEmpty(
  group: PendingGroup,
  agents: readonly Agent[],
  around: Surroundings,
): Agent | undefined {
  const usedMilli = (agent: Agent): number => around.tasks.on(agent).used.cpusMilli;
  let best: Agent | undefined;
  for (const agent of agents) {
    if (couldComeFree(group, agent, around) && (!best || usedMilli(agent) < usedMilli(best))) best = agent;
  }
  return best;
}
