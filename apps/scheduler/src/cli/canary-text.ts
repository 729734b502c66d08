import { timeUntil, type JobView } from '@paceline/api';

/** Such as "2/2 available, promoted by itself in 9m". */
export function canaryText({ canary }: JobView): string | undefined {
  if (!canary) return undefined;
  const { available, count, promotable, autoPromoteAt } = canary;
  const state = `${available}/${count} available`;
  if (autoPromoteAt === undefined) return promotable ? `${state}, ready to be promoted` : state;
  return `${state}, promoted by itself in ${timeUntil(autoPromoteAt)}`;
}
