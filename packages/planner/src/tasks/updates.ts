import { fateOf, healthOf, taskStateOf, type Fate, type TaskState } from '@paceline/core';
import type { MesosTaskState, StatusUpdate } from '@paceline/mesos/codec';
import { noteFailedStart } from '../fleet.js';
import { reviewInstance } from '../jobs/instances.js';
import type { Task } from '../model/task.js';
import type { TaskStatus } from '../records.js';
import { meetUnknownTask } from '../recovery/restore.js';
import { watchDoubt } from '../recovery/replacing.js';
import { noteStray } from '../recovery/strays.js';
import type { State } from '../state.js';
import { dropTask, retally, setStatus } from './bookkeeping.js';
import { settleLaunch } from './launches.js';
import { isFailure, noteSoundRun, recordFailure, recordSuccess } from './outcomes.js';
import { scheduleKill, stopTask } from './stopping.js';

const ORDER_OF_LIFE: Partial<Record<TaskState, number>> = { launched: 0, starting: 1, running: 2, killing: 3 };
/** Gives an executor that does keep the time limit the chance to do so first. */
const TIME_LIMIT_SLACK_MS = 1000;

export function applyUpdate(state: State, update: StatusUpdate): void {
  const mesosState = update.state;
  if (!mesosState) return;
  state.reconciler.noteUpdate(update);
  state.kills.noteUpdate(update, state.nowMs);
  const task = state.tasks.get(update.taskId) ?? meetUnknownTask(state, update);
  if (!task) {
    noteStray(state, update, fateOf(mesosState));
    return;
  }
  const fate = update.reason === 'REASON_INVALID_OFFERS' ? 'ended' : fateOf(mesosState);
  // "I do not know it" is the one answer that does not show that the ACCEPT landed.
  if (task.launch && (fate === 'live' || update.reason !== 'REASON_RECONCILIATION')) settleLaunch(state, task.launch);
  const status = nextStatus(task, update, mesosState, fate, state.nowMs);
  if (status) changeTask(state, task, status, fate);
}

/** Undefined when the update says nothing new, so that reconciling unchanged tasks costs no write. */
function nextStatus(
  task: Task,
  update: StatusUpdate,
  mesosState: MesosTaskState,
  fate: Fate,
  nowMs: number,
): TaskStatus | undefined {
  const before = task.status;
  const state = taskStateOf(mesosState);
  // Only some updates carry health, and its absence takes nothing back.
  const health = update.healthy === undefined ? before.health : healthOf(update);
  if (fate === task.fate && health === before.health && mesosState === (before.mesosState ?? 'TASK_STAGING')) {
    return undefined;
  }
  const staysLive = fate === 'live' && task.fate === 'live';
  if (staysLive && (ORDER_OF_LIFE[state] ?? 0) < (ORDER_OF_LIFE[before.state] ?? 0)) return undefined;
  const staysInDoubt = fate === 'in-doubt' && task.fate === 'in-doubt';
  return {
    state,
    mesosState,
    health,
    reason: update.reason,
    message: update.message,
    sinceMs: staysInDoubt ? before.sinceMs : nowMs,
    reached: furthestReached(before.reached, state, update),
    stop: before.stop,
    givenUp: before.givenUp && fate !== 'live',
    ended: fate === 'ended',
  };
}

function furthestReached(before: TaskStatus['reached'], state: TaskState, update: StatusUpdate): TaskStatus['reached'] {
  if (before === 'running' || state === 'running') return 'running';
  const isFromAgent = update.uuid !== undefined && update.state !== 'TASK_DROPPED';
  return isFromAgent || state === 'starting' ? 'agent' : before;
}

function changeTask(state: State, task: Task, status: TaskStatus, fate: Fate): void {
  const before = task.status;
  const wasInDoubt = task.fate === 'in-doubt';
  const instance = task.seat?.instance;
  if (instance && instance.failuresInARow > 0) noteSoundRun(state, instance, before);
  setStatus(state, task, status, fate);
  if (fate === 'ended') {
    judgeEnd(state, task);
    dropTask(state, task);
  } else if (fate === 'in-doubt') {
    watchDoubt(state, task);
  } else if (wasInDoubt) {
    state.doubts.forget(task);
    // Its place under a constraint may have gone to another task meanwhile.
    if (before.givenUp && !state.isHeld && instance?.job.rules.allowance(task.node) === 0)
      stopTask(state, task, 'surplus');
    scheduleKill(state, task);
  }
  if (status.reached === 'running' && before.reached !== 'running') {
    state.protection.recordGoodStart();
    watchTimeLimit(state, task);
  }
  if (instance) reviewInstance(state, instance);
  else retally(state, task);
}

function judgeEnd(state: State, task: Task): void {
  const { status, seat } = task;
  if (!seat) return;
  if (status.state === 'succeeded' && !seat.instance.job.isService) {
    if (status.stop?.cause !== 'replaced') recordSuccess(state, seat.instance);
  } else if (isFailure(status) && !(state.isHeld && status.state === 'lost')) {
    // While a restore is held, a task that is gone has most likely finished since the backup.
    if (status.mesosState === 'TASK_FAILED' && status.reached !== 'running') noteFailedStart(state, task);
    recordFailure(state, task);
  }
}

/** Mesos' own executors keep a task's time limit. A custom one may not. */
export function watchTimeLimit(state: State, task: Task): void {
  const spec = task.seat?.template.spec;
  if (!spec?.executor || spec.timeLimitMs === undefined) return;
  const { taskId } = task;
  state.timers.add(task.status.sinceMs + spec.timeLimitMs + TIME_LIMIT_SLACK_MS, () => {
    const overdue = state.tasks.get(taskId);
    if (!overdue?.seat) return;
    stopTask(state, overdue, 'time-limit');
    reviewInstance(state, overdue.seat.instance);
  });
}
