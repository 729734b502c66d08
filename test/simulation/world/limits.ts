// The referee's rule for limits. It counts from the store alone, so it holds whichever leader made a launch.
import { policyOf, taskOutlineOf, type JobSpec } from '@paceline/jobspec';
import type { Write } from '@paceline/planner';
import type { MemoryStore } from '@paceline/store/testing';
import { asOneTask } from '@paceline/taskbuilder';

const commonOutlines = new WeakMap<JobSpec, ReturnType<typeof taskOutlineOf>>();

/** Every launch looks at every task, and an outline is dear to work out. */
function outlineOf(spec: JobSpec, instance: number) {
  if (spec.overrides) return taskOutlineOf(spec, instance);
  if (!commonOutlines.has(spec)) commonOutlines.set(spec, taskOutlineOf(spec, instance));
  return commonOutlines.get(spec)!;
}

/** Call before the commit is applied. A change later in the same step may rightly leave a pool past its limit. */
export function isJudgedByLimits(writes: readonly Write[], { tasks }: MemoryStore) {
  const mayPassLimits = (write: Write) =>
    write.type === 'pool' ||
    write.type === 'version' ||
    (write.type === 'launches' && write.adopted) ||
    (write.type === 'statuses' && !write.status.givenUp && write.runs.some((run) => tasks.get(run)?.status.givenUp));
  return writes.some(({ type }) => type === 'launches') && !writes.some(mayPassLimits);
}

/** Call after it. Returns the limit or the `maxRunning` that its launches have passed. */
export function findPassedLimit(writes: readonly Write[], { tasks, jobs, versions, pools }: MemoryStore) {
  const specOf = (jobId: number, version = jobs.get(jobId)?.version) => versions.get(`${jobId}/${version}`)?.spec;
  const launched = new Set(
    writes.flatMap((write) => (write.type === 'launches' ? write.tasks : [])).map(({ run }) => run),
  );
  if (pools.size === 0 && ![...jobs.keys()].some((id) => specOf(id)?.maxRunning)) return undefined;
  const present = [...tasks.values()]
    .filter(({ status, jobId }) => !status.ended && !status.givenUp && jobs.has(jobId))
    .map(({ run, jobId, version, instance }) => {
      const { resources, revocable } = asOneTask(outlineOf(specOf(jobId, Math.abs(version))!, instance));
      const pool = specOf(jobId)!.pool ?? 'default';
      return { jobId, pool, isNew: launched.has(run), resources: { ...resources, ...(revocable && { cpus: 0 }) } };
    });
  for (const jobId of new Set(present.filter(({ isNew }) => isNew).map((task) => task.jobId))) {
    const { maxRunning = Infinity } = policyOf(specOf(jobId)!);
    if (present.filter((task) => task.jobId === jobId).length > maxRunning)
      return `the maxRunning of ${specOf(jobId)!.name}`;
  }
  for (const { name, limit = {} } of pools.values()) {
    const own = present.filter(({ pool }) => `${pool}.`.startsWith(`${name}.`));
    for (const [resource, most] of Object.entries<number>(limit)) {
      const usedMilli = own.reduce((sum, { resources }) => sum + Math.round(1000 * (resources[resource] ?? 0)), 0);
      const isAddedTo = own.some(({ isNew, resources }) => isNew && resources[resource] > 0);
      if (isAddedTo && usedMilli > Math.round(1000 * most)) return `the limit of ${name} on ${resource}`;
    }
  }
  return undefined;
}
