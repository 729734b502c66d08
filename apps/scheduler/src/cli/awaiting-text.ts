// A job's wait for its parents, in a few words.
import type { JobView } from '@paceline/api';

/** Such as "extract, db (stopped)". */
export function awaitedText({ awaiting }: JobView): string | undefined {
  const unmet = awaiting?.parents.filter(({ state }) => state !== 'met') ?? [];
  return unmet.map(({ job, state }) => (state === 'waiting' ? job : `${job} (${state})`)).join(', ') || undefined;
}

/** Why the wait will not end by itself, if that is so. */
export function blockedText({ name, awaiting }: JobView): string | undefined {
  if (!awaiting?.blocker) return undefined;
  const { job, state } = awaiting.blocker;
  const subject = awaiting.what === 'update' ? `The update of ${name}` : name;
  const end = state === 'failed' ? 'has failed' : `is ${state}`;
  return `${subject} waits for ${job}, which ${end}. A later success of ${job} lets it go on.`;
}
