import { rangesContain } from '@paceline/core';
import type { JobRecord, JobView } from '@paceline/planner';
import { countWanted } from './daemon-story.js';
import type { World } from './world/world.js';

/** What is not yet as the jobs ask, judged by the tasks that really run on the agents. */
export function findUnsettled(world: World) {
  if (!world.leader?.engine.status.subscribed) return 'no scheduler is subscribed';
  const { views, mesos } = world;
  const jobs = views.jobs({ limit: 100 }).items.map(({ name }) => views.job(name));
  const running = mesos.runningTasks();
  const orphan = running.find((task) => !jobs.some(({ name }) => name === task.job));
  if (orphan) return `${orphan.taskId} runs without a job`;
  for (const job of jobs) {
    const problem = problemOf(
      job,
      running.filter((task) => task.job === job.name),
      countWanted(job, world),
      pinnedEarlier(job, world),
    );
    if (problem) return `${job.name} ${problem}: ${JSON.stringify([job, views.why(job.name)])}`;
  }
  const { liveTasks, pendingInstances, used, conditions } = views.overview();
  const miscounted = Object.entries(conditions).find(
    ([name, count]) => jobs.filter(({ condition }) => condition === name).length !== count,
  );
  if (miscounted) return `the count of jobs that are ${miscounted[0]} is off`;
  const isCounted = liveTasks === running.length && used.cpus === running.length && pendingInstances === 0;
  return isCounted ? undefined : `the totals are off: ${JSON.stringify(views.overview())}`;
}

function problemOf(
  { kind, status, condition, spec, counts, startup }: JobView,
  running: ReturnType<World['mesos']['runningTasks']>,
  wanted: number,
  pinned: ReadonlySet<number>,
) {
  if (status === 'stopped' || status === 'succeeded' || status === 'failed')
    return running.length > 0 && 'has tasks left';
  if (kind === 'batch' || status !== 'running') return `is ${status}`;
  const instances = new Set(running.map(({ instance }) => instance));
  if (running.length !== wanted || instances.size !== wanted) return `runs ${running.length} tasks`;
  if (counts.ready !== wanted) return 'is not ready';
  if (startup) return 'has not come up';
  if (condition !== 'well' && condition !== 'update-failed') return `is ${condition}`;
  if (running.some(({ env }) => env.RELEASE !== spec.env?.RELEASE)) return 'runs an old version';
  const bound = running.filter(({ instance }) => !pinned.has(instance));
  return spec.constraints?.some((constraint) => breaks(constraint, bound)) && 'breaks a constraint';
}

/** The instances that stay with a volume that was made under other constraints than the job has now. */
function pinnedEarlier({ name, spec }: JobView, { store }: World) {
  const pinned = new Set<number>();
  if (!spec.persistentVolumes || !spec.constraints) return pinned;
  const seen = new Set<string>();
  const constraintsByVersion = new Map<number, string>();
  let record: JobRecord | undefined;
  for (const write of store.writes) {
    if (write.type === 'version' && write.record.spec.name === name)
      constraintsByVersion.set(write.record.version, JSON.stringify(write.record.spec.constraints));
    if (write.type === 'job' && write.record.name === name) record = write.record;
    if (write.type !== 'volume' || write.record.job !== name || seen.has(write.record.id)) continue;
    const { id, instance } = write.record;
    seen.add(id);
    const own = record?.heldBack?.find(({ instances }) => rangesContain(instances, instance)) ?? record;
    const isAlike = constraintsByVersion.get(own?.version ?? 0) === JSON.stringify(spec.constraints);
    if (!isAlike && store.database.volumes.has(id)) pinned.add(instance);
  }
  return pinned;
}

function breaks(
  [field, operator, value]: NonNullable<JobView['spec']['constraints']>[number],
  running: { hostname: string; rack: string | undefined }[],
) {
  const values = running.map((task) => (field === 'hostname' ? task.hostname : task.rack));
  const most = Math.max(0, ...values.map((one) => values.filter((other) => other === one).length));
  if (operator === 'UNIQUE') return most > 1;
  if (operator === 'MAX_PER') return most > Number(value);
  if (operator === 'CLUSTER') return most < values.length;
  if (operator === 'LIKE') return values.some((one) => !String(value).split('|').includes(one!));
  return operator === 'UNLIKE' && values.includes(String(value));
}
