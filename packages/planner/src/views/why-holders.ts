// Which jobs hold the room that a waiting job lacks.
import { counted } from '@paceline/text';
import type { Agent } from '../cluster/agent.js';
import type { Survey } from '../placement/explain.js';
import { COUNTED } from '../placement/free-room.js';
import type { Placement } from '../placement/placement.js';
import type { Task } from '../tasks/task.js';
import { listed } from './wording.js';

/** With more tasks than this, the holders are ranked by a sample, and their tasks are not counted. */
const MAX_TASKS_SEEN = 50_000;

function* firstOf(tasks: Iterable<Task>, count: number): Generator<Task> {
  let left = count;
  for (const task of tasks) {
    if (left-- <= 0) return;
    yield task;
  }
}

/** This share of the tasks on the agents. Only those of services are listed by agent. */
function* tasksOn(agents: ReadonlySet<Agent>, share: number, { jobs, tasks }: Placement): Generator<Task> {
  for (const agent of agents) {
    const { ofServices } = tasks.on(agent);
    yield* firstOf(ofServices, share * ofServices.size);
  }
  for (const job of jobs.byId.values()) {
    if (job.kind !== 'batch' || job.isFinished) continue;
    const ofJob = tasks.of(job);
    for (const task of firstOf(ofJob.tasks(), share * ofJob.presentCount)) if (agents.has(task.agent)) yield task;
  }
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
export function holderReasons({ shortOf }: Survey, around: Placement): string[] {
  const [scarcest] = [...shortOf].sort(([, a], [, b]) => b.size - a.size);
  if (!scarcest) return [];
  const [resource, agents] = scarcest;
  const measure = measureOf(resource);
  const holders = new Map<string, { tasks: number; amount: number }>();
  const share = MAX_TASKS_SEEN / Math.max(1, around.tasks.liveCount);
  for (const task of tasksOn(agents, share, around)) {
    const amount = task.fate === 'live' ? measure(task) : 0;
    if (amount === 0) continue;
    const holder = holders.get(task.job) ?? { tasks: 0, amount: 0 };
    if (holder.tasks++ === 0) holders.set(task.job, holder);
    holder.amount += amount;
  }
  const names = [...holders]
    .sort(([, a], [, b]) => b.amount - a.amount)
    .map(([job, holder]) => (share < 1 ? job : `${job} (${counted(holder.tasks, 'task')})`));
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
