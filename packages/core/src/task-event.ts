import type { MesosTaskState, StatusReason, StatusSource, StatusUpdate } from '@paceline/mesos/codec';
import { healthOf, taskStateOf, type Health, type TaskState } from './task-state.js';

export interface TaskEvent {
  /** The update's uuid. Updates that the master makes have none. */
  readonly id: string | undefined;
  readonly taskId: string;
  /** Undefined, like `mesosState`, for a state that a later Mesos added. */
  readonly state: TaskState | undefined;
  readonly mesosState: MesosTaskState | undefined;
  /** RFC 3339, by the clock of whoever made the update. */
  readonly time: string;
  readonly agentId: string | undefined;
  readonly hostname: string | undefined;
  readonly message: string | undefined;
  readonly reason: StatusReason | undefined;
  readonly source: StatusSource | undefined;
  readonly health: Health;
}

/** RFC 3339 has four digits for the year. */
const YEAR_10000_MS = Date.UTC(10_000, 0);

/** `nowMs` stands in for a timestamp that is absent or no date. */
export function taskEvent(update: StatusUpdate, hostname: string | undefined, nowMs: number): TaskEvent {
  const stampedMs = (update.timestampSeconds ?? NaN) * 1000;
  return {
    id: update.uuid?.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-'),
    taskId: update.taskId,
    state: update.state && taskStateOf(update.state),
    mesosState: update.state,
    time: new Date(stampedMs >= 0 && stampedMs < YEAR_10000_MS ? stampedMs : nowMs).toISOString(),
    agentId: update.agentId,
    hostname,
    message: update.message,
    reason: update.reason,
    source: update.source,
    health: healthOf(update),
  };
}
