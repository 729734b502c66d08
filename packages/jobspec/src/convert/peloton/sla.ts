// What a Peloton job's SLA says of its priority, its concurrency and its preemption.
import type { JobSpec } from '../../job-spec.js';
import { MAX_GANG_SIZE } from '../../schema/gang.js';
import type { Fields } from '../fields.js';

type Job = Pick<JobSpec, 'kind' | 'instances' | 'retries'>;
type SlaKeys = Pick<JobSpec, 'priority' | 'update' | 'maxRunning' | 'disruption' | 'gang'>;

export function convertSla(sla: Fields, { kind, instances }: Job): SlaKeys {
  for (const key of ['minimumInstanceCount', 'minimumInstancePercent']) sla.leaveOut(key, 'Peloton does not read it');
  const maxRunning = sla.number('maximumRunningInstances') || undefined;
  const gang = convertGang(sla, { kind, instances });
  if (kind === 'daemon') sla.refuse('maximumRunningInstances', 'a daemon runs on every agent that fits');
  if (kind === 'service' && (maxRunning ?? Infinity) < instances) {
    sla.unsupported('maximumRunningInstances', 'a service runs all its instances');
  }
  const maxUnavailable = sla.number('maximumUnavailableInstances');
  const budget = maxUnavailable ? { maxUnavailable } : undefined;
  return {
    priority: sla.number('priority') || undefined,
    gang,
    ...(!gang && { disruption: budget, ...(kind === 'batch' ? { maxRunning } : { update: budget }) }),
  };
}

function convertGang(sla: Fields, { kind, instances }: Job): true | undefined {
  const key = 'minimumRunningInstances';
  const size = sla.number(key) ?? 0;
  if (size <= 1) return undefined;
  if (kind === 'daemon') sla.unsupported(key, 'a daemon cannot be a gang');
  else if (size !== instances)
    sla.unsupported(key, `a gang is all of a job's instances, and this job has ${instances}`);
  else if (size > MAX_GANG_SIZE) sla.unsupported(key, `a gang has at most ${MAX_GANG_SIZE} instances`);
  else {
    sla.note(key, 'became a gang, of which all instances start again if one fails');
    sla.leaveOut('maximumUnavailableInstances', 'a gang stops and starts as a whole');
    return true;
  }
  return undefined;
}

/** In Peloton a task's own policy wins over the SLA. Here a job is preemptible as a whole, so only if all its tasks are. */
export function convertPreemptible(
  sla: Fields,
  defaults: Fields,
  own: readonly Fields[],
  job: Job,
): boolean | undefined {
  const ofJob = sla.flag('preemptible');
  const verdictOf = (task: Fields): boolean | undefined => {
    const policy = task.map('preemptionPolicy');
    const type = policy.choice('type', { NON_PREEMPTIBLE: 2, PREEMPTIBLE: 1 });
    const isPreemptible = type === undefined ? ofJob : type === 'PREEMPTIBLE';
    if (!policy.flag('killOnPreempt') || !isPreemptible) return isPreemptible;
    policy.note('killOnPreempt', 'a preempted task always runs again here, so the job is made not preemptible');
    return false;
  };
  const usual = verdictOf(defaults);
  const withPolicy = own.filter((task) => task.has('preemptionPolicy'));
  const isUsualUnused = withPolicy.length > 0 && withPolicy.length >= job.instances;
  const verdicts = [...(isUsualUnused ? [] : [usual]), ...withPolicy.map(verdictOf)];
  if (verdicts.every(Boolean)) return true;
  if (verdicts.some(Boolean))
    sla.note('preemptible', 'only some of the instances are, so the job is made not preemptible');
  // Retries would make it preemptible by default, which they do not in Peloton.
  return verdicts.includes(false) || job.retries ? false : undefined;
}
