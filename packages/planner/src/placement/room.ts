// Guesses at the room on agents from what they last offered. Each looks at every agent.
import { toMilli } from '@paceline/core';
import { Room, type Shortage } from '@paceline/taskbuilder';
import type { Job } from '../model/job.js';
import type { Node } from '../model/node.js';
import type { Task } from '../model/task.js';
import type { Template } from '../model/template.js';
import type { State } from '../state.js';

export function hasRoomFor(state: State, job: Job, template: Template): boolean {
  return hasAgentFor(state, job, template, () => false);
}

/** Whether the template would fit somewhere once the old task has ended. */
export function wouldMakeRoom(state: State, old: Task, template: Template): boolean {
  const job = old.seat?.instance.job;
  if (!job) return false;
  const isFreed = (node: Node, shortage: Shortage): boolean => node === old.node && makesUpFor(old, shortage);
  job.rules.recount(old, old.tallies, 0);
  const hasRoom = hasAgentFor(state, job, template, isFreed);
  job.rules.recount(old, 0, old.tallies);
  return hasRoom;
}

function hasAgentFor(
  { cluster }: State,
  { rules }: Job,
  template: Template,
  isFreed: (node: Node, shortage: Shortage) => boolean,
): boolean {
  rules.survey(cluster.nodes, cluster.revision);
  for (const node of cluster.nodes.values()) {
    if (!rules.couldTake(node, template)) continue;
    const shortages = new Room(node.lastOffered, node.portContext).shortages(template.need);
    if (shortages.every((shortage) => isFreed(node, shortage))) return true;
  }
  return false;
}

function makesUpFor({ seat, ports }: Task, { resource, needed, available }: Shortage): boolean {
  const need = seat?.template.need;
  const heldMilli = new Map([
    ...(need?.scalarsMilli ?? []).map(({ name, milli }) => [name, milli] as const),
    ...ports.map((port) => [`port ${port}`, 1000] as const),
    ['revocable cpus', need?.revocableCpusMilli ?? 0],
    ['ports', ports.length * 1000],
  ]);
  return (heldMilli.get(resource) ?? 0) >= toMilli(needed) - toMilli(available);
}
