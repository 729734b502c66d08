// Keeps work out of the queue until its job's parents have released it.
import type { PendingGroup } from './pending-group.js';

export function isReleased({ job, template, pending }: PendingGroup): boolean {
  const { awaiting } = job.record;
  if (!awaiting) return true;
  if (awaiting.what === 'start') return false;
  if (template.heldBackVersion !== undefined) return true;
  // An update of some overrides leaves the other instances' task as it was, and those are still replaced.
  return job.heldBackVersions.some((version) => version.keyFor(pending.lowest ?? 0) === template.key);
}
