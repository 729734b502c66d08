// What a daemon cannot have, beyond the keys that are declared for other kinds.
import { compileConstraint } from '../constraints.js';
import type { JobSpec } from '../job-spec.js';
import type { Fault, Path } from '../problems.js';
import { shareOf } from '../share.js';

const ONE_ON_EACH = 'a daemon has one task on each agent';

/** It goes by the file as it was written, since every spec has a count. */
export function countFaults({ kind, instances }: Record<string, unknown>): Fault[] {
  if (kind !== 'daemon' || instances === undefined) return [];
  const text = `is not for "kind: daemon": ${ONE_ON_EACH}. Remove it, and choose the agents with constraints`;
  return [{ path: ['instances'], text }];
}

export function checkDaemon(job: Partial<JobSpec>, report: (path: Path, text: string) => void): void {
  if (job.kind !== 'daemon') return;
  if (job.gang) report(['gang'], `is not for "kind: daemon": ${ONE_ON_EACH}, whatever becomes of the others`);
  const { maxSurge = 0, maxUnavailable = 1 } = job.update ?? {};
  if (shareOf(maxSurge, 1) > 0)
    report(['update', 'maxSurge'], `must be 0: ${ONE_ON_EACH}, and never two. Set the pace with maxUnavailable`);
  else if (shareOf(maxUnavailable, 1) === 0 && job.update?.maxSurge === undefined)
    report(['update', 'maxUnavailable'], "must be above 0: a daemon's old task stops before its new one starts");
  job.constraints?.forEach((constraint, index) => {
    if (compileConstraint(constraint).kind === 'match') return;
    const remedy = 'Remove it, or choose the agents with IS, LIKE or UNLIKE';
    report(['constraints', index], `counts tasks, and ${ONE_ON_EACH}. ${remedy}`);
  });
}
