// Dependencies in the simulation: how users give jobs parents, and take them away so that every job can settle.
import type { Commands } from '@paceline/planner';
import { jobWith, OPERATOR, type World } from './world/world.js';

/** Mostly nothing. The parents may be missing, or close a cycle. */
export function anyAfterKey({ chance }: World, names: readonly string[]) {
  if (!chance.happens(0.25)) return {};
  const parents = new Set(Array.from({ length: chance.between(1, 2) }, () => chance.oneOf(names)));
  return { after: [...parents].map((job) => (chance.happens(0.3) ? { job, on: 'end' } : job)) };
}

/** A template that its parents make fire. They may be templates too. */
export function submitFollower(commands: Commands, { chance }: World) {
  const after = [...new Set([1, 2].map(() => chance.oneOf(['report', 'import', 'web', 'tick'])))];
  const schedule = { on: 'after', overlap: chance.oneOf(['skip', 'queue', 'replace', 'allow']), keep: 1 };
  return commands.submit(jobWith({ name: 'follower', kind: 'batch', command: 'sleep 5', after, schedule }), OPERATOR);
}

/** A job whose parents are all on their way is left to the scheduler, which must release it. */
export function dropHopelessParents(commands: Commands, { views }: World) {
  for (const { name } of views.jobs({ limit: 100 }).items) {
    const { spec, awaiting } = views.job(name);
    if (!awaiting || awaiting.what === 'firing') continue;
    const after = awaiting.parents
      .filter(({ job, state }) => state === 'met' || (state === 'waiting' && views.job(job).instances > 0))
      .map(({ job, on }) => ({ job, on }));
    if (after.length < awaiting.parents.length) commands.submit(jobWith({ ...spec, after }), OPERATOR);
  }
}
