// Each task's queue of updates on its agent, and what the master does as they pass.
import type { Details } from '../tasks/task-executor.js';
import { Capability, EventType, isTerminal, Reason, Source, State, type TaskStatus } from '../wire/messages.js';
import type { Cluster } from './cluster.js';
import type { Framework } from './framework.js';
import { free } from './offers.js';
import type { Task, Update } from './task.js';
import { noteFreed } from './withholding.js';

const NO_DETAILS: Details = {};
const MAX_RESEND_FACTOR = 60;
/** Sweeps visit every task, so they are at least this share of the resend interval apart. */
const SWEEP_SPACING = 0.05;

/** Something happened to a task on its agent. */
export function report(cluster: Cluster, task: Task, state: State, details = NO_DETAILS): void {
  if (isTerminal(task.state)) return;
  const { drain } = task.agent;
  if (!drain || (state !== State.TASK_KILLING && state !== State.TASK_KILLED)) {
    enqueue(cluster, task, state, details);
    return;
  }
  const isGone = drain.marksGone && task.framework.can(Capability.PARTITION_AWARE);
  enqueue(cluster, task, isGone ? State.TASK_GONE_BY_OPERATOR : state, {
    ...details,
    reason: Reason.REASON_AGENT_DRAINING,
  });
}

function enqueue(cluster: Cluster, task: Task, state: State, details: Details): void {
  const serial = cluster.next.update++;
  const wallMs = cluster.clock.wallMs();
  const update: Update = { serial, state, details, wallMs, next: undefined, previous: undefined };
  cluster.books.move(task, state);
  cluster.books.counts.unacknowledgedUpdates++;
  if (task.tail) task.tail.next = update;
  task.tail = update;
  if (!task.head) {
    task.head = update;
    sendHead(cluster, task, wallMs);
  }
}

/** Sends the oldest unacknowledged update, and starts its back-off afresh unless a wait is given. */
export function sendHead(cluster: Cluster, task: Task, nowMs: number, waitMs = cluster.timing.resendIntervalMs): void {
  const update = task.head;
  task.resendAtMs = Infinity;
  if (!update || !task.agent.isLinked) return;
  cluster.awaited.add(update.serial, task);
  task.resendWaitMs = waitMs;
  task.resendAtMs = nowMs + waitMs;
  scheduleSweep(cluster, task.resendAtMs, nowMs);

  const { forwarded, framework } = task;
  if (forwarded !== update) update.previous = forwarded?.state === update.state ? forwarded.previous : forwarded;
  task.forwarded = update;
  // The update carries the agent's latest state, so resources can be offered before the scheduler hears of the end.
  task.knownState = task.state;
  if (isTerminal(task.state)) discharge(cluster, task);

  if (!cluster.reaches(framework)) return;
  const record = cluster.updateEncoder.event(task, update);
  for (let copies = isDuplicated(cluster) ? 2 : 1; copies > 0; copies--) {
    cluster.books.counts.updatesSent++;
    framework.stream?.sink.event(record);
  }
}

function isDuplicated({ duplicates, random }: Cluster): boolean {
  if (!duplicates || duplicates.remaining <= 0 || random.fraction() >= duplicates.probability) return false;
  duplicates.remaining--;
  return true;
}

/** One timer serves all tasks, since nearly every update is acknowledged long before it is due again. */
function scheduleSweep(cluster: Cluster, atMs: number, nowMs: number): void {
  if (cluster.resendSweep && cluster.resendSweep.atMs <= atMs) return;
  cluster.resendSweep?.cancel();
  cluster.resendSweep = { atMs, cancel: cluster.clock.setTimer(atMs - nowMs, () => sweep(cluster)) };
}

function sweep(cluster: Cluster): void {
  const nowMs = cluster.clock.wallMs();
  const { resendIntervalMs } = cluster.timing;
  let nextMs = Infinity;
  for (const agent of cluster.agents.values()) {
    for (const task of cluster.loadOn(agent).tasks) {
      if (task.resendAtMs <= nowMs) {
        sendHead(cluster, task, nowMs, Math.min(task.resendWaitMs * 2, resendIntervalMs * MAX_RESEND_FACTOR));
      }
      nextMs = Math.min(nextMs, task.resendAtMs);
    }
  }
  cluster.resendSweep = undefined;
  if (nextMs < Infinity) scheduleSweep(cluster, Math.max(nextMs, nowMs + resendIntervalMs * SWEEP_SPACING), nowMs);
}

/** Gives its resources back to its agent. */
export function discharge(cluster: Cluster, task: Task): void {
  if (!task.isCharged) return;
  task.isCharged = false;
  free(cluster, task.agent, task.resources);
  noteFreed(cluster, task.agent, task.resources);
}

/** An update that the master makes itself: it has no uuid, and is sent at most once. */
export function sendMasterUpdate(cluster: Cluster, framework: Framework, status: TaskStatus): void {
  if (!cluster.reaches(framework)) return;
  cluster.books.counts.updatesSent++;
  const stamped = { ...status, source: Source.SOURCE_MASTER, timestamp: cluster.clock.wallMs() / 1000 };
  cluster.send(framework, { type: EventType.UPDATE, update: { status: stamped } });
}

/** Repeats the state of the update that was last forwarded. */
export function sendLatestState(cluster: Cluster, task: Task, reason: Reason, message: string): void {
  const { forwarded, agent, framework } = task;
  const state = forwarded?.state ?? State.TASK_STAGING;
  const { source, healthy, checkStatus } = forwarded?.details ?? NO_DETAILS;
  const hasContainer = forwarded !== undefined && source === undefined;
  if (!hasContainer) {
    const ids = { task_id: { value: task.id }, agent_id: { value: agent.id } };
    const executor_id = task.executor && { value: task.executor.id };
    const status = { ...ids, executor_id, state, reason, message, healthy, check_status: checkStatus };
    sendMasterUpdate(cluster, framework, status);
  } else if (cluster.reaches(framework)) {
    const details = { reason, message, healthy, checkStatus };
    const record = cluster.updateEncoder.event(task, {
      serial: undefined,
      state,
      details,
      wallMs: cluster.clock.wallMs(),
    });
    cluster.books.counts.updatesSent++;
    framework.stream?.sink.event(record);
  }
}
