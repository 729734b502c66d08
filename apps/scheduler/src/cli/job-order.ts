// The order in which jobs that are given together are sent, and the cycles among them.
import type { JobFile } from '@paceline/jobspec';

export interface JobOrder {
  /** Each job comes after its parents, and otherwise as it was given. */
  readonly ordered: JobFile[];
  /** By a job on a cycle: the names from it through each parent and back to it. */
  readonly cycles: Map<JobFile, string[]>;
}

/** A tangle of jobs has a cycle for each of its edges, and the first few show what is wrong. */
const MAX_CYCLES = 10;

export async function orderJobs(jobs: readonly JobFile[]): Promise<JobOrder> {
  const { dependenciesOf } = await import('@paceline/jobspec');
  const byName = new Map(jobs.map((job) => [job.name, job]));
  const done = new Set<JobFile>();
  const cycles = new Map<JobFile, string[]>();
  // The way up from the job in hand. It is a list and not the call stack, since a chain may have any length.
  const way: { job: JobFile; parents: JobFile[] }[] = [];
  const depths = new Map<JobFile, number>();

  const visit = (job: JobFile): void => {
    if (done.has(job)) return;
    const depth = depths.get(job);
    if (depth === undefined) {
      depths.set(job, way.length);
      const parents = dependenciesOf(job.after).flatMap((one) => byName.get(one.job) ?? []);
      way.push({ job, parents: parents.reverse() });
    } else if (cycles.size < MAX_CYCLES && !cycles.has(job)) {
      cycles.set(job, [...way.slice(depth).map((step) => step.job.name), job.name]);
    }
  };
  for (const job of jobs) {
    visit(job);
    for (let step = way.at(-1); step; step = way.at(-1)) {
      const parent = step.parents.pop();
      if (parent) visit(parent);
      else {
        done.add(step.job);
        way.pop();
      }
    }
  }
  return { ordered: [...done], cycles };
}
