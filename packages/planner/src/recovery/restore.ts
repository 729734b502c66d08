// A restored store, or an old copy of one, is older than the cluster. While it is held, it learns what has happened since.
import { fateOf } from '@paceline/core';
import { v1, type StatusUpdate } from '@paceline/mesos/codec';
import { parseTaskId } from '@paceline/taskbuilder';
import { changeGates } from '../fleet.js';
import { reviewInstance } from '../jobs/instances.js';
import { launchedStatus, Task } from '../model/task.js';
import type { Template } from '../model/template.js';
import type { State } from '../state.js';
import { admitTask, markStored } from '../tasks/bookkeeping.js';
import { forgetStray } from './strays.js';

type TaskId = NonNullable<ReturnType<typeof parseTaskId>>;

/** Learns from news of a task that the store lacks, and returns the task if it was adopted. */
export function meetUnknownTask(state: State, update: StatusUpdate): Task | undefined {
  const id = parseTaskId(update.taskId);
  if (!id) return undefined;
  if (!state.isKnownToBeOld && state.runs.isFromNewerStore(id.run)) holdOldStore(state, update.taskId);
  state.runs.noteLaunched(id.run);
  return state.isHeld ? adoptTask(state, id, update) : undefined;
}

function holdOldStore(state: State, taskId: string): void {
  state.isKnownToBeOld = true;
  changeGates(state, { restore: 'held' });
  const cause = `Mesos has the task ${taskId}, which is newer than this store, so nothing is launched or killed.`;
  const remedy = 'Start the scheduler on the current store. If that is lost, see `paceline recovery status`.';
  state.warn('store-is-old', `${cause} ${remedy}`);
}

/** Takes in a task that was launched after the backup. What a service's task runs is not known. */
function adoptTask(state: State, id: TaskId, { taskId, agentId, state: mesosState }: StatusUpdate): Task | undefined {
  const job = state.jobs.get(id.job);
  if (!job || !agentId || !mesosState || id.run < job.record.executionFirstRun) return undefined;
  const isNewSuccess = mesosState === 'TASK_FINISHED' && !job.isService && job.isOpen(id.instance);
  if (fateOf(mesosState) !== 'live' && !isNewSuccess) return undefined;
  const template = job.target.templateFor(id.instance);
  // Only the master's list tells its ports. Every task is asked about again once that has come.
  if (!state.listedPorts && template.outline.ports && !isNewSuccess) return undefined;

  const node = state.cluster.nodeFor(agentId, agentId);
  const launch = {
    ...id,
    jobId: job.record.id,
    version: job.isService ? -job.record.version : job.record.version,
    execution: job.record.execution,
    agentId,
    hostname: node.agent.hostname,
    ports: inOrderOf(template, state.listedPorts?.get(taskId) ?? []),
    launchedAtMs: state.nowMs,
  };
  const task = new Task(launch, launchedStatus(state.nowMs), node);
  const instance = job.instanceAt(id.instance);
  job.lanes.get(instance.pendingAs ?? template)?.pending.delete(id.instance);
  instance.pendingAs = undefined;
  admitTask(state, task, { instance, version: job.target, template });
  markStored(state, task);
  forgetStray(state, taskId);
  state.outbox.writes.push({ type: 'launches', tasks: [task], status: task.status, adopted: true });
  state.adoptedCount++;
  reviewInstance(state, instance);
  return task;
}

/** A later version may list the same ports in another order. */
function inOrderOf({ outline }: Template, listed: readonly v1.Port.$Properties[]): number[] {
  const named = (outline.ports ?? []).flatMap(({ name }) => listed.find((port) => port.name === name) ?? []);
  return (named.length === outline.ports?.length ? named : listed).map(({ number }) => number);
}

/** Keeps the ports that updates do not tell, and returns the successes that Mesos still remembers. */
export function readListedTasks(state: State, listed: v1.master.Response.GetTasks.$Properties): StatusUpdate[] {
  const ours = (tasks: readonly v1.Task.$Properties[] | null | undefined): v1.Task.$Properties[] =>
    (tasks ?? []).filter((task) => task.framework_id.value === state.scheduler.frameworkId);
  const completed = ours(listed.completed_tasks);
  const others = [listed.tasks, listed.pending_tasks, listed.unreachable_tasks].flatMap(ours);
  for (const { task_id } of [...others, ...completed]) state.runs.noteLaunched(parseTaskId(task_id.value)?.run ?? 0);
  state.listedPorts = new Map(others.map(({ task_id, discovery }) => [task_id.value, discovery?.ports?.ports ?? []]));
  if (state.subscription) state.reconciler.askForAll();
  return completed
    .filter((task) => task.state === v1.TaskState.TASK_FINISHED)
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
