// What a plan says of the job's pool, its limits and `maxRunning`.
import { policyOf, taskOutlineOf, type JobSpec } from '@paceline/jobspec';
import { needOf } from '@paceline/taskbuilder';
import { counted } from '@paceline/text';
import { grouped } from '@paceline/text/numbers';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { headroomMilliOf, type Account, type Pool } from '../pools/pool.js';
import { amountText, poolText } from '../pools/wording.js';

export interface Outlook {
  /** How many instances would want a task. */
  readonly open: number;
  /** A service would replace tasks by starting the new ones first. */
  readonly surges?: boolean;
}

/** What the pool's limit leaves to the job, given what the other jobs use now. */
type LeftMilliOf = (pool: Pool, account: Account) => number;

/** Each sentence starts with a space. */
export function poolsText(owners: Owners, job: Job | undefined, spec: JobSpec, { open, surges }: Outlook): string {
  const { pool: name, maxRunning = Infinity } = policyOf(spec);
  const pool = owners.pools.named(name);
  const ownMilliOf = ({ resource }: Account): number => (job ? owners.tasks.of(job).usedMilliOf(resource) : 0);
  const leftMilliOf: LeftMilliOf = (limited, account) =>
    headroomMilliOf(account) + (job?.pool.isWithin(limited) ? ownMilliOf(account) : 0);
  const entered = pool.lineage.filter((one) => job && !job.pool.isWithin(one));
  const [passed] = entered.flatMap(({ name, limits }) =>
    limits
      .filter((account) => ownMilliOf(account) > Math.max(0, headroomMilliOf(account)))
      .map(({ limitMilli, resource }) => `${name} past its limit of ${amountText(limitMilli, resource)}`),
  );
  const sentences = [
    job && job.pool !== pool && `Moves the job from the pool ${job.pool.name} to ${name}.`,
    maxRunning < open && `At most ${counted(maxRunning, 'task')} of it may exist at a time.`,
    passed === undefined
      ? roomText(pool, spec, { open: Math.min(open, maxRunning), surges }, leftMilliOf)
      : `Its tasks take ${passed}. None is killed, but new ones wait.`,
  ];
  return sentences.map((sentence) => (sentence ? ` ${sentence}` : '')).join('');
}

/** It goes by the job's common task. */
function roomText(pool: Pool, spec: JobSpec, { open, surges }: Outlook, leftMilliOf: LeftMilliOf): string | undefined {
  const need = needOf(taskOutlineOf(spec));
  const counts = pool.lineage.map((one) => one.countWithinOwnLimit(need, (account) => leftMilliOf(one, account)));
  const fits = Math.min(...counts);
  const limit = `The limit of ${poolText(pool.lineage[counts.indexOf(fits)] ?? pool, pool)}`;
  if (fits < open) return `${limit} leaves room for ${grouped(fits)} of ${counted(open, 'task')}, so the rest wait.`;
  return surges && fits === open ? `${limit} leaves no room for an extra task.` : undefined;
}
