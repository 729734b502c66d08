import { afterAll, beforeAll, expect, it } from 'vitest';
import { startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { cliAt, runInProcess, service } from './support.js';

let scheduler;
let cli;
beforeAll(async () => {
  ({ scheduler } = await startCluster());
  cli = cliAt(scheduler.url);
});
afterAll(stopAll);

it('says that simulated tasks have no output', async () => {
  await scheduler.submit(service('quiet'));
  await scheduler.untilJob('quiet', (job) => job.counts.ready === 1);
  expect((await cli.run('logs', 'quiet')).stderr).toContain('--execute');
});

it('exits with 2 on a bad flag of serve, and with 1 on a bad variable', async () => {
  const serve = (args, env = {}) => runInProcess(['serve', ...args], env);
  expect(await serve(['--workers', 'many'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--workers') });
  expect(await serve([], { PACELINE_WORKERS: 'many' })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('PACELINE_WORKERS'),
  });
});

it('takes a job under a content type that is not well formed', async () => {
  const yaml = 'instances: 0\nresources: { cpus: 1 }\ncommand: x';
  expect((await scheduler.request('PUT', '/v1/jobs/typed', yaml, { 'content-type': 'yaml' })).status).toBe(201);
});

it('says why a job waits when the wait times out', async () => {
  const file = fileWith(service('huge', { resources: { cpus: 0.1, mem: '900GiB' } }));
  const { code, stderr } = await cli.run('run', file, '--timeout', '200ms');
  expect(code).toBe(5);
  expect(stderr).toMatch(/huge: .*mem[^]*Gave up waiting/);
});

it('says once what a drain has to do', async () => {
  await scheduler.submit(service('long', { kind: 'batch', update: undefined, killDelay: undefined }));
  await scheduler.untilJob('long', (job) => job.counts.running === 1);
  await scheduler.send('POST', '/v1/launches/pause');
  const [{ hostname }] = (await scheduler.get('/v1/jobs/long/tasks')).items;
  const { stdout, stderr } = await cli.run('drain', hostname, '--timeout', '200ms');
  expect(stdout).toContain(`Draining ${hostname}`);
  expect(stderr).not.toContain(stdout);
});
