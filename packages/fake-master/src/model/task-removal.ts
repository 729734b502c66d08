// How the master and an agent let go of a task.
import { isTerminal, type State } from '../wire/messages.js';
import type { Cluster } from './cluster.js';
import { leaveExecutor } from './executor-exit.js';
import type { Task } from './task.js';
import { discharge } from './updates.js';

/** The master lets go of a task. */
export function release(cluster: Cluster, task: Task): void {
  discharge(cluster, task);
  if (cluster.holds(task)) cluster.loadOf(task.framework).tasks.delete(task.id);
}

/** The agent lets go of a task and its updates. One that has not ended is destroyed, and counts as being in `state`. */
export function abandon(cluster: Cluster, task: Task, state: State): void {
  task.execution?.destroy();
  task.execution = undefined;
  if (!isTerminal(task.state)) cluster.books.move(task, state);
  for (let update = task.head; update; update = update.next) cluster.books.counts.unacknowledgedUpdates--;
  if (task.head) cluster.awaited.delete(task.head.serial, task);
  task.head = task.tail = undefined;
}

/** Master and agent both let go of a task. Where the agent stays, use `retire`, which also looks to its drain. */
export function removeTask(cluster: Cluster, task: Task, state: State): void {
  const { agent, framework } = task;
  abandon(cluster, task, state);
  task.knownState = task.state;
  release(cluster, task);
  cluster.loadOf(framework).rememberCompleted(task);
  cluster.loadOn(agent).tasks.delete(task);
  if (task.executor) leaveExecutor(cluster, task, task.executor);
}
