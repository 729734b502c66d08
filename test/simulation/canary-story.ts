// What users do with canaries in a story.
import type { JobSpec } from '@paceline/jobspec';
import type { Commands } from '@paceline/planner';
import { jobWith, OPERATOR, type World } from './world/world.js';

const allJobs = ({ views }: World) => views.jobs({ limit: 100 }).items.map(({ name }) => views.job(name));

function submitCanaryUpdate(commands: Commands, world: World) {
  const { chance } = world;
  const serving = allJobs(world).filter(({ kind, gang, counts }) => kind !== 'batch' && !gang && counts.ready > 0);
  if (serving.length === 0) return;
  const { spec } = chance.oneOf(serving);
  const update = {
    ...spec.update,
    canary: chance.oneOf([1, 1, 2, '30%']),
    autoPromote: chance.oneOf([undefined, '8s']),
  };
  const file = jobWith({ ...spec, env: { ...spec.env, RELEASE: String(chance.between(1, 6)) }, update });
  world.plan(file);
  return commands.submit(file, OPERATOR);
}

function promoteAny(commands: Commands, world: World) {
  const trying = allJobs(world).filter(({ canary }) => canary);
  return trying.length > 0 && commands.promote(world.chance.oneOf(trying).name, OPERATOR);
}

export const CANARY_ACTIONS = [submitCanaryUpdate, submitCanaryUpdate, submitCanaryUpdate, promoteAny];

/** Those with `autoPromote` must get there by themselves, unless they have no instance to judge by. */
export function promoteWaiting(commands: Commands, world: World) {
  for (const { name, spec, canary } of allJobs(world))
    if (canary?.promotable && (!spec.update?.autoPromote || canary.count === 0)) commands.promote(name, OPERATOR);
}

/** A fix goes to all instances, since a canary cannot move in place while too many of the others are down. */
export function withoutCanaries(spec: JobSpec) {
  const { canary, autoPromote, ...update } = spec.update ?? {};
  return canary === undefined ? spec : { ...spec, update };
}
