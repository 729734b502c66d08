// Whose room would serve a waiting task, where some of an agent is reserved.
import { capacityFor, partOf, type ResourceTotals } from '@paceline/core';
import type { Need } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import type { Task } from '../../tasks/task.js';
import type { Measure } from './measures.js';

/** What a task with this need could use of the agent in this role, if nothing ran there. */
export function usableOf({ info: { capacity, holdings } }: Agent, role: string, { part }: Need): ResourceTotals {
  return partOf(holdings.byRole.size > 0 ? capacityFor(holdings, [role]) : capacity, part);
}

/** Which resources a task was given is not stored, so it counts only if it can hold none that would be of no use. */
export function gainsOf(measure: Measure, agent: Agent, role: string, need: Need): (task: Task) => number {
  const { capacity } = agent.info;
  const inPart = measure.inTotals(partOf(capacity, need.part), agent);
  const isAllInPart = inPart >= measure.inTotals(capacity, agent);
  const isAllInRole = measure.inTotals(usableOf(agent, role, need), agent) >= inPart;
  return (task) => {
    const template = task.assignment?.template;
    const isInPart = isAllInPart || template?.need.part === need.part;
    // What is reserved for another role would go back to that role.
    const isInRole = isAllInRole || template?.role === role || template?.need.part === 'unreserved';
    return isInPart && isInRole ? measure.inTask(task) : 0;
  };
}

/** Two tasks that keep to different parts take nothing from each other. */
export function compete(a: Need, b: Need): boolean {
  return !a.part || !b.part || a.part === b.part;
}
