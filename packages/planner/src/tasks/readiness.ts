// What the result of a readiness check means for its task.
import type { CheckResult, StatusReport } from '@paceline/mesos/codec';
import { isCheckedByMesos, type ReadinessSpec, type TaskSpec } from '@paceline/taskbuilder';
import type { Readiness } from '../records/stored.js';

const PENDING: Readiness = { state: 'pending' };
const PASSING: Readiness = { state: 'passing' };

/** What a check that did not pass found, in words. Undefined for a pass. */
function faultOf(result: CheckResult, check: ReadinessSpec): string | undefined {
  if (result === 'empty') return 'no answer';
  if ('exitCode' in result) return result.exitCode === 0 ? undefined : `exit code ${result.exitCode}`;
  if ('connected' in result) return result.connected ? undefined : 'no connection';
  const { statusCode } = result;
  const statuses = check.type === 'http' ? check.statuses : undefined;
  const isPass = statuses ? statuses.includes(statusCode) : statusCode >= 200 && statusCode < 400;
  return isPass ? undefined : `status ${statusCode}`;
}

export function readinessOf(result: CheckResult, check: ReadinessSpec): Readiness {
  const fault = faultOf(result, check);
  return fault === undefined ? PASSING : { state: 'failing', fault };
}

export function isSameReadiness(a: Readiness | undefined, b: Readiness | undefined): boolean {
  return a === b || (a?.state === b?.state && a?.fault === b?.fault);
}

/** A task's readiness after an update from Mesos. It is `before` itself if nothing has changed. */
export function readinessAfter(
  before: Readiness | undefined,
  { check: result }: StatusReport,
  task: TaskSpec | undefined,
): Readiness | undefined {
  if (!task?.readiness) return before;
  // A check that a custom executor reports is its own, and not ours.
  if (result === undefined || !isCheckedByMesos(task)) return before ?? PENDING;
  // Mesos sends an empty result with a task's first updates, before any check has run.
  if (result === 'empty' && (before ?? PENDING).state === 'pending') return before ?? PENDING;
  const after = readinessOf(result, task.readiness);
  return isSameReadiness(before, after) ? before : after;
}
