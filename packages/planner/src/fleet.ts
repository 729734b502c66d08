// The switches that hold for every job: the fleet's status, paused launches, and the hold after a restore.
import type { FleetStatus } from '@paceline/fleet';
import { reviewAllInstances } from './jobs/review.js';
import type { Task } from './model/task.js';
import type { SchedulerRecord } from './records.js';
import { timeText, type State } from './state.js';

export function changeGates(state: State, changes: Partial<SchedulerRecord>): void {
  const { isHeld, isFleetStopping } = state;
  state.scheduler = { ...state.scheduler, ...changes };
  state.launchingSinceMs = state.nowMs;
  const mayKillMore = isHeld !== state.isHeld || isFleetStopping !== state.isFleetStopping;
  for (const job of state.jobs.values()) {
    if (mayKillMore) reviewAllInstances(state, job);
    else state.touch(job);
  }
}

export function setFleetStatus(state: State, status: FleetStatus, atMs: number = state.nowMs): void {
  const protectedBy = status === 'PROTECTED' ? state.protection.failures : [];
  state.protection.reset();
  state.outbox.notices.push({ type: 'fleet', status });
  changeGates(state, { fleet: { status, lastStatusUpdatedTime: timeText(atMs) }, protectedBy });
}

export function noteFailedStart(state: State, { job, agentId, hostname, taskId, status }: Task): void {
  const { reason, message } = status;
  const failure = { job, agentId, hostname, taskId, reason, message, atMs: state.nowMs };
  if (!state.protection.recordFailedStart(failure) || state.scheduler.fleet.status !== 'RUNNING') return;
  setFleetStatus(state, 'PROTECTED');
  const cause = 'Tasks of several jobs keep failing to start on several agents, so only rollbacks are launched.';
  state.warn(
    'fleet-protected',
    `${cause} See \`paceline fleet status\`, mend the cause, and run \`paceline fleet start\`.`,
  );
}
