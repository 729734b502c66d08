// The keys `update.canary` and `update.autoPromote`.
import type { JobSpec } from './job-spec.js';
import type { Path } from './problems.js';
import { shareOf } from './share.js';

/** How many canaries the file asks for among so many instances. A percentage is rounded up. */
export function countCanaries({ update }: Pick<JobSpec, 'update'>, instances: number): number {
  return Math.min(instances, Math.ceil(shareOf(update?.canary ?? 0, instances)));
}

export function checkCanary({ gang, update = {} }: Partial<JobSpec>, report: (path: Path, text: string) => void): void {
  const hasCanaries = countCanaries({ update }, 1) > 0;
  if (gang && hasCanaries)
    report(['update', 'canary'], 'is not for a gang: its members all run one version, so remove the key');
  else if (!hasCanaries && update.autoPromote !== undefined)
    report(['update', 'autoPromote'], 'has no canaries to promote: set update.canary above 0, or remove the key');
}
