// What a job may come to run without another submission. A team's change is judged by it.
import type { JobSpec } from '@paceline/jobspec';
import type { Job } from '../jobs/job.js';
import { availableVersions, versionToReturnTo } from '../workloads/results.js';

export interface JobReach {
  readonly spec: JobSpec;
  readonly isStopped: boolean;
  /** The pools of its children, which stay where they are when a template moves. */
  readonly childPools: readonly string[];
  /** The earlier specs that an unfinished update keeps running, or may return to by itself. */
  readonly earlier: readonly JobSpec[];
  /** What the job would return to if its next update failed. */
  readonly fallback: JobSpec | undefined;
}

export function reachOf(job: Job, children: readonly Job[]): JobReach {
  const fallback = job.unfinishedUpdate ? versionToReturnTo(job) : availableVersions(job).at(-1);
  const returning = fallback && job.unfinishedUpdate && job.policy.update.autoRollback ? [fallback] : [];
  const earlier = [...new Set([...job.heldBackVersions, ...returning])].map(({ spec }) => spec);
  const childPools = [...new Set(children.map(({ pool }) => pool.name))];
  return { spec: job.spec, childPools, isStopped: job.record.goal !== 'run', earlier, fallback: fallback?.spec };
}
