// What a job may hold, whichever agents its tasks go to.
import { countedDoing } from '@paceline/text';
import { grouped } from '@paceline/text/numbers';
import { headroomMilliOf, milliIn } from '../pools/pool.js';
import { amountText, numberText, poolText } from '../pools/wording.js';
import type { Assignment } from '../tasks/task.js';
import type { Cap, Surroundings } from './stages.js';

export const withinMaxRunning: Cap = {
  count({ job }, { tasks }) {
    const { maxRunning } = job.policy;
    return maxRunning === undefined ? Infinity : Math.max(0, maxRunning - tasks.of(job).presentCount);
  },
  explain({ job }, { tasks }) {
    const present = countedDoing(tasks.of(job).presentCount, 'task', 'has', 'have');
    return {
      cause: `its maxRunning is ${grouped(job.policy.maxRunning ?? 0)}, and ${present} yet to end`,
      remedy: 'Others start as those end. Raise maxRunning to run more at a time.',
    };
  },
};

export const withinPoolLimits: Cap = {
  count: (demand, { headroom }) => (demand.job.pool.isLimited ? headroom.countFor(demand) : Infinity),
  explain(demand, { headroom }) {
    const { job, template } = demand;
    const pool = job.pool.lineage.find((one) => headroom.countIn(one, demand) === 0) ?? job.pool;
    const neededMilli = ({ resource }: { resource: string }): number => milliIn(template.need, resource);
    const tooSmall = pool.limits.find((one) => neededMilli(one) > one.limitMilli);
    const account = tooSmall ?? pool.limits.find((one) => neededMilli(one) > Math.max(0, headroomMilliOf(one)));
    const who = poolText(pool, job.pool);
    if (!account) {
      const holder = headroom.holderBefore(pool, demand)?.job.name ?? 'another job';
      return { cause: `what the limit of ${who} leaves is kept for ${holder}`, remedy: 'That job goes first.' };
    }
    const { resource, limitMilli, usedMilli } = account;
    const [limit, needed] = [amountText(limitMilli, resource), numberText(neededMilli(account))];
    if (tooSmall)
      return {
        cause: `${who} has a limit of ${limit}, and one task needs ${needed}`,
        remedy: 'Raise the limit, ask for less, or move the job to another pool.',
      };
    return {
      cause: `${who} has a limit of ${limit} and uses ${numberText(usedMilli)}, and a task needs ${needed}`,
      remedy: 'Raise the limit, or wait for tasks of that pool to end.',
      usedUp: { pool, resource },
    };
  },
};

export const withinBorrowing: Cap = {
  count: (demand, { borrowing }) => borrowing.countFor(demand),
  explain(demand, { borrowing }) {
    const { scalarsMilli } = demand.template.need;
    const name = scalarsMilli.find((one) => borrowing.leftMilli(demand, one.name) < one.milli)?.name ?? 'cpus';
    const left = amountText(borrowing.leftMilli(demand, name), name);
    return {
      cause: `the job is not preemptible, so it may not borrow what another pool has reserved, which leaves it ${left}`,
      remedy: `Set preemptible: true, raise the reservation of the pool ${demand.job.pool.name}, or add agents.`,
    };
  },
};

/** For tasks that are counted already. A limit can fall, or a job can move, between placing them and their ACCEPT. */
export function isBeyondCaps({ job, template }: Assignment, { tasks }: Pick<Surroundings, 'tasks'>): boolean {
  if (tasks.of(job).presentCount > (job.policy.maxRunning ?? Infinity)) return true;
  return job.pool.lineage.some(({ limits }) =>
    limits.some((account) => headroomMilliOf(account) < 0 && milliIn(template.need, account.resource) > 0),
  );
}
