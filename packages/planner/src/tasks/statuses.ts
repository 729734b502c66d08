// What an update from Mesos means for a task's status.
import { fateOf, healthOf, taskStateOf, type Fate, type TaskState } from '@paceline/core';
import { UpdateBatch, type MesosTaskState, type StatusReport } from '@paceline/mesos/codec';
import { hasFailedItsCheck, isOverdue } from './causes.js';
import { readinessAfter } from './readiness.js';
import type { Task } from './task.js';
import type { TaskStatus } from '../records/stored.js';

const ORDER_OF_LIFE: Partial<Record<TaskState, number>> = { launched: 0, starting: 1, running: 2, killing: 3 };
const MAX_MESSAGE_LENGTH = 4096;
/** The agent never tried to start the task. For any other reason it tried, or refused, and would again. */
const BLAMELESS_DROPS = new Set([
  'REASON_AGENT_RESTARTED',
  'REASON_AGENT_DRAINING',
  'REASON_AGENT_DISCONNECTED',
  'REASON_RECONCILIATION',
  'REASON_RESOURCES_UNKNOWN',
]);

const hasLongMessage = ({ message = '' }: StatusReport): boolean => message.length > MAX_MESSAGE_LENGTH;

/** Keeps both ends of a long message, since the cause is often last. */
export function withShortMessages(updates: UpdateBatch): UpdateBatch {
  if (!updates.reports.some(hasLongMessage)) return updates;
  const half = MAX_MESSAGE_LENGTH / 2;
  const reports = updates.reports.map((report) => {
    const { message = '' } = report;
    if (!hasLongMessage(report)) return report;
    // Through bytes, because a slice would keep the whole message in memory.
    return { ...report, message: Buffer.from(`${message.slice(0, half - 1)}…${message.slice(-half)}`).toString() };
  });
  return new UpdateBatch(updates, reports, updates.timestampsSeconds);
}

/** A task whose agent was removed for good has ended, as has one whose launch the master refused. */
export function fateAfter({ reason }: StatusReport, mesosState: MesosTaskState): Fate {
  if (reason === 'REASON_INVALID_OFFERS' || mesosState === 'TASK_GONE_BY_OPERATOR') return 'ended';
  return mesosState === 'TASK_LOST' && reason === 'REASON_AGENT_REMOVED' ? 'ended' : fateOf(mesosState);
}

/** Undefined when the update says nothing new, so that reconciling unchanged tasks costs no write. */
export function nextStatus(
  task: Task,
  report: StatusReport,
  mesosState: MesosTaskState,
  fate: Fate,
  nowMs: number,
): TaskStatus | undefined {
  const before = task.status;
  const isRefused = mesosState === 'TASK_DROPPED' && isRefusedByAgent(report) && !before.stop;
  const state = isRefused ? 'failed' : taskStateOf(mesosState);
  // Only some updates carry health, and its absence takes nothing back.
  const health = report.healthy === undefined ? before.health : healthOf(report);
  const outline = task.assignment?.template.outline;
  const readiness = readinessAfter(before.readiness, report, outline);
  if (fate === task.fate && health === before.health && mesosState === (before.mesosState ?? 'TASK_STAGING')) {
    if (readiness === before.readiness) return undefined;
    // One failure in the place of another restarts no wait.
    if (readiness?.state !== 'passing' && before.readiness?.state !== 'passing') return { ...before, readiness };
  }
  const staysLive = fate === 'live' && task.fate === 'live';
  if (staysLive && (ORDER_OF_LIFE[state] ?? 0) < (ORDER_OF_LIFE[before.state] ?? 0)) return undefined;
  const staysInDoubt = fate === 'in-doubt' && task.fate === 'in-doubt';
  const isTimed = outline?.timeLimitMs !== undefined || readiness !== undefined;
  // A running task from a store of format 1 has only the time of its last change.
  const ranAtMs = before.reached === 'running' ? before.sinceMs : state === 'running' ? nowMs : undefined;
  const status: TaskStatus = {
    state,
    mesosState,
    health,
    readiness,
    reason: report.reason,
    message: report.message,
    sinceMs: staysInDoubt ? before.sinceMs : nowMs,
    runningSinceMs: before.runningSinceMs ?? (isTimed ? ranAtMs : undefined),
    reached: furthestReached(before.reached, state, report),
    stop: before.stop,
    givenUp: before.givenUp && fate !== 'live',
    ended: fate === 'ended',
  };
  if (state !== 'killed' || !(isOverdue(status) || hasFailedItsCheck(status))) return status;
  const reason = status.stop?.cause === 'time-limit' ? 'REASON_MAX_COMPLETION_TIME_REACHED' : status.reason;
  return { ...status, state: 'failed', reason };
}

function isRefusedByAgent({ needsAck, reason }: StatusReport): boolean {
  return needsAck && !BLAMELESS_DROPS.has(reason ?? '');
}

function furthestReached(before: TaskStatus['reached'], state: TaskState, report: StatusReport): TaskStatus['reached'] {
  if (before === 'running' || state === 'running') return 'running';
  const isFromAgent = report.needsAck && (report.state !== 'TASK_DROPPED' || state === 'failed');
  return isFromAgent || state === 'starting' ? 'agent' : before;
}
