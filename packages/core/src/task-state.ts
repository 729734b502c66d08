import type { MesosTaskState, StatusUpdate } from '@paceline/mesos/codec';

export type TaskState =
  'launched' | 'starting' | 'running' | 'killing' | 'succeeded' | 'failed' | 'killed' | 'lost' | 'unreachable';

export type Health = 'healthy' | 'unhealthy' | 'unknown';

/** `live`: Mesos holds the task. `in-doubt`: it may be running, and may come back. `ended`: it is over for good. */
export type Fate = 'live' | 'in-doubt' | 'ended';

const MEANINGS: Readonly<Record<MesosTaskState, { readonly state: TaskState; readonly fate: Fate }>> = {
  TASK_STAGING: { state: 'launched', fate: 'live' },
  TASK_STARTING: { state: 'starting', fate: 'live' },
  TASK_RUNNING: { state: 'running', fate: 'live' },
  TASK_KILLING: { state: 'killing', fate: 'live' },
  TASK_FINISHED: { state: 'succeeded', fate: 'ended' },
  TASK_FAILED: { state: 'failed', fate: 'ended' },
  TASK_ERROR: { state: 'failed', fate: 'ended' },
  TASK_KILLED: { state: 'killed', fate: 'ended' },
  TASK_DROPPED: { state: 'lost', fate: 'ended' },
  TASK_GONE: { state: 'lost', fate: 'ended' },
  TASK_LOST: { state: 'lost', fate: 'in-doubt' },
  TASK_GONE_BY_OPERATOR: { state: 'lost', fate: 'in-doubt' },
  TASK_UNKNOWN: { state: 'lost', fate: 'in-doubt' },
  TASK_UNREACHABLE: { state: 'unreachable', fate: 'in-doubt' },
};

export function taskStateOf(mesosState: MesosTaskState): TaskState {
  return MEANINGS[mesosState].state;
}

export function fateOf(mesosState: MesosTaskState): Fate {
  return MEANINGS[mesosState].fate;
}

export function healthOf({ healthy }: Pick<StatusUpdate, 'healthy'>): Health {
  if (healthy === undefined) return 'unknown';
  return healthy ? 'healthy' : 'unhealthy';
}
