// Guesses at the room on agents from what they last offered.
import { toMilli } from '@paceline/core';
import type { Shortage } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import type { Task } from '../tasks/task.js';
import { couldTake } from './fit.js';
import { roomOn } from './offer-index.js';
import type { Ask, Surroundings } from './stages.js';

/** With `without`, whether the task would fit there once that one has ended. */
export function hadRoomOn(ask: Ask, agent: Agent, around: Surroundings): boolean {
  const { template, without } = ask;
  if (!couldTake(ask, agent, around)) return false;
  const shortages = roomOn(agent, agent.lastOffered, around).shortages(template.need);
  return shortages.every((shortage) => agent === without?.agent && makesUpFor(without, shortage));
}

function makesUpFor({ assignment, ports }: Task, { resource, needed, available }: Shortage): boolean {
  const need = assignment?.template.need;
  const heldMilli = new Map([
    ...(need?.scalarsMilli ?? []).map(({ name, milli }) => [name, milli] as const),
    ...ports.map((port) => [`port ${port}`, 1000] as const),
    ['revocable cpus', need?.revocableCpusMilli ?? 0],
    ['ports', ports.length * 1000],
  ]);
  return (heldMilli.get(resource) ?? 0) >= toMilli(needed) - toMilli(available);
}
