// Which instances of a batch job have failed for good. That outlives the history of their tasks, which tells why.
import type { Job } from '../jobs/job.js';
import { failureFlags } from '../jobs/progress.js';
import { Refusal } from '../records/refusal.js';
import { checkHasOutcomes } from '../workloads/submission.js';
import type { FailedInstances } from './types.js';

export function failedInstances(job: Job, execution = job.record.execution): FailedInstances {
  const { name, record, failedExecutions } = job;
  checkHasOutcomes(job);
  const present = {
    execution: record.execution,
    instances: job.spec.instances,
    failed: job.outcomes.failed,
    belowRun: undefined,
    pages: job.progress.pagesWithFailures(),
  };
  const all = [present, ...failedExecutions.toReversed()];
  const meant = all.find((one) => one.execution === execution);
  if (!meant) {
    const kept = all.map((one) => one.execution).join(', ');
    const cause = `Job ${name} knows of no failed instance in an execution ${execution}.`;
    throw new Refusal('execution-not-found', `${cause} Choose one of these: ${kept}.`);
  }
  return {
    jobId: job.id,
    execution,
    failed: meant.failed,
    belowRun: meant.belowRun,
    revision: meant === present ? `${record.updatedAtMs} ${record.executionFirstRun}` : 'ended',
    executions: all.map(({ execution, instances, failed }) => ({ execution, instances, failed })),
    flags: () => failureFlags(meant.pages, meant.instances),
  };
}
