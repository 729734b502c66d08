// What an agent has free, or will have, by counting what runs there. Unlike its offers, that is known at any moment.
import { VOLUME_LABEL, type LabelledReservation } from '@paceline/core';
import { needBeyond, type Need } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import { addUsage, noUsage, type Usage } from '../cluster/usage.js';
import type { Template } from '../jobs/template.js';
import type { Task } from '../tasks/task.js';
import type { Surroundings } from './stages.js';

type Around = Pick<Surroundings, 'tasks'>;

/** The resources whose use is counted for each agent. */
export const COUNTED: ReadonlyMap<string, keyof Usage> = new Map([
  ['cpus', 'cpusMilli'],
  ['mem', 'memMilli'],
  ['gpus', 'gpusMilli'],
]);

/** What is reserved for a task with volumes is no part of its agent's capacity, once the agent is listed with it. */
function listedReservationOf({ agent, job, instance, hasVolumes }: Task): ReadonlyMap<string, number> | undefined {
  if (!hasVolumes) return undefined;
  const isOwn = ({ labels }: LabelledReservation): boolean => !!labels[VOLUME_LABEL]?.startsWith(`${job}.${instance}.`);
  return agent.info.storage.reservations.find(isOwn)?.scalarsMilli;
}

/** What other frameworks use is as old as the last list of agents. */
export function freeByCount(
  { role, need }: Pick<Template, 'role'> & { readonly need?: Need },
  agent: Agent,
  { tasks }: Around,
): Usage {
  const whole = agent.whenEmpty(role);
  const free = noUsage();
  for (const [name, key] of COUNTED) free[key] = whole.scalarMilli(name);
  addUsage(free, tasks.on(agent).used, -1);
  if (agent.info.storage.reservations.length > 0) {
    for (const task of tasks.on(agent).ofServices)
      if (task.assignment && task.fate === 'live' && listedReservationOf(task))
        addUsage(free, task.assignment.template.usage, 1);
  }
  if (agent.usedByOthers) addUsage(free, agent.usedByOthers, -1);
  if (!need?.part) return free;
  const { used, usedInParts } = tasks.on(agent);
  for (const [name, key] of COUNTED) {
    const unreserved = usedInParts?.unreserved[key] ?? 0;
    // A task that may use both parts takes the reserved one first.
    const taken = need.part === 'reserved' ? used[key] - unreserved : unreserved;
    free[key] = Math.min(free[key], whole.scalarMilli(name, need.part) - taken);
  }
  return free;
}

function holds(free: Usage, usage: Usage): boolean {
  for (const key of COUNTED.values()) if (usage[key] > Math.max(0, free[key])) return false;
  return true;
}

export function hasRoomByCount(template: Template, agent: Agent, around: Around): boolean {
  return holds(freeByCount(template, agent, around), template.usage);
}

const staysOn = ({ fate, status }: Task): boolean => fate === 'live' && !status.stop;

/** Our tasks there that are sure to end: those of batch jobs, and those of services that are being stopped. */
export function endingTasksOn(agent: Agent, { tasks }: Around): { count: number; used: Usage } {
  const { liveCount, ofServices, used } = tasks.on(agent);
  const ending = { count: liveCount, used: { ...used } };
  for (const task of ofServices) {
    // What a task with volumes leaves stays reserved.
    if (!task.assignment || !(task.hasVolumes ? task.fate === 'live' : staysOn(task))) continue;
    ending.count--;
    addUsage(ending.used, task.assignment.template.usage, -1);
  }
  return ending;
}

/** Whether our services leave enough for the task, of every scalar and of ports. */
export function fitsBesideServices(
  { need, role }: Pick<Template, 'need' | 'role'>,
  agent: Agent,
  { tasks }: Around,
): boolean {
  // A service of another role may use only what is reserved for it, which is no part of this role's room.
  const [whole, ofRole] = [agent.whenEmpty(undefined).copy(), agent.whenEmpty(role).copy()];
  for (const task of tasks.on(agent).ofServices) {
    const template = staysOn(task) ? task.assignment?.template : undefined;
    if (!template) continue;
    if (task.ports.some((port) => need.staticPorts.includes(port))) return false;
    const ownMilli = listedReservationOf(task);
    const taken = ownMilli ? needBeyond(template.taskNeed, ownMilli) : template.need;
    whole.take(taken, 1);
    if (template.role === role) ofRole.take(taken, 1);
  }
  return whole.countFits(need) > 0 && ofRole.countFits(need) > 0;
}

/** Whether the task fits once those of ours that are sure to end have, if other frameworks keep what they hold. */
export function willHaveRoom(template: Template, agent: Agent, around: Around): boolean {
  const free = freeByCount(template, agent, around);
  addUsage(free, endingTasksOn(agent, around).used, 1);
  return holds(free, template.usage) && fitsBesideServices(template, agent, around);
}
