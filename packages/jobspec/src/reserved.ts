import type { JobFile } from './job-spec.js';

/** Whether any task of the job can run only on resources that are reserved for a role. */
export function needsReservation(file: JobFile): boolean {
  return [file, ...Object.values(file.overrides ?? {})].some(({ reservations }) => reservations === 'reserved');
}
