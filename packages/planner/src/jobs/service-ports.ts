// A service port belongs to one job, since a load balancer can send its traffic to only one.
import type { JobSpec } from '@paceline/jobspec';
import { Refusal } from '../commands.js';
import type { Job } from '../model/job.js';
import { portsOf } from '../model/version.js';
import type { State } from '../state.js';

/** Those of its version, of older ones that still have tasks, and of the one that a failed update returns to. */
function claimedPorts({ versions, target, record: { rollout } }: Job): number[] {
  const fallback = rollout?.kind === 'update' && rollout.state !== 'done' ? rollout.fromVersion : undefined;
  const inUse = [...versions.values()].filter((version) => {
    if (version === target || version.record.version === fallback) return true;
    return version.taskCount > 0 && !version.runsLike(target);
  });
  return inUse.flatMap(({ ports }) => ports.flatMap(({ servicePort }) => servicePort ?? []));
}

/** Where a store has two jobs with one port, the older holds it. */
export function servicePortHolders({ jobs }: State): Map<number, Job> {
  const holders = new Map<number, Job>();
  for (const job of jobs.values()) {
    if (!job.isService || job.record.goal === 'delete') continue;
    for (const port of claimedPorts(job)) {
      if (job.record.id < (holders.get(port)?.record.id ?? Infinity)) holders.set(port, job);
    }
  }
  return holders;
}

export function hasPortClashes(state: State): boolean {
  const holders = servicePortHolders(state);
  return [...state.jobs.values()].some(
    (job) => job.isService && claimedPorts(job).some((port) => (holders.get(port) ?? job) !== job),
  );
}

/** In words, the first of the spec's service ports that another job holds. */
export function findPortClash(state: State, spec: JobSpec): string | undefined {
  const wanted = spec.kind === 'service' ? portsOf(spec).flatMap(({ servicePort }) => servicePort ?? []) : [];
  if (wanted.length === 0) return undefined;
  const holders = servicePortHolders(state);
  for (const port of wanted) {
    const holder = holders.get(port)?.name ?? spec.name;
    if (holder === spec.name) continue;
    return `The servicePort ${port} belongs to the job ${holder}. Choose another, or take it from ${holder} first.`;
  }
  return undefined;
}

export function checkServicePorts(state: State, spec: JobSpec): void {
  const clash = findPortClash(state, spec);
  if (clash !== undefined) throw new Refusal('service-port-taken', clash);
}
