// What a job's record says of its gang's attempts.
import type { Need } from '@paceline/taskbuilder';
import type { AttemptRecord } from '../records/stored.js';
import type { Job } from './job.js';
import type { Template } from './template.js';

/** The latest attempt, unless the job has been told to run again since. */
export function attemptOf({ record: { attempt, executionFirstRun } }: Job): AttemptRecord | undefined {
  return attempt && attempt.firstRun >= executionFirstRun ? attempt : undefined;
}

export function isMemberOf(attempt: AttemptRecord | undefined, { run }: { readonly run: number }): boolean {
  return attempt !== undefined && run >= attempt.firstRun && run < attempt.firstRun + attempt.size;
}

/** Attempts are counted from 1 in each execution. */
export function nextAttemptNumberOf({ record: { attempt, execution } }: Job): number {
  return attempt?.execution === execution ? attempt.number + 1 : 1;
}

/** What a pool is charged for all these members. */
export function chargeOf(members: readonly { readonly template: Template }[]): Need {
  const scalars = new Map<string, number>();
  for (const { name, milli } of members.flatMap(({ template }) => template.need.scalarsMilli))
    scalars.set(name, milli + (scalars.get(name) ?? 0));
  const scalarsMilli = [...scalars].map(([name, milli]) => ({ name, milli }));
  return { scalarsMilli, revocableCpusMilli: 0, dynamicPorts: 0, staticPorts: [] };
}
