import type { TaskView } from '@paceline/api';
import { formatTaskId } from '@paceline/taskbuilder';
import { timeText } from '@paceline/text';
import type { TaskRecord } from '../records/stored.js';
import { messageOf } from '../tasks/causes.js';
import { sidecarViews } from './sidecars.js';

/** Tasks that are listed together mostly share their times, and writing one costs more than the rest of a view. */
function repeatingTimeText(): typeof timeText {
  let last = { ms: NaN, text: '' };
  return (ms) => (ms === last.ms ? last : (last = { ms, text: timeText(ms) })).text;
}

const launchedAtText = repeatingTimeText();
const sinceText = repeatingTimeText();

export function taskView(record: TaskRecord): TaskView {
  const { job, instance, version, execution, agentId, hostname, ports, status } = record;
  const { state, mesosState, health, reason, ended } = status;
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
    ...(status.readiness &&
      state === 'running' && { readiness: status.readiness.state, readinessFault: status.readiness.fault }),
    reason,
    message: messageOf(status),
    mesosMessage: status.message,
    stopCause: status.stop?.cause,
    ended,
    agentId,
    hostname,
    ports,
    ...(status.members && { sidecars: sidecarViews(formatTaskId(job, instance, record.run), status) }),
    launchedAt: launchedAtText(record.launchedAtMs),
    since: sinceText(status.sinceMs),
  };
}
