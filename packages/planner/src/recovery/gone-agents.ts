// Mesos sends no update when the agent of an unreachable task is marked gone, is replaced, or returns without it.
import type { Node } from '../model/node.js';
import type { State } from '../state.js';
import { applyUpdate } from '../tasks/updates.js';
import { isTooMany } from './replacing.js';

const MIN_GAP_MS = 5000;
const MS_PER_TASK = 5;

/** Returns how long to wait before the next look. */
export function reviewTasksInDoubt(state: State): number {
  const { tasksInDoubt, reconciler, nowMs } = state;
  const mayBeWrongMaster = isTooMany(state, state.doubts.unconfirmed.size);
  for (const task of state.subscription ? [...tasksInDoubt] : []) {
    if (task.launch) continue;
    if (!isReplaced(task.node) || (mayBeWrongMaster && task.status.mesosState === 'TASK_UNKNOWN'))
      reconciler.ask(task, nowMs);
    else {
      applyUpdate(state, {
        taskId: task.taskId,
        agentId: task.agentId,
        state: 'TASK_LOST',
        source: 'SOURCE_MASTER',
        reason: 'REASON_AGENT_REMOVED',
        message: `Its agent was replaced by a new one on ${task.hostname}`,
        healthy: undefined,
        timestampSeconds: undefined,
        uuid: undefined,
      });
    }
  }
  return Math.max(MIN_GAP_MS, tasksInDoubt.size * MS_PER_TASK);
}

/** The port counts too, since a host can have several agents. */
function isReplaced({ agent, host, onSameHost }: Node): boolean {
  const port = agent.port ?? host?.agentPorts?.[agent.id];
  if (agent.presence !== 'gone' || port === undefined) return false;
  return [...onSameHost].some((other) => other.agent.presence === 'active' && other.agent.port === port);
}
