import { parseStatusTime } from '@paceline/fleet';
import type { FleetEvent } from '@paceline/fleet';
import type { Logger } from 'pino';

export function logFleetEvent(log: Logger, event: FleetEvent): void {
  switch (event.type) {
    case 'read': {
      const { status, lastStatusUpdatedTime } = event.record;
      return log.debug({ status, since: parseStatusTime(lastStatusUpdatedTime) }, 'Read the fleet status');
    }
    case 'read-failed':
      return log.error(
        { status: event.lastKnown, ...describe(event.error) },
        'Could not read the fleet status; the last known one stands',
      );
    case 'changed':
      return log.info({ from: event.from, to: event.to }, 'Changed the fleet status');
    case 'race-lost':
      return log.warn(
        { from: event.from, to: event.to },
        'Another writer changed the fleet status first; the next round acts on it',
      );
    case 'handler-started':
      return log.info({ transition: event.transition }, 'Running the handler');
    case 'handler-failed':
      return log.error(
        { transition: event.transition, ...describe(event.error) },
        'The handler failed; the next round runs it again',
      );
    case 'handler-interrupted':
      return log.warn({ transition: event.transition, by: event.by }, 'The transition was interrupted');
    case 'round-failed':
      return log.error(describe(event.error), 'The round failed; the next one tries again');
  }
}

/** Not the whole error: those of the AWS SDK can carry the response and the signed request. */
export function describe(error: unknown): { error: string; code?: unknown } {
  if (!(error instanceof Error)) return { error: String(error) };
  return { error: error.message, code: 'code' in error ? error.code : error.name };
}
