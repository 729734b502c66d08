// Where else a job could go than to the agents where it has failed.
import type { Agent } from '../../cluster/agent.js';
import type { Job } from '../../jobs/job.js';
import type { Task } from '../../tasks/task.js';
import { couldTake } from '../fit.js';
import { hasRoomByCount, willHaveRoom } from '../free-room.js';
import { hadRoomOn } from '../last-offers.js';
import type { PendingGroup } from '../pending-group.js';
import type { Ask, Surroundings } from '../stages.js';
import { badness, type Avoidance, type Setback } from './avoidance.js';

/** If a job may use more agents than this, some other one is taken to have room. */
const MAX_VISITS = 512;

type Setbacks = ReadonlyMap<Agent, Setback>;

export interface Alternatives extends Pick<Avoidance, 'leastBadness'> {
  /** An agent without strikes has room, or will have. */
  readonly hasOther: boolean;
}

export function alternativesFor(group: PendingGroup, setbacks: Setbacks, around: Surroundings): Alternatives {
  const { job, template, pending } = group;
  const { agents } = around.cluster;
  const assumed = { leastBadness: 0, hasOther: setbacks.size < agents.size };
  if (agents.size > MAX_VISITS && job.policy.constraints.length === 0) return assumed;
  let leastBadness = Infinity;
  let hasOther = false;
  let visits = 0;
  for (const agent of agents.values()) {
    if (leastBadness === 0 && hasOther) break;
    if (!couldTake(group, agent, around)) continue;
    if (++visits > MAX_VISITS) return assumed;
    const setback = setbacks.get(agent);
    if (hasRoomByCount(template, agent, around)) leastBadness = Math.min(leastBadness, badness(setback));
    hasOther ||= !setback?.strikes && willHaveRoom(template, agent, around);
  }
  return { leastBadness, hasOther: hasOther || fitsInPlace(group, pending.lowest ?? 0, setbacks, around) };
}

/** Whether the next task of a failed one's instance can try an agent without strikes. Only a launch is worth a wait. */
export function hasUntriedRoom(
  ask: Ask & { readonly without: Task },
  setbacks: Setbacks,
  around: Surroundings,
): boolean {
  const { template, without } = ask;
  const hasRoom = setbacks.get(without.agent)?.wasLaunch ? willHaveRoom : hasRoomByCount;
  for (const agent of around.cluster.agents.values()) {
    if (!setbacks.get(agent)?.strikes && hasRoom(template, agent, around) && couldTake(ask, agent, around)) return true;
  }
  return fitsInPlace(ask, without.instance, setbacks, around);
}

/** The failed launches may yet be the new version's fault, so a service's only task makes way only for a rollback. */
export function mayAvoidInPlace({ kind, spec, policy: { update }, isRollingBack }: Job): boolean {
  const mayStopOne = update.inPlaceWhenFull || update.maxUnavailable > 0;
  return kind !== 'batch' && mayStopOne && (spec.instances > 1 || isRollingBack);
}

/** Whether the instance's new task, whose launches fail elsewhere, could take the place of its outdated one. */
function fitsInPlace(
  { job, template, constraints }: Ask,
  instance: number,
  setbacks: Setbacks,
  around: Surroundings,
): boolean {
  if (!mayAvoidInPlace(job)) return false;
  const own = around.tasks.of(job).instances.get(instance)?.tasks ?? [];
  const old = own.find((task) => task.isKept && task.isOutdatedIn(job));
  if (!old || setbacks.get(old.agent)?.strikes) return false;
  if (![...setbacks.values()].some(({ wasLaunch }) => wasLaunch)) return false;
  const ask = { job, template: job.versionOf(template).templateFor(instance), constraints, without: old };
  return hadRoomOn(ask, old.agent, around);
}
