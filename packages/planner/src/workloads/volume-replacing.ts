// Moves instances with volumes to new tasks: each stops, and starts again beside its data.
import type { Job } from '../jobs/job.js';
import { countOnTrial, countUnavailable } from './availability.js';
import { replaceInPlace } from './in-place.js';
import type { WorkloadNeeds } from './needs.js';
import { mayReplace } from './replacing.js';

export function advanceBesideVolumes(needs: WorkloadNeeds, job: Job): void {
  const { tasks, placement, backoffs, replacements } = needs;
  if (!mayReplace(needs, job)) return;
  const { waiting, waitingUnready, waitingDown } = replacements.of(job);
  // The update that takes the volumes away has a plain service's limits.
  const maxUnavailable = Math.max(1, job.policy.update.maxUnavailable);
  const nextServing = (): number | undefined => {
    if (waiting.size === 0) return undefined;
    const hasTurn = countUnavailable(needs, job) < maxUnavailable;
    for (const number of hasTurn ? waiting : []) if (placement.homes.mayReplace(job, number)) return number;
    return undefined;
  };
  for (;;) {
    const down = waitingUnready.lowest ?? (countOnTrial(needs, job) < maxUnavailable ? waitingDown.lowest : undefined);
    const number = down ?? nextServing();
    if (number === undefined || !replacements.spend(job)) return;
    if (waitingDown.has(number)) backoffs.forget(job, number);
    replaceInPlace(needs, tasks.ensureInstance(job, number));
  }
}
