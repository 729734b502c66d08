// Each instance of a daemon goes to its own agent, and to no other.
import type { Agent } from '../cluster/agent.js';
import type { Job } from '../jobs/job.js';
import { mayStillRun } from '../tasks/task.js';
import type { AgentFilter, Ask, Surroundings } from './stages.js';

export function agentOfInstance({ roster }: Job, number: number, { cluster }: Surroundings): Agent | undefined {
  return cluster.agents.get(roster?.agentIdOf(number) ?? '');
}

/** Whether the work may have an instance for the agent. Any work but a daemon's may. */
export function isMeantFor({ job, pending }: Ask, agent: Agent): boolean {
  if (!job.roster) return true;
  const number = job.roster.numberOn(agent.info.id);
  return number !== undefined && (pending?.has(number) ?? job.wants(number));
}

export const keepsOneToAnAgent: AgentFilter = {
  count(ask, agent, { tasks }) {
    const { job } = ask;
    if (!job.roster) return Infinity;
    if (!isMeantFor(ask, agent)) return 0;
    // An agent that has just returned makes offers before the fate of a task that was given up is known.
    for (const { jobId, fate, status } of tasks.on(agent).ofServices)
      if (jobId === job.id && (fate === 'live' || mayStillRun(status))) return 0;
    return 1;
  },
  explain: () => ({
    obstacle: 'yet to end an earlier task of the daemon',
    lacks: 'an earlier task of the daemon may still run there',
    distance: 1,
  }),
};
