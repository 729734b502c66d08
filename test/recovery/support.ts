// Real scheduler processes against a fake master in the test's own process, whose books are the judge.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startFakeMaster } from '@paceline/fake-master';
import { expect, onTestFinished } from 'vitest';
import { usePostgresServer } from '@paceline/testkit/postgres';
import { startProgram, startScheduler, temporaryDir, until } from '@paceline/test-programs';

export const paceline = (...args: string[]) => startProgram(args).ended;

export async function succeed(...args: string[]) {
  const { code, stdout, stderr } = await paceline(...args);
  expect(code, stderr).toBe(0);
  return stdout;
}

export const refusal = (message) => ({ code: 1, stderr: expect.stringMatching(message) });

const SMALL = { cpus: 0.01, mem: 1 };

export const service = (instances, changes = {}) => ({
  name: 'web',
  kind: 'service',
  instances,
  resources: SMALL,
  command: 'sleep infinity',
  ...changes,
});

/** Its tasks run until the test ends them. */
export const batch = (instances, changes = {}) => service(instances, { name: 'work', kind: 'batch', ...changes });

export const storm = (instances) =>
  batch(instances, {
    name: 'storm',
    resources: { cpus: 1, mem: 128, disk: 64 },
    command: './run --shard $PELOTON_INSTANCE_ID',
    ports: [{ name: 'http', env: 'PORT' }],
    healthCheck: { http: { port: 'http', path: '/health' } },
  });

export const agentWith = (cpus) => `cpus:${cpus};mem:65536;disk:65536;ports:[31000-32000]`;

export async function startMaster(options = {}) {
  const master = await startFakeMaster({ agents: 3, resources: agentWith(8), allocationIntervalMs: 10, ...options });
  onTestFinished(() => master.close());
  return master;
}

export const liveTaskIds = (master) =>
  master
    .tasks()
    .flatMap(({ isLive, taskId }) => (isLive ? [taskId] : []))
    .sort();

export function untilBooks(master, check) {
  return until(
    () => check(master.ledger.read()),
    () => `${String(check)}, with ${JSON.stringify(master.ledger.read())}`,
  );
}

/** Submits a job, and waits until every instance runs and every update is acknowledged. */
export async function run(master, scheduler, job) {
  await scheduler.submit(job);
  await scheduler.untilJob(job.name, ({ counts }) => counts.running === job.instances);
  await untilBooks(master, ({ unacknowledgedUpdates }) => unacknowledgedUpdates === 0);
}

export const untilProblem = (scheduler, pattern) =>
  scheduler.until(async () => {
    const { status, body } = await scheduler.request('GET', '/readyz');
    return status === 503 && pattern.test(body.problem);
  });

export const untilReconciled = (scheduler) =>
  scheduler.until(async () => (await scheduler.request('GET', '/v1/recovery')).body.unreconciled === 0);

/** Waits for the end of a storm, and holds the scheduler's word against the master's books. */
export async function expectEachRanOnce(master, scheduler, { name, instances }) {
  // Each wait has a limit, so a slow machine passes for as long as the work moves.
  for (let job; !job?.finishedAt;) {
    const before = job?.counts.succeeded;
    await scheduler.until(
      async () => {
        const { status, body } = await scheduler.request('GET', `/v1/jobs/${name}`);
        if (status === 200) job = body;
        return job?.finishedAt ?? job?.counts.succeeded !== before;
      },
      () => `progress, with ${JSON.stringify([job?.counts, master.ledger.read()])}`,
    );
    if (job.finishedAt) expect(job).toMatchObject({ status: 'succeeded', counts: { succeeded: instances } });
    else await sleep(100);
  }
  await untilBooks(master, ({ unacknowledgedUpdates }) => unacknowledgedUpdates === 0);
  expect(master.ledger.read()).toMatchObject({
    doubledExamples: [],
    invalidExamples: [],
    launches: instances,
    instancesLaunched: instances,
    tasksByState: { TASK_FINISHED: instances },
  });
}

export const sqlite = {
  name: 'SQLite',
  isSkipped: false,
  newStore: async () => ({ dataDir: join(temporaryDir(), 'data') }),
};

export function usePostgres() {
  const postgres = usePostgresServer();
  return {
    ...postgres,
    newStore: async () => ({ store: await postgres.server().createDatabase() }),
  };
}

/** It cannot lapse during a test, so only a release or the end of its holder's connection passes it on. */
export const LONG_LEASE = { args: ['--lease', '10m'] };

export const flagsOf = ({ dataDir, store }) => (store ? ['--store', store] : ['--data-dir', dataDir]);

export const serve = (master, store, options = {}) => startScheduler({ master: master.url, ...store, ...options });

/** For a scheduler that is expected to stop by itself. */
export const serveToTheEnd = (master, store) =>
  paceline('serve', '--master', master.url, '--listen', '127.0.0.1:0', ...flagsOf(store));
