// Finds the task that a request means. An instance's newest task need not be its live one: after a failed update, the
// old task still runs and the new one is dead.
import type { JobView, TaskRecord } from '@paceline/planner';
import { parseMemberId, parseTaskId } from '@paceline/taskbuilder';
import type { ApiContext } from '../context.js';
import { Problem } from '../problems.js';

export interface TaskChoice {
  readonly instance?: number | undefined;
  readonly taskId?: string | undefined;
  readonly previous?: boolean | undefined;
  readonly sidecar?: string | undefined;
}

type Store = ApiContext['store'];

/** Lists the tasks of one job, newest first. */
type ListTasks = (query: Omit<Parameters<Store['listTasks']>[0], 'jobId'>) => ReturnType<Store['listTasks']>;

/** How many of the newest tasks are compared. */
const COMPARED = 32;

export async function findTask({ engine, store }: ApiContext, job: string, choice: TaskChoice): Promise<TaskRecord> {
  const jobId = await engine.read((views) => views.jobId(job));
  const list: ListTasks = (query) => store.listTasks({ ...query, jobId });
  const { instance, taskId, previous } = choice;
  const task = await (taskId === undefined ? currentTask(list, instance) : taskById(list, job, taskId));
  if (!task) throw new Problem('task-not-found', noTaskText(await engine.read((views) => views.job(job)), instance));
  return previous ? previousTask(list, task) : task;
}

async function taskById(list: ListTasks, job: string, taskId: string): Promise<TaskRecord> {
  const id = parseTaskId(parseMemberId(taskId).taskId);
  const [task] = id?.job === job ? await list({ instance: id.instance, beforeRun: id.run + 1, limit: 1 }) : [];
  if (task && task.run === id?.run) return task;
  throw new Problem('task-not-found', `${job} has no task ${JSON.stringify(taskId)}, or it is too old.`);
}

function noTaskText({ name, schedule }: JobView, instance: number | undefined): string {
  if (!schedule) return `${instance === undefined ? name : `Instance ${instance} of ${name}`} has no task.`;
  const child = schedule.past.find(({ status }) => status)?.child;
  const remedy = child === undefined ? 'It has none yet.' : `Name one of them, such as ${child}.`;
  return `${name} has a schedule, so its tasks belong to its children. ${remedy}`;
}

async function currentTask(list: ListTasks, instance: number | undefined): Promise<TaskRecord | undefined> {
  const [newest] = await list({ instance, limit: 1 });
  if (!newest || standingOf(newest) === STANDING.live) return newest;
  const others = await Promise.all([
    list({ instance, ended: false, limit: COMPARED }),
    list({ instance: newest.instance, limit: COMPARED }),
  ]);
  return others.flat().sort(byRecency)[0] ?? newest;
}

async function previousTask(list: ListTasks, task: TaskRecord): Promise<TaskRecord> {
  const { job, instance, run } = task;
  const others = await Promise.all([
    list({ instance, limit: COMPARED }),
    list({ instance, beforeRun: run, limit: COMPARED }),
  ]);
  const previous = others
    .flat()
    .sort(byRecency)
    .find((other) => other.run !== run && byRecency(task, other) < 0);
  if (previous) return previous;
  throw new Problem('task-not-found', `Instance ${instance} of ${job} has no earlier task.`);
}

const STANDING = { live: 0, stopping: 1, gone: 2 };

function standingOf({ status: { ended, state, stop } }: TaskRecord): number {
  if (ended || state === 'unreachable' || state === 'lost') return STANDING.gone;
  return stop ? STANDING.stopping : STANDING.live;
}

/** Tasks that still run come first, from the newest. The others follow, from the one that was seen last. */
function byRecency(a: TaskRecord, b: TaskRecord): number {
  const goneAtMs = (task: TaskRecord): number => (standingOf(task) === STANDING.gone ? task.status.sinceMs : 0);
  return standingOf(a) - standingOf(b) || goneAtMs(b) - goneAtMs(a) || b.run - a.run;
}
