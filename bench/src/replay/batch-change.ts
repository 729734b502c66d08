// How an update of a batch job is replayed, so that it runs again only what it did in the trace.
import { isDeepStrictEqual } from 'node:util';
import type { JobShape } from '@paceline/trace';
import { RequestError, type ApiClient, type JobFile } from '../harness/api-client.js';
import type { ReplayedJob } from './replayed-job.js';

export interface BatchChange {
  readonly shape: JobShape;
  readonly rerun: 'unfinished' | undefined;
  readonly fileOf: (shape: JobShape) => JobFile;
}

/**
 * `rerun=all` is never needed, since a trace holds each execution as a job of its own. A trace of version 1 can hold
 * a new task that left running and failed instances alone, which the scheduler does not offer. The job then keeps
 * the task that it has, unless the new one has other needs and there is no such instance.
 */
export async function changeBatch(api: ApiClient, job: ReplayedJob, change: BatchChange): Promise<void> {
  const { shape, rerun, fileOf } = change;
  const { name } = job;
  const { counts } = await api.call('getJob', { name });
  const hasNewNeeds = !isDeepStrictEqual(needsOf(shape), needsOf(job.sentShape));
  const hasNothingToRepeat = counts.failed + counts.starting + counts.running === 0;
  if (hasNewNeeds && !rerun) job.isApproximate = true;
  const isNewTask = rerun !== undefined || (hasNewNeeds && hasNothingToRepeat);
  const sent = isNewTask ? shape : { ...shape, ...needsOf(job.sentShape), revision: job.sentShape.revision };
  const file = fileOf(sent);
  try {
    await api.call('submitJob', { name, query: { rerun: isNewTask ? 'unfinished' : undefined }, body: file });
    job.sentShape = sent;
  } catch (error) {
    if (!(error instanceof RequestError) || error.code !== 'ambiguous-change') throw error;
    // It has finished sooner than it did in the trace, and must not run again for that.
    await api.call('scaleJob', { name, body: { instances: file.instances ?? shape.instances } });
  }
}

function needsOf({ resources, ports, constraints }: JobShape): Pick<JobShape, 'resources' | 'ports' | 'constraints'> {
  return { resources, ports, constraints };
}
