// The referee's rules for a commit that preempts. They go by the store alone, so they hold whichever leader made it.
import { policyOf } from '@paceline/jobspec';
import type { PreemptionEntry, TaskRecord, Write } from '@paceline/planner';
import { parseTaskId } from '@paceline/taskbuilder';
import type { StoreServer } from './store.js';

type Database = StoreServer['database'];

const isUp = ({ status }: TaskRecord) => status.state === 'running' && !status.stop;

/** Call before the commit is applied, and what it returns after. That gives the rule that it broke. */
export function watchVictims(writes: readonly Write[], database: Database, perMinute: number) {
  const entries = writes.flatMap((write) =>
    write.type === 'preemption' && !database.log.has(write.record.id) ? write.record.entry : [],
  );
  if (entries.length === 0) return () => undefined;
  const upBefore = [...database.tasks.values()].filter(isUp);
  // A change later in the same step may rightly leave a job beyond what its keys allow.
  const isChanged = writes.some(({ type }) => type === 'version');
  return () =>
    entries
      .map(
        (entry) =>
          findUnstoppedVictim(entry, database) ??
          findPassedRate(entry, database, perMinute) ??
          (isChanged ? undefined : findProtectedVictim(entry, entries, upBefore, database)),
      )
      .find(Boolean);
}

const victimsOf = ({ victims }: PreemptionEntry, { tasks }: Database) =>
  victims.flatMap(({ taskId }) => tasks.get(parseTaskId(taskId)!.run) ?? []);

function specOf({ jobs, versions }: Database, name: string) {
  const job = [...jobs.values()].find((one) => one.name === name);
  return job && versions.get(`${job.id}/${job.version}`)!.spec;
}

function findUnstoppedVictim(entry: PreemptionEntry, database: Database) {
  const wrong = victimsOf(entry, database).find(
    ({ status, agentId, job }) => !status.stop || (agentId !== entry.agentId && !specOf(database, job)?.gang),
  );
  return wrong && `Run ${wrong.run} is a victim, and was not stopped on ${entry.hostname} in the same commit`;
}

function findPassedRate({ atMs }: PreemptionEntry, { log }: Database, perMinute: number) {
  const recent = [...log.values()].flatMap((other) =>
    other.kind === 'preemption' && other.atMs <= atMs && other.atMs > atMs - 60_000 ? other.victims : [],
  );
  return recent.length > perMinute ? `${recent.length} tasks were preempted in one minute` : undefined;
}

function findProtectedVictim(
  entry: PreemptionEntry,
  ofCommit: PreemptionEntry[],
  upBefore: TaskRecord[],
  database: Database,
) {
  const asker = specOf(database, entry.job);
  for (const victim of victimsOf(entry, database)) {
    const spec = specOf(database, victim.job);
    if (!spec || !asker) continue;
    const { preemptible, priority, pool, disruption, maxRunning } = policyOf(spec);
    const hasGrounds =
      entry.reason === 'priority' ? pool === entry.pool && priority < (asker.priority ?? 0) : pool !== entry.pool;
    if (!preemptible || !hasGrounds) return `${entry.job} had no right to preempt ${victim.job}`;
    if (entry.atMs < victim.launchedAtMs + disruption.minRuntimeMs)
      return `${victim.job} lost a task before its minRuntime`;

    const isOwn = (task: TaskRecord) =>
      task.jobId === victim.jobId && task.execution === victim.execution && task.instance < spec.instances;
    const own = [...database.tasks.values()].filter(isOwn);
    const victims = ofCommit.flatMap((one) => victimsOf(one, database)).filter(isOwn);
    const up = new Set([...upBefore.filter(isOwn), ...own.filter(isUp), ...victims].map(({ instance }) => instance));
    // The store does not say at a glance which batch instances are done, so only earlier victims count there.
    const latest = [...new Map(own.map((task) => [task.instance, task])).values()];
    const waiting = latest.filter(({ status }) => status.stop?.cause === 'preempted' && status.state !== 'succeeded');
    const down =
      spec.kind === 'service' ? spec.instances - up.size : waiting.filter(({ instance }) => !up.has(instance)).length;
    if (!maxRunning && down + victims.length > disruption.maxUnavailable)
      return `Preemption passed the disruption budget of ${victim.job}`;
  }
  return undefined;
}
