// All that a handler can reach. It never holds the engine or the store, so it cannot forget to check or to redact.
import type { Access, Answer, CheckedRequest, InstanceLog, ROUTES, RouteName, TaskView } from '@paceline/api';
import type { JobFile, JobSpec } from '@paceline/jobspec';
import { taskView, type Commands, type Sliced, type Views } from '@paceline/planner';
import type { TaskQuery } from '@paceline/store';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { ApiContext } from '../context.js';
import type { EventRequest } from '../streams/event-feed.js';
import type { Streams } from '../streams/streams.js';
import { Problem } from '../problems.js';
import type { Caller } from '../tokens.js';
import type { Turns } from '../turns.js';
import { listFailedInstances, type FailuresQuery } from './failed-instances.js';
import { sendArray } from './pages.js';
import { viewsSeenBy } from './seen-views.js';
import { listFiles, openFile, type FileQuery, type FilesQuery, type OpenFile } from './task-files.js';
import { readInstanceLog, readTaskLog, type LogQuery } from './task-log.js';
import { listUsage, type UsageQuery } from './task-usage.js';
import { TeamChecks } from './team-checks.js';
import { teamCommands } from './team-commands.js';

type Engine = ApiContext['engine'];

/** A handler for each of these rows. One that sends its own answer returns the reply. */
export type Handlers<Rows> = {
  readonly [Name in keyof Rows & RouteName]: (
    request: CheckedRequest<Name>,
    rights: RightsByNeed[(typeof ROUTES)[Name]['needs']],
    reply: FastifyReply,
  ) => Answer<Name> | FastifyReply | Promise<Answer<Name> | FastifyReply>;
};

interface RightsByNeed {
  probe: ReadRights;
  read: ReadRights;
  team: TeamRights;
  admin: AdminRights;
}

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
  /** Returns the file as it would be submitted. A team is refused what it could not submit. */
  readonly admitFile: (file: JobFile) => JobFile | Promise<JobFile>;
  /** These four refuse a team the jobs of others. */
  readonly readTaskLog: (job: string, query: LogQuery) => Promise<Answer<'readLog'>>;
  readonly readInstanceLog: (job: string, instance: number, query: LogQuery) => Promise<InstanceLog>;
  /** These two give a read token only `stdout` and `stderr`. */
  readonly listFiles: (job: string, query: FilesQuery) => Promise<Answer<'listFiles'>>;
  readonly openFile: (job: string, query: FileQuery) => Promise<OpenFile>;
  readonly listUsage: (job: string, query: UsageQuery) => Promise<Answer<'listUsage'>>;
  /** Answers with a JSON array, whose items are made as the caller takes them. */
  readonly sendArray: (reply: FastifyReply, items: Iterable<unknown>) => Promise<FastifyReply>;
  readonly streams: Pick<Streams, 'readEndpoints' | 'watchEndpoints'>;
  readonly followEvents: (reply: FastifyReply, request: EventRequest) => void;
  readonly metrics: ApiContext['metrics'];
  readonly processStatus: () => Engine['status'] & { masterUrl: string | undefined; tasksLaunched: number };
}

export interface TeamRights extends ReadRights {
  /** Answers once the change is durable. A team's commands refuse whatever it may not do. */
  readonly change: <Result>(ask: (commands: Commands) => Result) => Promise<Result>;
}

export interface AdminRights extends TeamRights {
  readonly store: Pick<ApiContext['store'], 'backup' | 'noteBackup' | 'place'>;
  readonly reload: ApiContext['reload'];
}

/** Whoever calls a route that is open to all. */
const STRANGER: Caller = { name: '', access: 'read' };

export function readRights(context: ApiContext, turns: Turns, request: Pick<FastifyRequest, 'caller'>): ReadRights {
  const { engine, store, streams, metrics, masterUrl } = context;
  const caller = callerOf(request);
  const { access } = caller;
  const seen = (views: Views): Views => viewsSeenBy(caller, views, context.taskDefaults);
  // The readers of a sandbox look the job up in this same turn, so it cannot change hands in between.
  const accessToSandbox = (job: string): Access => {
    if (access !== 'team') return access;
    checksOf(context, caller).checkOwn(job, 'Its logs and files need a token for that pool.');
    return 'admin';
  };
  const read: ReadRights['read'] = (ask) => engine.read((views) => ask(seen(views)));
  return {
    caller,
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
    admitFile: (file) => (access === 'team' ? engine.read(() => checksOf(context, caller).admitFile(file)) : file),
    readTaskLog: (job, query) => readTaskLog(context, accessToSandbox(job), job, query),
    readInstanceLog: (job, instance, query) => readInstanceLog(context, accessToSandbox(job), job, instance, query),
    listUsage: (job, query) => listUsage(context, job, query),
    listFiles: (job, query) => listFiles(context, accessToSandbox(job), job, query),
    openFile: (job, query) => openFile(context, accessToSandbox(job), job, query),
    sendArray: (reply, items) => sendArray(reply, turns, items),
    streams,
    followEvents: (reply, asked) => streams.followEvents(reply, asked, (work) => turns.run(request, work)),
    metrics,
    processStatus: () => ({ ...engine.status, masterUrl: masterUrl(), tasksLaunched: engine.counters.tasksLaunched }),
  };
}

export function teamRights(
  context: ApiContext,
  turns: Turns,
  request: Pick<FastifyRequest, 'caller' | 'ip'>,
): TeamRights {
  const caller = callerOf(request);
  const allowed = (commands: Commands): Commands =>
    caller.access === 'admin' ? commands : teamCommands(commands, caller, checksOf(context, caller));
  return {
    ...readRights(context, turns, request),
    change: (ask) =>
      context.engine.change((commands) => ask(allowed(commands)), { actor: caller.name, address: request.ip }),
  };
}

export function adminRights(
  context: ApiContext,
  turns: Turns,
  request: Pick<FastifyRequest, 'caller' | 'ip'>,
): AdminRights {
  const { store } = context;
  return {
    ...teamRights(context, turns, request),
    store: { place: store.place, backup: () => store.backup(), noteBackup: (atMs) => store.noteBackup(atMs) },
    reload: context.reload,
  };
}

/** Without the digest of its token. */
function callerOf({ caller }: Pick<FastifyRequest, 'caller'>): Caller {
  const { name, access, pools } = caller ?? STRANGER;
  return { name, access, pools };
}

function checksOf({ engine, taskDefaults }: ApiContext, caller: Caller): TeamChecks {
  if (!engine.views) throw new Problem('not-leader', engine.status.problem ?? 'No scheduler leads yet. Try again.');
  return new TeamChecks(caller, engine.views, taskDefaults);
}
