// What every story starts with: a cluster, the real `paceline serve` on it, and the real command line.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, inject } from 'vitest';
import { startProgram, startScheduler } from '@paceline/test-programs';
import { fileWith } from '@paceline/testkit/temporary';
import { operate, type ClusterOptions, type Host } from './cluster/cluster.js';
import { startFakeCluster } from './cluster/fake.js';
import { startMesosCluster } from './cluster/mesos.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** Only `npm run test:live` provides it. */
    mesosBin: string | undefined;
  }
}

export const SERVER = `'${process.execPath}' '${fileURLToPath(new URL('server.js', import.meta.url))}'`;
export const SMALL = { cpus: 0.1, mem: 64 };
export const PROMPTLY = { delay: '0s', interval: '100ms', gracePeriod: '30s' };
/** For what Mesos tells only when it is asked, such as a cancelled window, or a new agent while offers are suppressed. */
export const SYNC_OFTEN = ['--agent-sync-interval', '1s'];

/** An assertion that is tried until it holds. Real Mesos needs several seconds to miss an agent. */
export const eventually = (read: () => unknown) => expect.poll(read, { timeout: 30_000, interval: 50 });

export const on = ({ hostname }: Host) => ({ constraints: [['hostname', 'IS', hostname]] });

export async function begin({
  args = [],
  token,
  ...options
}: ClusterOptions & { args?: string[]; token?: string } = {}) {
  const bin = inject('mesosBin');
  const cluster = await (bin === undefined ? startFakeCluster(options) : startMesosCluster(bin, options));
  const { url, dir } = cluster;
  const env = { ...cluster.env, ...(token && { PACELINE_TOKEN: token }) };
  const journalFile = fileWith('', 'journal', dir);
  const serve = () => startScheduler({ master: url, dataDir: join(dir, 'data'), args, env: cluster.env, token });

  const story = {
    cluster,
    journalFile,
    scheduler: await serve(),
    async crashScheduler() {
      await story.scheduler.stop('SIGKILL');
      story.scheduler = await serve();
    },
    operate: (type: string, payload?: object) => operate(url, type, payload),
    /** Runs a client command, which must exit with `code`, and resolves with all that it printed. */
    async paceline(words: string[], code = 0) {
      const ended = await startProgram([...words, '--url', story.scheduler.url], { env }).ended;
      expect(ended.code, `paceline ${words.join(' ')}\n${ended.stdout}\n${ended.stderr}`).toBe(code);
      return ended.stdout + ended.stderr;
    },
    /** `paceline run`, to the end of the rollout or of the batch job. */
    run: (job, code = 0) => story.paceline(['run', fileWith(job, 'job.json', dir), '--timeout', '40s'], code),
    /** A service named `web` that runs server.js behind an HTTP check. */
    web: ({ env: variables = {}, ...changes }: Record<string, unknown> = {}) => ({
      name: 'web',
      resources: SMALL,
      command: SERVER,
      env: { JOURNAL: journalFile, ...(variables as object) },
      launchEnv: { TASK_ID: 'taskId' },
      ports: [{ name: 'http', env: 'PORT' }],
      healthCheck: { http: { port: 'http', path: '/' }, ...PROMPTLY },
      update: { minReady: '100ms' },
      killDelay: '0s',
      ...changes,
    }),
    job: (name = 'web') => story.scheduler.get(`/v1/jobs/${name}`),
    /** Newest first. */
    tasks: async (name = 'web') => (await story.scheduler.get(`/v1/jobs/${name}/tasks`)).items,
    liveTasks: async (name = 'web') => (await story.tasks(name)).filter(({ ended }) => !ended),
    /** What the tasks themselves have noted: of all, or of one. */
    journal: (taskId?: string) =>
      readFileSync(journalFile, 'utf8')
        .split('\n')
        .map((line) => line.split(' '))
        .flatMap(([event, id]) => (event && id === (taskId ?? id) ? event : [])),
    /** The ids of the tasks that Mesos says are running, sorted. */
    async runningInMesos() {
      const { tasks = [] } = await story.operate('GET_TASKS');
      return tasks.flatMap(({ state, task_id }) => (state === 'TASK_RUNNING' ? task_id.value : [])).sort();
    },
  };
  return story;
}

export const idsOf = (tasks) => tasks.map(({ taskId }) => taskId).sort();
