// KILL and RECONCILE.
import type { v1 } from '@paceline/mesos/codec';
import { DEFAULT_GRACE_MS } from '../tasks/task-executor.js';
import { durationMs, isTerminal, Reason, State, timeInfo, type TaskStatus } from '../wire/messages.js';
import type { Cluster } from './cluster.js';
import type { Framework } from './framework.js';
import type { Task } from './task.js';
import { sendLatestState, sendMasterUpdate } from './updates.js';

type Asked = v1.scheduler.Call.Reconcile.Task.$Properties;

export function kill(cluster: Cluster, framework: Framework, call: v1.scheduler.Call.Kill.$Properties): void {
  const task = cluster.loadOf(framework).tasks.get(call.task_id.value);
  if (!task) reconcile(cluster, framework, [call]);
  else if (call.agent_id && call.agent_id.value !== task.agent.id) return;
  else if (!task.agent.isLinked) task.isKillPending = true;
  else killOnAgent(task, durationMs(call.kill_policy?.grace_period));
}

export function killOnAgent(task: Task, graceMs?: number): void {
  if (!isTerminal(task.state)) task.execution?.kill(graceMs, task.agent.drain?.maxGraceMs);
}

/** A default executor that is shut down does not look at its tasks' kill policies. */
export function shutDownTask(task: Task): void {
  killOnAgent(task, task.executor?.builtIn ? DEFAULT_GRACE_MS : undefined);
}

export function reconcile(cluster: Cluster, framework: Framework, asked: readonly Asked[]): void {
  const answer = (task: Task): void =>
    sendLatestState(cluster, task, Reason.REASON_RECONCILIATION, 'Reconciliation: Latest task state');
  if (asked.length === 0) cluster.loadOf(framework).tasks.forEach(answer);

  let isAnyAgentAwaited: boolean | undefined;
  for (const { task_id, agent_id } of asked) {
    const task = cluster.loadOf(framework).tasks.get(task_id.value);
    if (task) {
      answer(task);
      continue;
    }
    const isAwaited = agent_id
      ? cluster.agents.get(agent_id.value)?.standing === 'recovered'
      : (isAnyAgentAwaited ??= [...cluster.agents.values()].some(({ standing }) => standing === 'recovered'));
    if (isAwaited) continue;
    const { state, message, unreachable_time } = fateOn(cluster, agent_id?.value ?? '');
    sendMasterUpdate(cluster, framework, {
      task_id,
      agent_id,
      state: framework.orLost(state),
      reason: Reason.REASON_RECONCILIATION,
      message: `Reconciliation: ${message}`,
      unreachable_time,
    });
  }
}

/** What the master can say of a task that it does not hold. */
function fateOn(
  cluster: Cluster,
  agentId: string,
): Pick<TaskStatus, 'state' | 'unreachable_time'> & { message: string } {
  const agent = cluster.agents.get(agentId);
  if (agent?.isRegistered) return { state: State.TASK_GONE, message: 'Task is unknown to the agent' };
  if (agent?.standing === 'unreachable') {
    return {
      state: State.TASK_UNREACHABLE,
      message: 'Task is unreachable',
      unreachable_time: timeInfo(agent.unreachableMs),
    };
  }
  if (cluster.goneAgentIds.has(agentId)) return { state: State.TASK_GONE_BY_OPERATOR, message: 'Task is gone' };
  return { state: State.TASK_UNKNOWN, message: 'Task is unknown' };
}
