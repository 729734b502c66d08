// The referee's rule for the audit trail: a change and its record are in one commit, so a crash keeps both or neither.
import type { Write } from '@paceline/planner';
import type { MemoryStore } from '@paceline/store/testing';

/** Call before the commit is applied. Returns what is wrong with it. */
export function findAuditBreach(writes: readonly Write[], { jobs, versions, log }: MemoryStore) {
  const records = writes.flatMap((write) =>
    write.type === 'log' && write.entry.kind === 'audit' ? [write.entry] : [],
  );
  const jobOf = (id: number) =>
    writes.findLast((write) => write.type === 'job' && write.record.id === id)?.record ?? jobs.get(id);
  const has = (job: string, version: number) => records.some((one) => one.job === job && one.version === version);

  for (const { type, record } of writes) {
    if (type === 'pool' && !records.some(({ object }) => object === record.name))
      return `The pool ${record.name} was changed without a record`;
    const isAskedFor = type === 'version' && record.actor === 'operator' && !record.scheduledAtMs;
    if (isAskedFor && !versions.has(`${record.jobId}/${record.version}`) && !has(record.spec.name, record.version))
      return `Version ${record.version} of ${record.spec.name} was stored without a record`;
    // A schedule stops and deletes its children by itself.
    const goalBefore = type === 'job' && !record.parent ? jobs.get(record.id)?.goal : undefined;
    if (goalBefore && goalBefore !== jobOf(record.id).goal && !records.some(({ job }) => job === record.name))
      return `The goal of ${record.name} was changed without a record`;
  }
  for (const entry of records) {
    const { id, action, job, version } = entry;
    if (log.has(id) && JSON.stringify(log.get(id)) !== JSON.stringify(entry)) return `The record ${id} was overwritten`;
    const isStored = writes.some(
      ({ type, record }) =>
        type === 'remove-job' || (type === 'version' && record.spec.name === job && record.version === version),
    );
    if (['job.create', 'job.scale', 'job.rollback'].includes(action) && !isStored)
      return `${action} of ${job} was recorded without its version`;
  }
  return undefined;
}
