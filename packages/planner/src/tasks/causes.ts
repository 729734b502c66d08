// Why a task is ending. Mesos says the same of every kill, whoever asked for it.
import type { StopCause, TaskStatus } from '../records/stored.js';
import { failedMemberOf } from './members.js';

const STOP_WORDS: Readonly<Record<StopCause, string>> = {
  'job-stopped': 'Its job was stopped',
  'scaled-down': 'Its job was scaled down',
  replaced: 'A change to its job replaced it',
  drained: 'Its host was drained',
  'drain-deadline': "Its host's drain reached its deadline",
  surplus: 'Its job no longer needed it',
  'fleet-stopped': 'The fleet was stopped',
  'time-limit': 'It ran past its time limit',
  'launch-timeout': 'It did not start within its launch timeout',
  'given-up': 'It was out of reach, and an operator gave it up',
  killed: 'An operator killed it',
  preempted: 'It was preempted to make room for other work',
  gang: 'Its gang was stopped as a whole',
  restarted: 'An operator restarted its instance',
};

/** It was stopped for taking too long, which is its own failure. */
export function isOverdue({ stop }: TaskStatus): boolean {
  return stop?.cause === 'time-limit' || stop?.cause === 'launch-timeout';
}

/** The executor kills such a task unasked, and gives no reason. */
export function hasFailedItsCheck({ mesosState, health, stop, reason }: TaskStatus): boolean {
  const isKilled = mesosState === 'TASK_KILLING' || mesosState === 'TASK_KILLED';
  return isKilled && health === 'unhealthy' && !stop && reason !== 'REASON_AGENT_DRAINING';
}

/** Undefined where Mesos' own message tells the cause. */
export function causeInWords(status: TaskStatus): string | undefined {
  const { mesosState, reason, stop, ended } = status;
  if (stop && (!ended || mesosState === 'TASK_KILLED' || stop.cause === 'given-up')) return STOP_WORDS[stop.cause];
  if (reason === 'REASON_MAX_COMPLETION_TIME_REACHED') return STOP_WORDS['time-limit'];
  if (reason === 'REASON_AGENT_DRAINING') return 'Mesos drained its agent';
  const failed = status.members && failedMemberOf(status.members);
  if (failed?.name !== undefined && failed.mesosState === 'TASK_FAILED')
    return `Its sidecar ${failed.name} failed${failed.message ? `: ${failed.message}` : ''}`;
  const subject = failed?.name === undefined ? 'It' : `Its sidecar ${failed.name}`;
  return hasFailedItsCheck(status) ? `${subject} failed its health check` : undefined;
}

export function messageOf(status: TaskStatus): string | undefined {
  return causeInWords(status) ?? status.message;
}
