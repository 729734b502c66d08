import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { convertJobs } from '../src/index.js';
import { aurora } from './batch-sources.js';
import { converted, pathsOf } from './support.js';

const processes = (...cmdlines: string[]) => cmdlines.map((cmdline, index) => ({ name: `p${index}`, cmdline }));

it('converts a service', () => {
  const constraints = { host: 'limit:1', rack: '!a,b.c', zone: 'z' };
  const update_config = { batch_size: 2, watch_secs: 30, max_total_failures: 2, rollback_on_failure: false };
  const task = { processes: processes('./cart {{thermos.ports[health]}}') };
  expect(converted(aurora({ service: true, tier: 'revocable', constraints, update_config }, task))).toMatchObject({
    name: 'shop-prod-cart',
    kind: 'service',
    user: 'shop',
    resources: { cpus: 1, mem: 256, disk: 1024 },
    preemptible: true,
    revocable: true,
    constraints: [
      ['hostname', 'MAX_PER', 1],
      ['rack', 'UNLIKE', String.raw`a|b\.c`],
      ['zone', 'IS', 'z'],
    ],
    update: { maxSurge: 0, maxUnavailable: 2, minReady: '30s', maxFailures: 3, autoRollback: false },
    healthCheck: { http: { port: 'health', path: '/health' }, maxFailures: 1 },
  });
});

it.each([
  [{ max_task_failures: 3 }, { retries: 2 }],
  [{ max_task_failures: -1 }, { retries: 50 }],
  [{ production: true }, { preemptible: false }],
  [{ cron_schedule: '0 3 * * MON' }, { schedule: { cron: '0 3 * * MON', overlap: 'replace' } }],
  [{ cron_schedule: '0 3 * * *', cron_collision_policy: 'CANCEL_NEW' }, { schedule: { overlap: 'skip' } }],
  [{ container: { image: { name: 'app', tag: '2' } } }, { container: { type: 'mesos', image: 'app:2' } }],
  [{ container: { docker: { image: 'app' } } }, { container: { type: 'docker', image: 'app' } }],
])('converts %j', (fields, expected) => {
  expect(converted(aurora(fields))).toMatchObject(expected);
});

it('runs the processes in their order, each by itself, until one fails', () => {
  const task = {
    processes: processes(
      "echo '{{thermos.ports[a-b]}} {{role}} {{.Id}}' $x; false",
      'x=1; [[ 1 ]] && echo {{mesos.instance}} # first',
      'echo never',
    ),
    constraints: [{ order: ['p0', 'p2'] }, { order: ['p1', 'p0'] }],
  };
  const { command, ports, launchEnv } = converted(aurora({}, task));
  expect([ports, launchEnv]).toEqual([[{ name: 'a-b', env: 'PORT_A_B' }], { AURORA_INSTANCE: 'instance' }]);
  const env = { PORT_A_B: '31000', AURORA_INSTANCE: '4' };
  const output = execFileSync('/bin/sh', ['-c', `${String(command)} || echo failed`], {
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  expect(output).toBe('4\n31000 shop {{.Id}}\nfailed\n');
});

it.each([
  ['unsupported', 'task.processes', {}, { processes: processes('a', 'b') }],
  [
    'unsupported',
    'task.processes[1].final',
    {},
    { processes: [...processes('a'), { name: 'z', cmdline: 'z', final: true }] },
  ],
  ['unsupported', 'constraints.dedicated', { constraints: { dedicated: 'shop/*' } }, {}],
  ['unsupported', 'announce', { announce: {} }, {}],
  ['invalid', 'task.processes[0].cmdline', {}, { processes: processes('{{profile.version}}') }],
  ['invalid', 'task.constraints', {}, { processes: processes('a', 'b'), constraints: [{ order: ['p0', 'p1', 'p0'] }] }],
])('finds %s: %s', (kind, path, fields, task) => {
  expect(pathsOf(aurora(fields, task), kind)).toEqual([path]);
});

it("finds the job in --raw's output and in the API's answer", () => {
  const job = aurora({}, { processes: processes(String.raw`echo "it's" \ instanceCount=9`) });
  const data = JSON.stringify(job);
  const raw = `JobConfiguration(taskConfig=TaskConfig(executorConfig=ExecutorConfig(data='${data.replace(/['\\]/g, '\\$&')}', name=u'AuroraExecutor')), instanceCount=3)`;
  const configs = [{ instanceCount: 3, taskConfig: { executorConfig: { data } } }];
  const expected = converted({ ...job, instances: 3 });
  expect(convertJobs(`${raw}\n`)[0]?.job).toEqual(expected);
  expect(converted({ responseCode: 'OK', result: { getJobsResult: { configs } } })).toEqual(expected);
  expect(converted({ jobs: [{ ...job, instances: 3 }] })).toEqual(expected);
});
