import { FleetError } from './errors.js';

export const FLEET_STATUSES = [
  'RUNNING',
  'STOP_REQUESTED',
  'STOPPING',
  'STOPPED',
  'START_REQUESTED',
  'STARTING',
  'PROTECTED',
] as const;

export type FleetStatus = (typeof FLEET_STATUSES)[number];
export type FleetRequest = 'STOP_REQUESTED' | 'START_REQUESTED';
export type FleetTransition = 'stop' | 'start';

/** Kept by other programs and passed on as found, so its status may be any text. */
export interface QueueRecord {
  status: string;
  lastStatusUpdatedTime: string;
}

export interface FleetRecord {
  status: FleetStatus;
  /** In the store's own spelling. `parseStatusTime` reads each of them. */
  lastStatusUpdatedTime: string;
  queues?: Record<string, QueueRecord>;
}

const ACCEPTED_FROM: Record<FleetRequest, readonly FleetStatus[]> = {
  STOP_REQUESTED: ['RUNNING', 'PROTECTED', 'START_REQUESTED', 'STARTING'],
  START_REQUESTED: ['STOPPED', 'PROTECTED', 'STOP_REQUESTED', 'STOPPING'],
};

/** A request for where the fleet already is, or is heading, changes nothing. */
export function statusAfterRequest(current: FleetStatus, request: FleetRequest): FleetStatus {
  return ACCEPTED_FROM[request].includes(current) ? request : current;
}

export interface TransitionPath {
  transition: FleetTransition;
  requested: FleetRequest;
  inProgress: FleetStatus;
  done: FleetStatus;
}

const PATHS: readonly TransitionPath[] = [
  { transition: 'stop', requested: 'STOP_REQUESTED', inProgress: 'STOPPING', done: 'STOPPED' },
  { transition: 'start', requested: 'START_REQUESTED', inProgress: 'STARTING', done: 'RUNNING' },
];

/** The transition that a status leaves for the manager to carry out, if any. */
export function unfinishedPath(status: FleetStatus): TransitionPath | undefined {
  return PATHS.find((path) => status === path.requested || status === path.inProgress);
}

/** A handler is shown the request that it serves, not the manager's progress. */
export function statusShownToHandler(status: FleetStatus): FleetRequest | 'UNKNOWN' {
  return PATHS.find((path) => status === path.inProgress)?.requested ?? 'UNKNOWN';
}

export function toFleetStatus(stored: string): FleetStatus {
  const status = FLEET_STATUSES.find((known) => known === stored);
  if (status === undefined) {
    throw new FleetError(
      'status-unknown',
      `The stored fleet status is ${JSON.stringify(stored.slice(0, 100))}. Set it to one of ${FLEET_STATUSES.join(', ')}.`,
    );
  }
  return status;
}
