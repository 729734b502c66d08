// A task retires once its end is acknowledged, or once nobody is left to acknowledge it.
import { isTerminal, State } from '../wire/messages.js';
import type { Cluster } from './cluster.js';
import { finishDrainIfIdle } from './drains.js';
import type { Task } from './task.js';
import { removeTask } from './task-removal.js';
import { sendHead } from './updates.js';

export function acknowledge(cluster: Cluster, task: Task, serial: number): void {
  const { head } = task;
  if (head?.serial !== serial || !task.agent.isLinked) return;
  const nowMs = cluster.clock.wallMs();
  cluster.books.acknowledgement(head.state, nowMs);
  cluster.awaited.delete(serial, task);
  task.head = head.next;
  head.next = undefined;
  if (!task.head) task.tail = undefined;
  if (isTerminal(head.state)) retire(cluster, task);
  else sendHead(cluster, task, nowMs);
}

/** Removes a task. A drain ends with its agent's last one. */
export function retire(cluster: Cluster, task: Task, state: State = State.TASK_LOST): void {
  removeTask(cluster, task, state);
  if (task.agent.drain) finishDrainIfIdle(cluster, task.agent);
}
