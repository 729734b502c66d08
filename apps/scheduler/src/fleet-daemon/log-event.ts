import { parseStatusTime } from '@paceline/fleet';
import type { FleetEvent } from '@paceline/fleet';
import type { Logger } from 'pino';

export function logFleetEvent(log: Logger, event: FleetEvent): void {
  switch (event.type) {
    case 'read': {
      const { status, lastStatusUpdatedTime } = event.record;
      log.debug({ status, since: parseStatusTime(lastStatusUpdatedTime) }, 'Read the fleet status');
      break;
    }
    case 'read-failed':
      log.error(
        { status: event.lastKnown, ...errorFields(event.error) },
        'Could not read the fleet status; the last known one stands',
      );
      break;
    case 'changed':
      log.info({ from: event.from, to: event.to }, 'Changed the fleet status');
      break;
    case 'race-lost':
      log.warn(
        { from: event.from, to: event.to },
        'Another writer changed the fleet status first; the next round acts on it',
      );
      break;
    case 'handler-started':
      log.info({ transition: event.transition }, 'Running the handler');
      break;
    case 'handler-failed':
      log.error(
        { transition: event.transition, ...errorFields(event.error) },
        'The handler failed; the next round runs it again',
      );
      break;
    case 'handler-interrupted':
      log.warn({ transition: event.transition, by: event.by }, 'The transition was interrupted');
      break;
    case 'round-failed':
      log.error(errorFields(event.error), 'The round failed; the next one tries again');
      break;
  }
}

/** Not the whole error: those of the AWS SDK can carry the response and the signed request. */
export function errorFields(error: unknown): { error: string; code?: unknown } {
  if (!(error instanceof Error)) return { error: String(error) };
  return { error: error.message, code: 'code' in error ? error.code : error.name };
}
