// Every counter and gauge, by its name after `paceline_`. They are read only when Prometheus asks.
import type { JobSummary, Page, PoolView } from '@paceline/api';
import { COUNTERS, type Engine } from '@paceline/engine';
import { FLEET_STATUSES } from '@paceline/fleet';
import type { Overview, UnfinishedDrain } from '@paceline/planner';
import manifest from '../../../package.json' with { type: 'json' };
import type { Streams } from '../api/streams/streams.js';
import type { Roster } from '../peers/roster.js';
import { expiryOf } from '../settings/certificates.js';
import type { Reloader } from '../settings/reloader.js';
import type { Fleet } from './fleet.js';
import type { LogOutput } from '../../common/log-output.js';

export interface MetricSources {
  readonly engine: Engine;
  readonly streams: Streams;
  readonly fleet: Fleet;
  readonly roster: Roster;
  readonly logOutput: LogOutput;
  readonly reloads: Reloader;
  readonly storeSizeBytes: () => Promise<number | undefined>;
  /** Zero if there has been no backup, and undefined if the store has never answered. */
  readonly lastBackupAtMs: () => Promise<number | undefined>;
  /** The same for every metric of a scrape. Undefined unless this scheduler leads. */
  readonly activeJobs: () => Page<JobSummary> | undefined;
  readonly pools: () => readonly PoolView[] | undefined;
}

/** A metric with labels has a number for each list of their values. Undefined leaves the metric out of this scrape. */
type Reading = number | boolean | Iterable<readonly [...labelValues: string[], value: number]> | undefined;

/** It is a counter if its name ends in `_total`, and otherwise a gauge. */
export interface Metric {
  readonly help: string;
  readonly labels?: readonly string[];
  readonly read: (sources: MetricSources) => Reading | Promise<Reading>;
}

/** Only the leader has an overview, so a sum over all schedulers is right. */
function ofLeader(help: string, read: (overview: Overview) => Reading, ...labels: string[]): Metric {
  const readIfLeading: Metric['read'] = ({ engine }) => engine.views && read(engine.views.overview());
  return { help: `${help} Only the leader reports it.`, labels, read: readIfLeading };
}

/** Prometheus keeps the label `job` for its targets. */
function byJob(help: string, read: (job: JobSummary) => [...string[], number], ...labels: string[]): Metric {
  return {
    help,
    labels: ['paceline_job', 'kind', ...labels],
    read: ({ activeJobs }) => activeJobs()?.items.map((job) => [job.name, job.kind, ...read(job)] as const),
  };
}

/** A pool's figures include those of the pools below it, so only a sum over the leaves is right. */
function byPool(help: string, read: (pool: PoolView) => [...string[], number][], ...labels: string[]): Metric {
  return {
    help,
    labels: ['pool', 'leaf', ...labels],
    read: ({ pools }) =>
      pools()?.flatMap((pool) => read(pool).map((row) => [pool.name, String(pool.children === 0), ...row] as const)),
  };
}

function byDrain(help: string, readMs: (drain: UnfinishedDrain) => number | undefined): Metric {
  return {
    help,
    labels: ['host'],
    read: ({ engine }) =>
      engine.views?.unfinishedDrains().flatMap((drain) => {
        const ms = readMs(drain);
        return ms === undefined ? [] : [[drain.hostname, ms / 1000] as const];
      }),
  };
}

function ofEngine(row: (typeof COUNTERS)[keyof typeof COUNTERS]): Metric {
  if ('field' in row) return { help: row.help, read: ({ engine }) => engine.counters[row.field] };
  const results = Object.entries(row.results);
  return {
    help: `${row.help} The result is one of: ${Object.keys(row.results).join(', ')}.`,
    labels: ['result'],
    read: ({ engine }) => results.map(([result, field]) => [result, engine.counters[field]] as const),
  };
}

export const METRICS: Readonly<Record<string, Metric>> = {
  ready: { help: '1 while /readyz answers 200.', read: (it) => it.engine.status.problem === undefined },
  leader: { help: '1 on the scheduler that leads.', read: (it) => it.engine.status.role === 'leader' },
  subscribed: { help: '1 while the scheduler is subscribed to Mesos.', read: (it) => it.engine.status.subscribed },
  reload_failed: { help: '1 if the last reload of settings or tokens failed.', read: (it) => it.reloads.hasFailed },
  build_info: {
    help: 'Always 1. Its label has the version.',
    labels: ['version'],
    read: () => [[manifest.version, 1]],
  },
  schedulers: {
    help: 'Schedulers that use the store, with this one.',
    read: (it) => it.roster.view().schedulers.length,
  },
  schedulers_differing: {
    help: 'Schedulers whose version, settings or tokens differ from those of the leader.',
    labels: ['what'],
    read({ roster }) {
      const { schedulers } = roster.view();
      const fields = { version: 'versionAgrees', settings: 'settingsAgree', tokens: 'tokensAgree' } as const;
      return Object.entries(fields).map(
        ([what, field]) => [what, schedulers.filter((it) => it[field] === false).length] as const,
      );
    },
  },
  store_size_bytes: { help: 'The size of the store.', read: (it) => it.storeSizeBytes() },
  last_backup_timestamp_seconds: {
    help: 'When the last whole backup of the store was saved, or 0 if none has been.',
    async read({ lastBackupAtMs }) {
      const atMs = await lastBackupAtMs();
      return atMs && atMs / 1000;
    },
  },
  certificate_expiry_timestamp_seconds: {
    help: 'When a certificate in use expires. The use is one of: api, master, agent.',
    labels: ['use'],
    read({ reloads: { current, peers } }) {
      const { master, agent } = peers;
      const pairs = { api: current.secrets.tls, master: master.clientCertificate, agent: agent.clientCertificate };
      return Object.entries(pairs).flatMap(([use, pair]) =>
        pair ? [[use, expiryOf(String(pair.cert)) / 1000] as const] : [],
      );
    },
  },
  stream_readers: { help: 'Clients that follow the events or the endpoints.', read: (it) => it.streams.readers },

  jobs: ofLeader('Jobs, including the finished ones that are still kept.', (it) => it.jobs),
  jobs_by_condition: ofLeader('Jobs in each condition.', (it) => Object.entries(it.conditions), 'condition'),
  jobs_awaiting_promotion: {
    help: 'Jobs in the status `canary`. Only the leader reports it.',
    read: ({ engine }) => engine.views?.countAwaitingPromotion(),
  },
  jobs_awaiting_parents: {
    help: 'Jobs whose start or update waits for the jobs in `after`. Only the leader reports it.',
    read: ({ engine }) => engine.views?.dependencyCounts().awaiting,
  },
  jobs_blocked_by_parents: {
    help: 'Those of them that wait, however far up, for a job that has failed, is stopped or was deleted.',
    read: ({ engine }) => engine.views?.dependencyCounts().blocked,
  },
  agents: ofLeader('Agents that the scheduler knows.', (it) => it.agents),
  resting_agents: ofLeader('Agents that take no tasks for now, after failed launches.', (it) => it.restingAgents),
  draining_hosts: {
    help: 'Hosts that are being drained, and still have tasks. Only the leader reports it.',
    read: ({ engine }) => engine.views?.unfinishedDrains().length,
  },
  drain_age_seconds: byDrain('How long each of those hosts has been draining.', (it) => it.ageMs),
  drain_overdue_seconds: byDrain(
    "The time since its drain's deadline, if it has one. It is negative before.",
    (it) => it.overdueMs,
  ),
  earmarks: ofLeader('Waiting instances for which room is being kept on an agent.', (it) => it.earmarks),
  schedule_firings_total: {
    help: 'Times of schedules that fired, were skipped or were missed in this term of leadership.',
    labels: ['outcome'],
    read: ({ engine }) => engine.views && Object.entries(engine.views.firingCounts()),
  },
  waiting_gangs: ofLeader('Gangs that wait for room for all their members.', (it) => it.waitingGangs),
  preemptions_under_way: {
    help: 'Preemptions that have no outcome yet. Only the leader reports it.',
    read: ({ engine }) => engine.views?.preemptionCounts().underWay,
  },
  preemptions_total: {
    help: 'Preemptions that have ended in this term of leadership.',
    labels: ['outcome'],
    read: ({ engine }) => engine.views && Object.entries(engine.views.preemptionCounts().outcomes),
  },
  preempted_tasks_total: {
    help: 'Tasks that were preempted in this term of leadership.',
    labels: ['reason'],
    read: ({ engine }) => engine.views && Object.entries(engine.views.preemptionCounts().victims),
  },
  volumes: {
    help: 'Persistent volumes. Only the leader reports it.',
    labels: ['state'],
    read: ({ engine }) => engine.views && Object.entries(engine.views.volumeCounts().byState),
  },
  volume_operations_total: {
    help: 'Operations on volumes and reservations that were sent in this term of leadership.',
    read: ({ engine }) => engine.views?.volumeCounts().sent,
  },
  volume_operations_failed_total: {
    help: 'Those of them that Mesos refused, dropped or failed.',
    read: ({ engine }) => engine.views?.volumeCounts().failed,
  },
  held_offers: ofLeader('Offers that the scheduler has not yet answered.', (it) => it.heldOffers),
  pending_instances: ofLeader('Instances that wait for a task.', (it) => it.pendingInstances),
  backing_off_instances: ofLeader('Those of them that wait after a failure.', (it) => it.backingOffInstances),
  live_tasks: ofLeader('Tasks that have not ended.', (it) => it.liveTasks),
  tasks_in_doubt: ofLeader('Tasks that Mesos cannot reach or does not know.', (it) => it.tasksInDoubt),
  resources_capacity: ofLeader('What agents have, with mem in MiB.', (it) => Object.entries(it.capacity), 'resource'),
  resources_used: ofLeader('What tasks use, with mem in MiB.', (it) => Object.entries(it.used), 'resource'),
  launches_paused: ofLeader('1 while an operator has paused launches.', (it) => it.launchesPaused),
  needs_confirmation: ofLeader('1 while a recovery waits for an operator.', (it) => it.needsConfirmation),
  fleet_status: ofLeader(
    "1 for the fleet's status, and 0 for each other status.",
    (it) => FLEET_STATUSES.map((status) => [status, Number(status === it.fleet)]),
    'status',
  ),

  secrets: {
    help: "Stored secrets, by their key and whether the leader's keys open them. Only the leader reports it.",
    labels: ['key', 'readable'],
    read: ({ engine }) =>
      engine.views?.secrets({ limit: Infinity }).items.map((it) => [it.keyId, String(it.readable), 1] as const),
  },
  pool_resources_used: byPool(
    "What the pool's tasks use, with mem and disk in MiB.",
    (it) => Object.entries(it.used),
    'resource',
  ),
  pool_resources_reserved: byPool("The pool's reservation.", (it) => Object.entries(it.reservation), 'resource'),
  pool_resources_limit: byPool("The pool's own limit.", (it) => Object.entries(it.limit), 'resource'),
  pool_share: byPool("The pool's weight among its siblings.", (it) => [[it.share]]),
  pool_dominant_ratio: byPool("The largest part that the pool uses of any of the cluster's resources.", (it) => [
    [it.dominantFraction],
  ]),
  pool_tasks: byPool('Tasks that have not ended, and were not given up.', (it) => [[it.tasks]]),
  pool_instances_pending: byPool('Instances that wait for a task.', (it) => [[it.pendingInstances]]),
  pool_instances_limited: byPool("Instances whose next task waits for a pool's limit.", (it) => [
    [it.limitedInstances],
  ]),

  job_instances_wanted: byJob('Instances that the job should have.', (job) => [job.instances]),
  job_instances_ready: byJob('Instances that run, and pass their health and readiness checks.', (job) => [
    job.counts.ready,
  ]),
  job_instances_pending: byJob('Instances that wait for room, or after a failure.', (job) => [job.counts.pending]),
  job_restarts_total: byJob('Times that an instance was tried again after a failure.', (job) => [job.restarts]),
  job_condition: byJob("Always 1. Its label has the job's condition.", (job) => [job.condition, 1], 'condition'),
  jobs_left_out: {
    help: 'Active jobs that have no metrics of their own, because of `--metrics-max-jobs`.',
    read({ activeJobs }) {
      const jobs = activeJobs();
      return jobs && (jobs.total ?? 0) - jobs.items.length;
    },
  },

  ...Object.fromEntries(Object.entries(COUNTERS).map(([name, row]) => [name, ofEngine(row)])),
  updates_total: { help: 'Status updates from Mesos.', labels: ['state'], read: (it) => it.engine.counters.updates },
  stream_readers_cut_off_total: {
    help: 'Clients whose stream was closed because they fell too far behind.',
    read: (it) => it.streams.readersCutOff,
  },
  fleet_handler_failures_total: { help: 'Failed runs of the fleet handler.', read: (it) => it.fleet.failedHandlers },
  log_lines_dropped_total: { help: 'Lines that the log had no room for.', read: (it) => it.logOutput.droppedLines },
};
