// Whom a change would preempt, if the cluster stayed as it is.
import type { JobSpec } from '@paceline/jobspec';
import { counted } from '@paceline/text';
import { grouped } from '@paceline/text/numbers';
import type { Owners } from '../events/owners.js';
import { Job } from '../jobs/job.js';
import { Version } from '../jobs/version.js';
import { ConstraintCounts } from '../placement/constraints/counts.js';
import type { Site, Way } from '../placement/preemption/appraisal.js';
import { bestFirst, jobsOpenTo, ledgerFor, rankSites, Search } from '../placement/preemption/search.js';
import { findSites, pauseAfter } from '../placement/preemption/sites.js';
import { hasPreemptibleTasks } from '../placement/preemption/victims.js';
import type { Sliced } from '../records/slices.js';
import { listed } from './wording.js';

/** A plan looks no further than this many victims. */
const MAX_VICTIMS = 1000;

/** Stands for a job that does not exist yet. */
export function draftOfNew({ context: { nowMs }, pools }: Owners, spec: JobSpec): Job {
  const version = new Version({
    jobId: 0,
    version: 1,
    spec,
    generation: 0,
    cause: 'create',
    actor: '',
    createdAtMs: nowMs,
  });
  const numbers = { id: 0, version: 1, execution: 1, executionFirstRun: 0, createdAtMs: nowMs, updatedAtMs: nowMs };
  return new Job({ ...numbers, name: spec.name, goal: 'run', instanceNumbers: [], requestKeys: [] }, [version], pools);
}

/** For this many further tasks of the draft's common kind. Each sentence starts with a space. */
export function* preemptionText(owners: Owners, draft: Job, tasksWanted: number, job?: Job): Sliced<string> {
  const { context, cluster, jobs, tasks, placement } = owners;
  const { preemption, preemptAfterMs } = context.settings;
  if (preemption === 'off' || tasksWanted <= 0) return '';
  const isAsConstrained = job?.target.constraintsKey === draft.target.constraintsKey;
  const constraints = isAsConstrained ? placement.work.constraintsOf(job) : new ConstraintCounts(draft.target);
  const ask = { job: draft, template: draft.target.common, constraints };
  const search = new Search(ask, ledgerFor(ask, owners), owners, MAX_VICTIMS);
  const others = [...jobs.byId.values()].filter((other) => other !== job && hasPreemptibleTasks(other, owners));
  if (jobsOpenTo(ask, others, search.ledger, preemption).length === 0) return '';

  const all = yield* findSites(cluster.agents.values(), tasks);
  // The job's own tasks hold their room, and are no victims of it whatever their priority was.
  const wayOn = (site: Site): Way | undefined => {
    const way = search.wayOn(site, 'expected');
    return way?.victims.some(({ jobId }) => jobId === job?.id) ? undefined : way;
  };
  let wanted = Math.min(
    tasksWanted,
    search.countAdmitted(0),
    (draft.policy.maxRunning ?? Infinity) - (job ? tasks.of(job).presentCount : 0),
  );
  for (const way of bestFirst(yield* rankSites(all, wayOn), wayOn)) {
    if (wanted <= 0) break;
    if (way) {
      const count = Math.min(wanted, way.count);
      search.take(way, count);
      wanted -= count;
    }
    yield* way ? pauseAfter(way.site) : [undefined];
  }
  const victims = [...search.ledger.chosen];
  if (victims.length === 0) return '';
  const byJob = new Map<string, number>();
  for (const victim of victims) byJob.set(victim.job, (byJob.get(victim.job) ?? 0) + 1);
  const whose = listed([...byJob].map(([name, count]) => `${counted(count, 'task')} of ${name}`));
  const which = listed(victims.map(({ taskId, hostname }) => `${taskId} on ${hostname}`));
  const rest = victims.length < MAX_VICTIMS ? '' : ` The plan looks no further than ${grouped(MAX_VICTIMS)} victims.`;
  return ` Unless room comes free within ${preemptAfterMs / 1000} s, it would preempt ${whose}: ${which}.${rest}`;
}
