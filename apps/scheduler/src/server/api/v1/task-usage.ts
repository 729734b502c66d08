// Asks the agents what a job's tasks use. Nothing is measured until somebody asks.
import { setTimeout as sleep } from 'node:timers/promises';
import type { CheckedRequest, Page, TaskUsage } from '@paceline/api';
import { MesosError, type ContainerSample } from '@paceline/mesos';
import type { TaskRecord } from '@paceline/planner';
import { asOneTask, formatTaskId } from '@paceline/taskbuilder';
import type { ApiContext } from '../context.js';
import { outlineOf, sandboxOf, withRemedy, type Sandbox } from './sandboxes.js';

export type UsageQuery = CheckedRequest<'listUsage'>['query'];
type Figures = Pick<TaskUsage, 'used' | 'problem'>;
/** By framework and executor, or why the agent gave none. */
type Measurement = ReadonlyMap<string, Figures> | string;

/** The agents of one page are all asked at once. */
const MAX_AGENTS_PER_PAGE = 128;
/** An agent tells only the cpu time so far, so a rate takes two samples. */
const SAMPLE_GAP_MS = 1000;
const SAMPLE_DEADLINE_MS = 5000;
const BYTES_PER_MIB = 1024 * 1024;

/** By the agent's URL. Callers share one, so that however many ask, an agent is sampled only so often. */
const underWay = new Map<string, Promise<Measurement>>();

export async function listUsage(context: ApiContext, job: string, query: UsageQuery): Promise<Page<TaskUsage>> {
  const { engine, store } = context;
  const { limit, after, instance } = query;
  const jobId = await engine.read((views) => views.jobId(job));
  const beforeRun = after === undefined ? undefined : Number(after);
  // One more than the page, to learn whether another follows.
  const found = await store.listTasks({ jobId, instance, ended: false, beforeRun, limit: limit + 1 });
  const agentIds = new Set<string>();
  const tasks = found.slice(0, limit).filter(({ agentId }) => agentIds.add(agentId).size <= MAX_AGENTS_PER_PAGE);

  const placed = await engine.read((views) =>
    tasks.map((task) => ({ task, outline: outlineOf(views, task), sandbox: sandboxOf(context, views, task) })),
  );
  const items = await Promise.all(
    placed.map(async ({ task, outline, sandbox }): Promise<TaskUsage> => {
      const { cpus = 0, mem = 0 } = asOneTask(outline).resources;
      return {
        taskId: formatTaskId(job, task.instance, task.run),
        instance: task.instance,
        hostname: task.hostname,
        agentId: task.agentId,
        state: task.status.state,
        allocated: { cpus, mem },
        executorId: outline.executor && sandbox?.executorId,
        ...(await figuresOf(context, task, sandbox)),
      };
    }),
  );
  return { items, next: tasks.length < found.length ? String(tasks.at(-1)?.run) : undefined };
}

async function figuresOf(context: ApiContext, { status }: TaskRecord, sandbox: Sandbox | undefined): Promise<Figures> {
  if (status.state === 'unreachable' || status.state === 'lost') return { used: {}, problem: 'It is out of reach.' };
  if (!sandbox) return { used: {}, problem: 'The address of its agent is not known.' };
  const { agentUrl, frameworkId, executorId } = sandbox;
  const measuring = underWay.get(agentUrl) ?? measure(context, agentUrl).finally(() => underWay.delete(agentUrl));
  underWay.set(agentUrl, measuring);
  const measurement = await measuring;
  if (typeof measurement === 'string') return { used: {}, problem: measurement };
  const absent = 'Its agent shows no container for it. It may be starting or have just ended, or an ACL hides it.';
  return measurement.get(`${frameworkId}/${executorId}`) ?? { used: {}, problem: absent };
}

async function measure({ agents }: ApiContext, agentUrl: string): Promise<Measurement> {
  try {
    const first = await agents.sampleContainers(agentUrl, SAMPLE_DEADLINE_MS);
    await sleep(SAMPLE_GAP_MS);
    const second = await agents.sampleContainers(agentUrl, SAMPLE_DEADLINE_MS);
    const earlier = new Map(first.map((sample) => [sample.containerId, sample]));
    return new Map(
      second.map((one) => [`${one.frameworkId}/${one.executorId}`, compare(earlier.get(one.containerId), one)]),
    );
  } catch (error) {
    if (!(error instanceof MesosError)) throw error;
    return withRemedy(error);
  }
}

function compare(before: ContainerSample | undefined, after: ContainerSample): Figures {
  const change = (key: 'cpuSeconds' | 'atSeconds'): number => (after[key] ?? NaN) - (before?.[key] ?? NaN);
  // Without cgroups, the time of a process that has ended drops out of the sum.
  const rate = Math.max(0, change('cpuSeconds') / change('atSeconds'));
  const cpus = Number.isFinite(rate) ? Math.round(rate * 1000) / 1000 : undefined;
  const mem =
    after.residentBytes === undefined ? undefined : Math.round((after.residentBytes / BYTES_PER_MIB) * 10) / 10;
  if (cpus !== undefined && mem !== undefined) return { used: { cpus, mem } };
  const problem = before
    ? "Its agent gives no such figure. Check the agent's --isolation."
    : 'It has only just started.';
  return { used: { cpus, mem }, problem };
}
