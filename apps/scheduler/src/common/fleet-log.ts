import { parseStatusTime } from '@paceline/fleet';
import type { FleetEvent } from '@paceline/fleet';
import type { Level, Logger } from 'pino';

const LINES: Record<FleetEvent['type'], readonly [Level, string]> = {
  read: ['debug', 'Read the fleet status'],
  'read-failed': ['error', 'Could not read the fleet status; the last known one stands'],
  changed: ['info', 'Changed the fleet status'],
  'race-lost': ['warn', 'Another writer changed the fleet status first; the next round acts on it'],
  'handler-started': ['info', 'Running the handler'],
  'handler-failed': ['error', 'The handler failed; the next round runs it again'],
  'handler-interrupted': ['warn', 'The transition was interrupted'],
  'round-failed': ['error', 'The round failed; the next one tries again'],
};

export function logFleetEvent(log: Logger, event: FleetEvent): void {
  const [level, message] = LINES[event.type];
  log[level]({ ...fieldsOf(event), ...('error' in event && errorFields(event.error)) }, message);
}

function fieldsOf(event: FleetEvent): object {
  if (event.type === 'read-failed') return { status: event.lastKnown };
  if (event.type !== 'read') return { ...event, type: undefined };
  return { status: event.record.status, since: parseStatusTime(event.record.lastStatusUpdatedTime) };
}

/** Not the whole error: those of the AWS SDK can carry the response and the signed request. */
export function errorFields(error: unknown): { error: string; code?: unknown } {
  if (!(error instanceof Error)) return { error: String(error) };
  return { error: error.message, code: 'code' in error ? error.code : error.name };
}
