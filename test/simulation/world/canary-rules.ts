// The referee's rules for canaries. They go by the store, so they hold whichever leader made a commit.
import { rangesContain } from '@paceline/core';
import { policyOf } from '@paceline/jobspec';
import type { JobRecord, TaskLaunch, Write } from '@paceline/planner';
import type { Watched } from './watched.js';

/** Call before the commit is applied, and what it returns after. That gives the rule that it broke. */
export function watchCanaries(writes: readonly Write[], world: Watched) {
  const { jobs, tasks } = world.store.database;
  const before = new Map([...jobs].filter(([, { rollout }]) => rollout?.canary));
  if (before.size === 0) return () => undefined;
  const launches = writes.flatMap((write) =>
    write.type === 'launches' && !write.adopted ? write.tasks.filter(({ run }) => !tasks.has(run)) : [],
  );
  return () =>
    [
      ...launches.map((task) => findEarlyMove(task, before.get(task.jobId), world)),
      ...[...before.values()].map((old) => findUnaskedPromotion(old, writes, world)),
    ].find(Boolean);
}

const versionOf = ({ store }: Watched, jobId: number, version: number) =>
  store.database.versions.get(`${jobId}/${version}`);

/** No other instance gets the new task before the promotion, unless an earlier update had given it the same. */
function findEarlyMove({ jobId, job, instance, version }: TaskLaunch, old: JobRecord | undefined, world: Watched) {
  const now = world.store.database.jobs.get(jobId);
  const canaries = [old, now].map((record) => record?.rollout?.canary?.instances);
  if (!now || canaries.some((numbers) => !numbers || rangesContain(numbers, instance))) return undefined;
  const taskOf = (number: number) => {
    const { command, env } = versionOf(world, jobId, number)?.spec ?? {};
    return JSON.stringify([command, env]);
  };
  const kept = [now.rollout!.fromVersion, ...(now.heldBack ?? []).map((held) => held.version)];
  const isOld = kept.some((one) => one !== now.version && taskOf(one) === taskOf(version));
  return isOld ? undefined : `Instance ${instance} of ${job} got version ${version} before the promotion`;
}

/** Only a user promotes, or `autoPromote` after its whole time within one subscription. */
function findUnaskedPromotion(old: JobRecord, writes: readonly Write[], world: Watched) {
  const now = world.store.database.jobs.get(old.id);
  if (!now || now.rollout?.canary || old.rollout?.state === 'failed') return undefined;
  const cause = versionOf(world, now.id, now.version)!.cause;
  const isAsked = writes.some(
    (write) =>
      write.type === 'log' &&
      write.entry.kind === 'audit' &&
      write.entry.job === now.name &&
      ['job.promote', 'job.update'].includes(write.entry.action),
  );
  if (isAsked || (now.version !== old.version && (cause === 'rollback' || now.rollout?.kind === 'rollback')))
    return undefined;
  const { autoPromoteMs } = policyOf(versionOf(world, now.id, now.version)!.spec).update;
  if (autoPromoteMs === undefined) return `${now.name} was promoted unasked`;
  // The time in the record is that of the leader's own clock.
  const promotedAtMs = now.updatedAtMs - (world.leader?.clock.skewMs ?? 0);
  const isSoon = ({ atMs }: { atMs: number }) => atMs < promotedAtMs && atMs > promotedAtMs - autoPromoteMs;
  return world.sent('SUBSCRIBE').some(isSoon) ? `${now.name} was promoted too soon after a failover` : undefined;
}
