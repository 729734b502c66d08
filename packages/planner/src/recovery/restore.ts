// A restored store is older than the cluster. While it is held, it learns what has happened since.
import { fateOf } from '@paceline/core';
import { v1, type StatusUpdate } from '@paceline/mesos/codec';
import { parseTaskId } from '@paceline/taskbuilder';
import { reviewInstance } from '../jobs/instances.js';
import { launchedStatus, NO_PORTS, Task } from '../model/task.js';
import type { State } from '../state.js';
import { admitTask, markStored } from '../tasks/bookkeeping.js';

/** Takes in a task that was launched after the backup, as one of its job's current version. */
export function adoptTask(state: State, { taskId, agentId, state: mesosState }: StatusUpdate): Task | undefined {
  const id = state.isHeld ? parseTaskId(taskId) : undefined;
  const job = id && state.jobs.get(id.job);
  if (!job || !agentId || !mesosState || id.run < job.record.executionFirstRun) return undefined;
  const isNewSuccess = mesosState === 'TASK_FINISHED' && !job.isService && job.isOpen(id.instance);
  if (fateOf(mesosState) !== 'live' && !isNewSuccess) return undefined;

  const node = state.cluster.nodeFor(agentId, agentId);
  const launch = {
    ...id,
    jobId: job.record.id,
    version: job.record.version,
    execution: job.record.execution,
    agentId,
    hostname: node.agent.hostname,
    ports: state.portsByTaskId.get(taskId) ?? NO_PORTS,
    launchedAtMs: state.nowMs,
  };
  const task = new Task(launch, launchedStatus(state.nowMs), node);
  const template = job.target.templateFor(id.instance);
  const instance = job.instanceAt(id.instance);
  job.lanes.get(template)?.pending.delete(id.instance);
  instance.isPending = false;
  admitTask(state, task, { instance, version: job.target, template });
  markStored(state, task);
  state.outbox.writes.push({ type: 'launches', tasks: [task], status: task.status });
  state.adoptedCount++;
  reviewInstance(state, instance);
  return task;
}

/** Keeps the ports that updates do not tell, and returns the successes that Mesos still remembers. */
export function readListedTasks(state: State, listed: v1.master.Response.GetTasks.$Properties): StatusUpdate[] {
  const isOurs = (task: v1.Task.$Properties): boolean => task.framework_id.value === state.scheduler.frameworkId;
  state.portsByTaskId.clear();
  for (const { task_id, discovery } of (listed.tasks ?? []).filter(isOurs)) {
    const ports = discovery?.ports?.ports?.map(({ number }) => number);
    if (ports) state.portsByTaskId.set(task_id.value, ports);
  }
  return (listed.completed_tasks ?? [])
    .filter((task) => isOurs(task) && task.state === v1.TaskState.TASK_FINISHED)
    .map(({ task_id, agent_id }) => ({
      taskId: task_id.value,
      agentId: agent_id.value,
      state: 'TASK_FINISHED',
      source: 'SOURCE_MASTER',
      reason: 'REASON_RECONCILIATION',
      message: undefined,
      healthy: undefined,
      timestampSeconds: undefined,
      uuid: undefined,
    }));
}
