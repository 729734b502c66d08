import type { TaskView } from '@paceline/api';
import { formatTaskId } from '@paceline/taskbuilder';
import { timeText } from '@paceline/text';
import type { TaskRecord } from '../records/stored.js';

export function taskView(record: TaskRecord): TaskView {
  const { job, instance, version, execution, agentId, hostname, ports, status } = record;
  const { state, mesosState, health, reason, message, ended } = status;
  return {
    taskId: formatTaskId(job, instance, record.run),
    job,
    instance,
    version: Math.max(0, version),
    execution,
    state,
    mesosState,
    // Nobody has checked it since the master lost sight of it.
    health: state === 'lost' || state === 'unreachable' ? 'unknown' : health,
    reason,
    message,
    stopCause: status.stop?.cause,
    ended,
    agentId,
    hostname,
    ports,
    launchedAt: timeText(record.launchedAtMs),
    since: timeText(status.sinceMs),
  };
}
