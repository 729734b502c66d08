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

/** Each sentence starts with a space. It goes by the job's common task, and by what the other jobs use now. */
export function poolsText(owners: Owners, job: Job | undefined, spec: JobSpec, { open, surges }: Outlook): string {
  const { pool: name, maxRunning = Infinity } = policyOf(spec);
  const pool = owners.pools.named(name);
  const ownMilliOf = (resource: string): number => (job ? owners.tasks.of(job).usedMilliOf(resource) : 0);
  const leftByOthers = (limited: Pool) => (account: Account) =>
    headroomMilliOf(account) + (job?.pool.isWithin(limited) ? ownMilliOf(account.resource) : 0);
  const sentences: string[] = [];
  if (job && job.pool !== pool) sentences.push(`Moves the job from the pool ${job.pool.name} to ${pool.name}.`);
  if (maxRunning < open) sentences.push(`At most ${counted(maxRunning, 'task')} of it may exist at a time.`);

  for (const limited of pool.lineage) {
    const passed = limited.limits.find((one) => ownMilliOf(one.resource) > Math.max(0, leftByOthers(limited)(one)));
    if (!passed || job?.pool.isWithin(limited)) continue;
    const limit = amountText(passed.limitMilli, passed.resource);
    sentences.push(`Its tasks take ${limited.name} past its limit of ${limit}. None is killed, but new ones wait.`);
    return sentences.map((sentence) => ` ${sentence}`).join('');
  }

  const need = needOf(taskOutlineOf(spec));
  const wanted = Math.min(open, maxRunning);
  const [tightest] = pool.lineage
    .map((limited) => ({ limited, fits: limited.countWithinOwnLimit(need, leftByOthers(limited)) }))
    .sort((a, b) => Number(a.fits > b.fits) - Number(a.fits < b.fits));
  if (tightest && tightest.fits < wanted + Number(surges === true)) {
    const { limited, fits } = tightest;
    const room =
      fits < wanted ? `room for ${grouped(fits)} of ${counted(wanted, 'task')}` : 'no room for an extra task';
    sentences.push(
      `The limit of ${poolText(limited, pool)} leaves ${room}${fits < wanted ? ', so the rest wait' : ''}.`,
    );
  }
  return sentences.map((sentence) => ` ${sentence}`).join('');
}
