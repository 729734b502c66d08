import type { Task } from './task.js';

/** The ways in which a task is counted, as flags. */
export const Counted = {
  /** Mesos holds it, or room is reserved for it. */
  live: 1,
  /** Its instance has not moved on, though it may be in doubt or stopping. */
  present: 2,
  /** Present, and neither stopping nor being replaced. */
  staying: 4,
  /** Staying, and not outdated. */
  current: 8,
  /** Listed in the endpoints. */
  serving: 16,
  /** It was serving when the master lost sight of it. */
  lostSight: 32,
  /** Present, and on its way out. */
  stopping: 64,
  /** Of the version that its instance is held back at, and free to stay where it is. It is never `current`. */
  heldBack: 128,
} as const;

/** The flags that constraints go by. */
export const PLACED = Counted.present | Counted.staying | Counted.current | Counted.heldBack;

export function flagsOf(task: Task, isSurging: boolean): number {
  const { assignment, fate, status } = task;
  if (fate === 'ended') return 0;
  let flags = fate === 'live' ? Counted.live : 0;
  if (!assignment) return flags;
  if (assignment.job.isService) {
    if (task.isReady) flags |= Counted.serving;
    else if (task.wasReadyAtLastSight) flags |= Counted.lostSight;
  }
  if (status.givenUp) return flags;
  flags |= Counted.present;
  if (status.stop) return flags | Counted.stopping;
  const { job } = assignment;
  if (job.kind === 'batch') return flags | Counted.staying | Counted.current;
  const isHeldBack = job.isHeldBack(task.instance) && task.isOfOldVersionIn(job) && !task.mustLeave(job);
  if (isHeldBack) flags |= Counted.heldBack;
  if (!task.isOutdatedIn(job)) return flags | Counted.staying | (isHeldBack ? 0 : Counted.current);
  return isSurging ? flags : flags | Counted.staying;
}

/** 1 if the flag is gained, -1 if it is lost, and otherwise 0. */
export function changeIn(flag: number, before: number, after: number): number {
  return Math.sign(after & flag) - Math.sign(before & flag);
}

export function addCount<Key>(counts: Map<Key, number>, key: Key, change: number): number {
  const count = (counts.get(key) ?? 0) + change;
  if (count === 0) counts.delete(key);
  else counts.set(key, count);
  return count;
}
