// What `why` says of room and agents, and what to change.
import { counted, countedDoing } from '@paceline/text';
import type { Agent } from '../cluster/agent.js';
import type { Job } from '../jobs/job.js';
import type { EarmarkCause } from '../placement/earmark.js';
import type { Survey } from '../placement/explain.js';
import { COUNTED } from '../placement/free-room.js';
import type { PendingGroup } from '../placement/pending-group.js';
import type { Placement } from '../placement/placement.js';
import type { Task } from '../tasks/task.js';
import { constraintAdvice } from './why-constraints.js';
import { describeFailure, listed } from './wording.js';

const MAX_RESTS_TOLD = 3;

const EARMARK_CAUSES: Readonly<Record<EarmarkCause, string>> = {
  priority: 'it outranks other work',
  replacement: 'it replaces a task that has ended',
  starved: 'smaller tasks kept overtaking it',
};

const hostnamesOf = (agents: readonly Agent[]): string => listed([...new Set(agents.map(({ info }) => info.hostname))]);

export function placementReasons(group: PendingGroup, survey: Survey, unplaced: number, around: Placement): string[] {
  const { agents, agentsWithRoom, obstacles, nearestMiss } = survey;
  const waiting = countedDoing(unplaced, 'instance', 'waits', 'wait');
  if (agents === 0) return [`${waiting}, and Mesos has shown no agents. Check the agents and the scheduler's roles.`];
  if (agentsWithRoom > 0) return [`${waiting} for offers; ${counted(agentsWithRoom, 'agent')} had room at last sight.`];
  const causes = obstacles.map(({ obstacle, agents }) => `${agents.toLocaleString('en-US')} ${obstacle}`).join(', ');
  return [
    `${waiting} for room. Of ${counted(agents, 'agent')}: ${causes}.`,
    ...(nearestMiss ? [`The nearest miss is ${nearestMiss.hostname}: ${nearestMiss.lacks}.`] : []),
    ...constraintAdvice(group, around),
    ...holderReasons(survey, around),
    ...restReasons(around),
  ];
}

/** How much of a resource, as a `Shortage` names it, the task holds. */
function measureOf(resource: string): (task: Task) => number {
  if (resource === 'ports') return ({ ports }) => ports.length;
  const port = Number(/^port (\d+)$/.exec(resource)?.[1]);
  if (port) return ({ ports }) => Number(ports.includes(port));
  if (resource === 'revocable cpus') return ({ assignment }) => assignment?.template.need.revocableCpusMilli ?? 0;
  return ({ assignment }) => assignment?.template.need.scalarsMilli.find(({ name }) => name === resource)?.milli ?? 0;
}

/** Who has the resource that most of the suitable agents lack, with the largest holder first. */
function holderReasons({ shortOf }: Survey, { tasks }: Placement): string[] {
  const [scarcest] = [...shortOf].sort(([, a], [, b]) => b.size - a.size);
  if (!scarcest) return [];
  const [resource, agents] = scarcest;
  const measure = measureOf(resource);
  const holders = new Map<string, { tasks: number; amount: number }>();
  for (const task of tasks.stored.values()) {
    const amount = agents.has(task.agent) ? measure(task) : 0;
    if (amount === 0) continue;
    const holder = holders.get(task.job) ?? { tasks: 0, amount: 0 };
    if (holder.tasks++ === 0) holders.set(task.job, holder);
    holder.amount += amount;
  }
  const names = [...holders]
    .sort(([, a], [, b]) => b.amount - a.amount)
    .map(([job, holder]) => `${job} (${counted(holder.tasks, 'task')})`);
  const what = resource.startsWith('port ') ? resource : `the ${resource}`;
  const key = COUNTED.get(resource);
  const isShared = key !== undefined && [...agents].some(({ usedByOthers }) => usedByOthers?.[key]);
  const ours = names.length === 1 ? `The job that holds ${what} there is` : `The jobs that hold ${what} there are`;
  const sentences = [
    names.length > 0 && `${ours} ${listed(names)}.`,
    isShared && `Other frameworks hold ${names.length > 0 ? 'some too' : `${what} there`}.`,
    resource === 'ports' && 'A port that a job names is never given out as a dynamic one.',
    `${names.length > 0 ? 'Scale a job down, ask for less,' : 'Ask for less,'} or add agents.`,
  ];
  return [sentences.filter(Boolean).join(' ')];
}

function restReasons({ context, rests }: Placement): string[] {
  return [...rests.resting].slice(0, MAX_RESTS_TOLD).flatMap(({ rest, info: { hostname } }) => {
    if (!rest) return [];
    const seconds = Math.max(1, Math.ceil((rest.untilMs - context.nowMs) / 1000));
    const cause = `${hostname} rests for another ${seconds} s, since it failed to launch tasks of ${listed(rest.jobs)}.`;
    const remedy = `Once it is mended, \`paceline undrain ${hostname}\` ends the rest.`;
    return `${cause} The last was ${describeFailure(rest.lastFailure)} ${remedy}`;
  });
}

export function earmarkReasons(job: Job, { earmarks }: Placement): string[] {
  const own = [...earmarks.all].filter((earmark) => earmark.job === job);
  const where = (some: typeof own): string => hostnamesOf(some.map(({ agent }) => agent));
  const gathering = own.filter(({ group }) => group);
  const backingOff = own.filter(({ group }) => !group);
  const [first] = gathering;
  return [
    ...(first ? [`Room is being gathered for it on ${where(gathering)}, since ${EARMARK_CAUSES[first.cause]}.`] : []),
    ...(backingOff.length > 0 ? [`Room is kept for it on ${where(backingOff)} during the back-off.`] : []),
  ];
}

export function avoidanceRemarks(job: Job, { failures }: Placement): string[] {
  const agents = failures.avoidedBy(job);
  if (agents.length === 0) return [];
  return [`New tasks avoid ${hostnamesOf(agents)} while another agent fits, since the job has failed there lately.`];
}
