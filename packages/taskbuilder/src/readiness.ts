import type { TaskSpec } from './task-spec.js';

export const READINESS_DEFAULTS = { delayMs: 1000, intervalMs: 5000, timeoutMs: 5000 } as const;

/**
 * Whether Mesos can run this task's readiness check. If not, the check is left out of the task, and is the
 * scheduler's to run: the Docker executor aborts on a task that has one, and a custom executor may ignore it.
 */
export function isCheckedByMesos(spec: { container?: { type?: string }; executor?: object }): boolean {
  return spec.container?.type !== 'docker' && !spec.executor;
}

/** The check's waits, with the defaults filled in. */
export function readinessWaitsOf(
  readiness: NonNullable<TaskSpec['readiness']>,
): Record<keyof typeof READINESS_DEFAULTS, number> {
  return {
    delayMs: readiness.delayMs === 'none' ? 0 : readiness.delayMs || READINESS_DEFAULTS.delayMs,
    intervalMs: readiness.intervalMs || READINESS_DEFAULTS.intervalMs,
    timeoutMs: readiness.timeoutMs || READINESS_DEFAULTS.timeoutMs,
  };
}
