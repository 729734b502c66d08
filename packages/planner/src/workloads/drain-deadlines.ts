// At a drain's deadline, whatever is left on the host is stopped. A stop is nobody's failure, so it costs no retry.
import type { Agent } from '../cluster/agent.js';
import type { Cluster } from '../cluster/cluster.js';
import { deadlineAtMsOf } from '../cluster/drains.js';
import type { Task } from '../tasks/task.js';
import type { TasksByAgent } from '../tasks/tasks-by-agent.js';
import { catchUp } from './instances.js';
import type { WorkloadNeeds } from './needs.js';

type Needs = WorkloadNeeds & { readonly cluster: Cluster; readonly tasksByAgent: TasksByAgent };

/** It sets the timer for the next deadline. Call it now and then too, for what had to wait or has turned up since. */
export function stopTasksPastDeadline(needs: Needs): void {
  const { context, controls, cluster, tasks, tasksByAgent, replacements } = needs;
  const { nowMs, timers, settings } = context;
  const overdue: Agent[] = [];
  let nextAtMs = Infinity;
  for (const host of cluster.hosts.draining.values()) {
    const atMs = deadlineAtMsOf(host);
    if (atMs <= nowMs) overdue.push(...cluster.hosts.agentsOn(host.hostname));
    else nextAtMs = Math.min(nextAtMs, atMs);
  }

  // Without a subscription, a stop would take a task out of the endpoints and could neither kill nor replace it.
  const mayStop = controls.mayKill && controls.subscription !== undefined;
  // Daemons stop by themselves, once the other tasks have ended.
  const isDue = ({ status, assignment }: Task): boolean => !status.stop && !assignment?.job.roster;
  const left = mayStop ? tasksByAgent.on(overdue).filter(isDue) : [];
  for (const task of left.slice(0, settings.instancesPerTurn)) {
    catchUp(needs, task);
    tasks.stop(task, 'drain-deadline');
    // A rollout or a startup gets its whole time again to make up for the loss.
    const job = task.assignment?.job;
    if (job?.isService) replacements.of(job).furthest = undefined;
  }
  timers.set({ kind: 'drain-deadline' }, left.length > settings.instancesPerTurn ? nowMs + 1 : nextAtMs);
}
