import { fateOf, type Fate } from '@paceline/core';
import type { StatusUpdate } from '@paceline/mesos/codec';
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
import { fateAfter, nextStatus } from './statuses.js';
import { scheduleKill, stopTask } from './stopping.js';
import { watchTimeLimit } from './time-limits.js';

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
  const fate = fateAfter(update, mesosState);
  if (update.reason === 'REASON_AGENT_DRAINING') state.cluster.agents.noteInactive(task.agentId);
  // "I do not know it" is the one answer that does not show that the ACCEPT landed.
  if (task.launch && (fate === 'live' || update.reason !== 'REASON_RECONCILIATION')) settleLaunch(state, task.launch);
  const status = nextStatus(task, update, mesosState, fate, state.nowMs);
  if (status) changeTask(state, task, status, fate);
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
    state.tasksInDoubt.delete(task);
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
    if (status.state === 'failed' && status.reached === 'agent') noteFailedStart(state, task);
    recordFailure(state, task);
  }
}
