// All that a handler can reach. It never holds the engine or the store, so it cannot forget to check or to redact.
import type { Answer, CheckedRequest, InstanceLog, ROUTES, RouteName, TaskView } from '@paceline/api';
import { redactJob, type JobSpec } from '@paceline/jobspec';
import { taskView, type Sliced, type Views } from '@paceline/planner';
import type { TaskQuery } from '@paceline/store';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { ApiContext } from '../context.js';
import type { EventRequest } from '../streams/event-feed.js';
import type { Streams } from '../streams/streams.js';
import type { Caller } from '../tokens.js';
import type { Turns } from '../turns.js';
import { listFailedInstances, type FailuresQuery } from './failed-instances.js';
import { sendArray } from './pages.js';
import { listFiles, openFile, type FileQuery, type FilesQuery, type OpenFile } from './task-files.js';
import { readInstanceLog, readTaskLog, type LogQuery } from './task-log.js';
import { listUsage, type UsageQuery } from './task-usage.js';

type Engine = ApiContext['engine'];

/** A handler for each of these rows. One that sends its own answer returns the reply. */
export type Handlers<Rows> = {
  readonly [Name in keyof Rows & RouteName]: (
    request: CheckedRequest<Name>,
    rights: (typeof ROUTES)[Name]['needs'] extends 'admin' ? AdminRights : ReadRights,
    reply: FastifyReply,
  ) => Answer<Name> | FastifyReply | Promise<Answer<Name> | FastifyReply>;
};

export interface ReadRights {
  readonly caller: Caller;
  /** Answers once everything that the answer shows is durable. */
  readonly read: <Result>(ask: (views: Views) => Result) => Promise<Result>;
  /** The same, after asking the master for its agents if our list is old. */
  readonly readWithFreshAgents: ReadRights['read'];
  /** The same, for a question whose cost grows with a job. */
  readonly readInSlices: <Result>(ask: (views: Views) => Sliced<Result>) => Promise<Result>;
  /** Does not wait for the store, so what it shows may not be durable yet. Undefined unless this scheduler leads. */
  readonly peek: () => Views | undefined;
  /** Newest first. Without a job, those of all jobs. */
  readonly listTasks: (job: string | undefined, query: Omit<TaskQuery, 'jobId'>) => Promise<TaskView[]>;
  readonly listFailedInstances: (job: string, query: FailuresQuery) => Promise<Answer<'listFailedInstances'>>;
  /** The spec as YAML. A large one is written on another thread. */
  readonly formatJob: (spec: JobSpec) => Promise<string>;
  readonly readTaskLog: (job: string, query: LogQuery) => Promise<Answer<'readLog'>>;
  readonly readInstanceLog: (job: string, instance: number, query: LogQuery) => Promise<InstanceLog>;
  readonly listUsage: (job: string, query: UsageQuery) => Promise<Answer<'listUsage'>>;
  /** These two give a read token only `stdout` and `stderr`. */
  readonly listFiles: (job: string, query: FilesQuery) => Promise<Answer<'listFiles'>>;
  readonly openFile: (job: string, query: FileQuery) => Promise<OpenFile>;
  /** Answers with a JSON array, whose items are made as the caller takes them. */
  readonly sendArray: (reply: FastifyReply, items: Iterable<unknown>) => Promise<FastifyReply>;
  readonly streams: Pick<Streams, 'readEndpoints' | 'watchEndpoints'>;
  readonly followEvents: (reply: FastifyReply, request: EventRequest) => void;
  readonly metrics: ApiContext['metrics'];
  readonly processStatus: () => Engine['status'] & { masterUrl: string | undefined; tasksLaunched: number };
}

export interface AdminRights extends ReadRights {
  /** Answers once the change is durable. */
  readonly change: Engine['change'];
  readonly store: Pick<ApiContext['store'], 'backup' | 'noteBackup' | 'place'>;
  readonly reload: ApiContext['reload'];
}

/** Whoever calls a route that is open to all. */
const STRANGER: Caller = { name: '', access: 'read' };

export function readRights(context: ApiContext, turns: Turns, request: Pick<FastifyRequest, 'caller'>): ReadRights {
  const { engine, store, streams, metrics, masterUrl } = context;
  const { name, access } = request.caller ?? STRANGER;
  const seen = (views: Views): Views => (access === 'admin' ? views : withoutSecrets(views));
  const read: ReadRights['read'] = (ask) => engine.read((views) => ask(seen(views)));
  return {
    caller: { name, access },
    read,
    async readWithFreshAgents(ask) {
      await engine.refreshAgents();
      return turns.run(request, () => read(ask));
    },
    readInSlices: (ask) => engine.readInSlices((views) => ask(seen(views))),
    peek: () => engine.views && seen(engine.views),
    async listTasks(job, query) {
      // The store holds only what is durable, so it is read while the job's id waits for its commit.
      const records = await read((views) => {
        const listing = store.listTasks({ ...query, jobId: job === undefined ? undefined : views.jobId(job) });
        // Nothing awaits it until that commit has landed.
        listing.catch(() => undefined);
        return listing;
      });
      return turns.run(request, () => records.map(taskView));
    },
    listFailedInstances: (job, query) => listFailedInstances(context, job, query),
    formatJob: (spec) => context.jobFiles.format(spec, access),
    readTaskLog: (job, query) => readTaskLog(context, access, job, query),
    readInstanceLog: (job, instance, query) => readInstanceLog(context, access, job, instance, query),
    listUsage: (job, query) => listUsage(context, job, query),
    listFiles: (job, query) => listFiles(context, access, job, query),
    openFile: (job, query) => openFile(context, access, job, query),
    sendArray: (reply, items) => sendArray(reply, turns, items),
    streams,
    followEvents: (reply, asked) => streams.followEvents(reply, asked, (work) => turns.run(request, work)),
    metrics,
    processStatus: () => ({ ...engine.status, masterUrl: masterUrl(), tasksLaunched: engine.counters.tasksLaunched }),
  };
}

export function adminRights(context: ApiContext, turns: Turns, request: Pick<FastifyRequest, 'caller'>): AdminRights {
  const { engine, store } = context;
  return {
    ...readRights(context, turns, request),
    change: (ask) => engine.change(ask),
    store: { place: store.place, backup: () => store.backup(), noteBackup: (atMs) => store.noteBackup(atMs) },
    reload: context.reload,
  };
}

/** It names every view, so that a new one does not compile until somebody has decided what a read token sees of it. */
function withoutSecrets(views: Views): Views {
  const { overview, jobs, activeJobs, jobId, instanceNumbers, why, agents, agent, host, agentUrl, hostnameOf } = views;
  const { drains, planDrain, unfinishedDrains, endpoints, fleet, recovery, diagnostics, pools, pool } = views;
  return {
    ...{
      overview,
      jobs,
      activeJobs,
      jobId,
      instanceNumbers,
      why,
      agents,
      agent,
      host,
      drains,
      planDrain,
      unfinishedDrains,
      agentUrl,
      hostnameOf,
      endpoints,
      fleet,
      recovery,
      diagnostics,
      pools,
      pool,
    },
    job: (name) => withRedactedSpec(views.job(name)),
    versions: (name) => views.versions(name).map(withRedactedSpec),
    specAt(name, version) {
      const spec = views.specAt(name, version);
      return spec && redactJob(spec);
    },
    failedInstances: views.failedInstances,
    diff: (name, request) => views.diff(name, { ...request, secrets: 'ignored' }),
    plan: (file, options) => views.plan(file, { ...options, secrets: 'ignored' }),
    planChange: (name, request) => views.planChange(name, request, 'ignored'),
  };
}

/** A spec can be large, so the work is put off until the answer is encoded, which takes turns. */
function withRedactedSpec<View extends { spec: JobSpec }>(view: View): View {
  return {
    ...view,
    get spec() {
      return redactJob(view.spec);
    },
  };
}
