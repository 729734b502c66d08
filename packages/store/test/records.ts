// Records to store, with defaults for what a test does not care about.
import { MemoryStore } from './memory-store.js';

export const status = (changes = {}) => ({
  state: 'launched',
  mesosState: undefined,
  health: 'unknown',
  reason: undefined,
  message: undefined,
  sinceMs: 1000,
  reached: 'master',
  stop: undefined,
  givenUp: false,
  ended: false,
  ...changes,
});

export const RUNNING = status({ state: 'running', mesosState: 'TASK_RUNNING', reached: 'running', sinceMs: 2000 });

export const succeeded = (sinceMs = 3000) => ({
  ...RUNNING,
  state: 'succeeded',
  mesosState: 'TASK_FINISHED',
  sinceMs,
  ended: true,
});

/** As large as real runs are, which start from the clock in microseconds. */
export const FIRST_RUN = 1_800_000_000_000_000;

export const runsFrom = (offset, count) => Array.from({ length: count }, (_, index) => FIRST_RUN + offset + index);

export const task = (run, changes = {}) => ({
  run,
  jobId: 1,
  job: 'web',
  instance: run - FIRST_RUN,
  version: 1,
  execution: 1,
  agentId: 'agent-1',
  hostname: 'host-1',
  ports: [31_000 + (run % 1000)],
  launchedAtMs: 1000,
  ...changes,
});

export const launches = (runs, changes = {}, first = status()) => ({
  type: 'launches',
  tasks: runs.map((run) => task(run, changes)),
  status: first,
});

export const statuses = (runs, next) => ({ type: 'statuses', runs, status: next });

export const scheduler = (changes = {}) => ({
  type: 'scheduler',
  record: {
    frameworkId: 'framework-1',
    lastRun: FIRST_RUN,
    launchesPaused: false,
    fleet: { status: 'RUNNING', lastStatusUpdatedTime: '2026-01-01T00:00:00.000Z' },
    protectedBy: [],
    ...changes,
  },
});

export const job = (id, changes = {}) => ({
  type: 'job',
  record: {
    id,
    name: `job-${id}`,
    version: 1,
    execution: 1,
    executionFirstRun: FIRST_RUN,
    goal: 'run',
    instanceNumbers: [[0, 9]],
    requestKeys: [],
    createdAtMs: 1000,
    updatedAtMs: 1000,
    ...changes,
  },
});

export const version = (jobId, number, env = {}) => ({
  type: 'version',
  record: {
    jobId,
    version: number,
    spec: { name: `job-${jobId}`, kind: 'batch', command: 'true', env },
    generation: 0,
    cause: 'create',
    actor: 'test',
    createdAtMs: 1000,
  },
});

export const progress = (jobId, page, marks) => ({ type: 'progress', record: { jobId, page, execution: 1, marks } });

export const host = (hostname, mode = 'up') => ({
  type: 'host',
  record: { hostname, attributes: { rack: 'r1' }, mode },
});

export const audit = (offset, changes = {}) => ({
  type: 'log',
  entry: {
    kind: 'audit',
    id: FIRST_RUN + offset,
    atMs: 1000,
    actor: 'ci',
    address: '127.0.0.1',
    action: 'scale',
    object: 'job web',
    version: 2,
    job: 'web',
    pools: ['eng.web'],
    ...changes,
  },
});

export const preemption = (offset, changes = {}) => ({
  type: 'log',
  entry: {
    kind: 'preemption',
    id: FIRST_RUN + offset,
    atMs: 1000,
    job: 'web',
    instance: 3,
    pool: 'eng.web',
    agentId: 'agent-1',
    hostname: 'host-1',
    reason: 'reclaim',
    victims: [{ taskId: 'etl-0-7', job: 'etl', pool: 'data' }],
    ...changes,
  },
});

/** Some of everything: two jobs, with 120 tasks that run and 80 that have ended. */
export const SAMPLE = [
  scheduler(),
  host('host-1'),
  job(1),
  job(2),
  version(1, 1, { SECRET: 'hunter2' }),
  version(2, 1),
  progress(1, 0, 'ss..'),
  { type: 'backoff', record: { jobId: 1, instance: 3, failuresInARow: 4, notBeforeMs: 8000 } },
  launches(runsFrom(0, 150)),
  launches(runsFrom(150, 50), { jobId: 2, job: 'db' }),
  statuses(runsFrom(0, 200), RUNNING),
  statuses(runsFrom(100, 80), succeeded()),
];

export const EMPTY = new MemoryStore().load();
