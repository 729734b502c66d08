// The referee's rules for jobs with `after`. They go by the store alone, so they hold whichever leader made a commit.
import { dependenciesOf, type Dependency } from '@paceline/jobspec';
import type { JobRecord, TaskLaunch, Write } from '@paceline/planner';
import type { StoreServer } from './store.js';

type Database = StoreServer['database'];

const specOf = ({ versions }: Database, jobId: number, version: number) => versions.get(`${jobId}/${version}`)?.spec;

/** Call before the commit is applied, and what it returns after. That gives the rule that it broke. */
export function watchReleases(writes: readonly Write[], database: Database) {
  const before = new Map(database.jobs);
  const launches = writes.flatMap((write) =>
    write.type === 'launches' && !write.adopted ? write.tasks.filter(({ run }) => !database.tasks.has(run)) : [],
  );
  return () =>
    [
      ...launches.map((task) => findEarlyLaunch(task, before.get(task.jobId), database)),
      ...writes.map((write) => write.type === 'job' && findEarlyRelease(write.record, before, database)),
      ...writes.map((write) => write.type === 'job' && findReusedResult(write.record, before.get(write.record.id))),
    ].find(Boolean);
}

/** While a job waits, it launches nothing but the tasks that a service had before its update. */
function findEarlyLaunch(task: TaskLaunch, old: JobRecord | undefined, database: Database) {
  const { awaiting, heldBack = [] } = database.jobs.get(task.jobId) ?? {};
  if (!awaiting || awaiting.sinceMs !== old?.awaiting?.sinceMs) return undefined;
  const taskOf = (version: number) => {
    const { command, env } = specOf(database, task.jobId, version) ?? {};
    return JSON.stringify([command, env]);
  };
  const isOld = awaiting.what === 'update' && heldBack.some(({ version }) => taskOf(version) === taskOf(task.version));
  return isOld ? undefined : `${task.job} launched version ${task.version} before its release`;
}

/** A new job, execution or update that does not wait has parents that are ready. */
function findEarlyRelease(job: JobRecord, before: ReadonlyMap<number, JobRecord>, database: Database) {
  const old = before.get(job.id);
  const spec = specOf(database, job.id, job.version);
  if (!spec || spec.schedule || job.awaiting) return undefined;
  // A rollback, or a file that returns to what runs, ends a wait.
  const isReleased = old?.execution !== job.execution || (old.awaiting && old.version === job.version);
  const unready = isReleased && dependenciesOf(spec.after).find((one) => !mayBeReady(one, before, database));
  return unready ? `${job.name} was released before ${unready.job} was ready` : undefined;
}

function mayBeReady({ job: name, on }: Dependency, before: ReadonlyMap<number, JobRecord>, database: Database) {
  const [old, parent] = [before, database.jobs].map((jobs) => [...jobs.values()].find((one) => one.name === name));
  // One that a user changed within the commit may have been ready for a part of it.
  const stateOf = (one?: JobRecord) => [one?.id, one?.version, one?.executionFirstRun, one?.goal].join();
  if (stateOf(old) !== stateOf(parent)) return true;
  if (!parent) return false;
  const { kind, schedule } = specOf(database, parent.id, parent.version)!;
  if (kind !== 'batch')
    return parent.goal === 'run' && !parent.awaiting && (parent.rollout?.state ?? 'done') === 'done';
  if (schedule) return true;
  const hasFailure = [...database.progress.values()].some(
    ({ jobId, execution, marks }) => jobId === parent.id && execution === parent.execution && marks.startsWith('!'),
  );
  // Restarting a failed instance opens the job again without any other change.
  return (parent.finishedAtMs ?? old?.finishedAtMs) !== undefined && (on === 'end' || !hasFailure);
}

/** A result that a template has used stays used. */
function findReusedResult({ name, parentResults = [] }: JobRecord, old: JobRecord | undefined) {
  const reused = parentResults.find(({ job, firstRun, taskVersion, isUsed }) => {
    const known = old?.parentResults?.find((result) => result.job === job);
    return !isUsed && known?.isUsed && known.firstRun >= firstRun && known.taskVersion >= taskVersion;
  });
  return reused && `${name} may fire twice for one result of ${reused.job}`;
}
