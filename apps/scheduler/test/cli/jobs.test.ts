import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { PACELINE, startCluster } from '@paceline/test-programs';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { batch, cliAt, service } from './support.js';

let scheduler;
let cli;
beforeAll(async () => {
  ({ scheduler } = await startCluster({ masterArgs: ['--execute'] }));
  cli = cliAt(scheduler.url);
});
afterAll(stopAll);

const liveTaskIds = async (name) =>
  (await scheduler.get(`/v1/jobs/${name}/tasks?ended=false`)).items.map(({ taskId }) => taskId).sort();

describe('run', () => {
  it('waits for a batch job, and runs a finished one again unless the request is a repeat', async () => {
    const file = fileWith(batch('report', 'echo done', { instances: 2 }));
    expect(await cli.ok('run', file, '--wait')).toBe(
      'Created report, with 2 instances.\nreport succeeded: 2 of 2 instances.',
    );
    const again = ['run', file, '--wait', '--idempotency-key', 'nightly-1'];
    expect(await cli.json(...again)).toMatchObject({ action: 'run-again', execution: 2, status: 'succeeded' });
    expect(await cli.json(...again)).toMatchObject({ action: 'none', execution: 2 });
  });

  it('exits with 4 when the job fails, and says what failed', async () => {
    const { code, stderr } = await cli.run('run', fileWith(batch('broken', 'exit 7')), '--wait');
    expect(code).toBe(4);
    expect(stderr).toMatch(/Failed: broken-0-\d+ on .*status 7/);
    expect(stderr).toContain('broken failed: 1 of 1 instances.');
  });

  it('exits with 5 at the timeout, and status and why say what the job lacks', async () => {
    const file = fileWith(service('huge', { resources: { cpus: 0.1, mem: '900GiB' } }));
    expect(await cli.run('run', file, '--timeout', '200ms')).toMatchObject({ code: 5 });
    expect(await cli.ok('status', 'huge')).toMatch(/Status: +pending[^]*Why it waits:[^]*mem/);
    expect(await cli.ok('why', 'huge')).toMatch(/3 agents.*mem[^]*nearest miss/);
  });

  it('reads several jobs from standard input, with a BOM and CRLF', async () => {
    const job = (name) => `name: ${name}\r\nkind: batch\r\nresources: { cpus: 0.01 }\r\ncommand: echo é\r\n`;
    const { stdout } = await execa('node', [PACELINE, 'run', '-', '--wait', '--json', '--url', scheduler.url], {
      input: `\ufeff${job('piped-a')}---\r\n${job('piped-b')}`,
    });
    expect(JSON.parse(stdout)).toMatchObject([
      { name: 'piped-a', status: 'succeeded', spec: { command: 'echo é' } },
      { name: 'piped-b', status: 'succeeded' },
    ]);
  });

  it('reports every fault of every file, and sends none of the jobs', async () => {
    const bad = fileWith('name: typo\ninstanses: 2\nresources: { cpus: 1 }\ncommand: "true"\n');
    const missing = join(temporaryDir(), 'missing.yaml');
    const { code, stderr } = await cli.run('run', fileWith(service('innocent')), bad, missing);
    expect(code).toBe(1);
    expect(stderr).toContain(`${bad}: line 2, column 1: instanses is not a known key. Did you mean "instances"?`);
    expect(stderr).toContain(`${missing}: cannot be read`);
    expect(await scheduler.request('GET', '/v1/jobs/innocent')).toMatchObject({ status: 404 });
  });

  it('exits with 4 when a new service dies before minReady', async () => {
    const fields = { command: 'sleep 0.2; exit 1', update: { minReady: '30s', maxFailures: 1 } };
    const { code, stderr } = await cli.run('run', fileWith(service('brief', fields)), '--timeout', '20s');
    expect(code).toBe(4);
    expect(stderr).toContain('brief did not come up: 1 new task failed');
    await cli.ok('delete', 'brief');
  });

  it('exits with 4 when an update is rolled back', async () => {
    const update = { minReady: '30s', maxFailures: 1 };
    await cli.ok('run', fileWith(service('fragile')), '--wait');
    const { code, stderr } = await cli.run('run', fileWith(service('fragile', { command: 'exit 1', update })), '-w');
    expect(code).toBe(4);
    expect(stderr).toContain('fragile was rolled back');
  });
});

describe('a service', () => {
  it('is planned, updated on a condition, rolled back and restarted', async () => {
    await cli.ok('run', fileWith(service('web', { env: { COLOUR: 'blue' } })), '--wait');
    const green = fileWith(service('web', { env: { COLOUR: 'green' } }));
    const plan = await cli.ok('plan', green, '--show-values');
    expect(plan).toContain('~ env.COLOUR: "blue" -> "green"');
    expect(await scheduler.get('/v1/jobs/web')).toMatchObject({ version: 1 });

    const etag = /--if-match (\S+)/.exec(plan)![1];
    expect(await cli.ok('run', green, '--if-match', etag, '--wait')).toContain('1 of 1 instances at version 2');
    expect(await cli.run('scale', 'web', '9', '--if-match', etag)).toMatchObject({ code: 1 });

    expect(await cli.json('rollback', 'web', '--wait')).toMatchObject({
      instances: 1,
      spec: { env: { COLOUR: 'blue' } },
    });
    const [before] = await liveTaskIds('web');
    await cli.ok('restart', 'web', '--wait');
    expect(await liveTaskIds('web')).not.toContain(before);
    expect(await cli.ok('history', 'web')).toMatch(/4 +restart[^]*3 +rollback[^]*2 +update[^]*1 +create[^]*replaced/);
  });

  it('is scaled, listed by pages, stopped, started and deleted', async () => {
    await scheduler.submit(service('pool'));
    await cli.ok('scale', 'pool', '3', '--wait');
    expect(await cli.ok('jobs', 'poo')).toMatch(/^NAME +KIND +STATUS.*\npool +service +running .*3\/3 ready$/);

    const first = await cli.run('tasks', 'pool', '--limit', '2');
    const rest = await cli.ok('tasks', 'pool', '--after', /--after (\d+)/.exec(first.stderr)![1]);
    expect((first.stdout + rest).match(/pool-\d-\d+/g)!.sort()).toEqual(await liveTaskIds('pool'));

    await cli.ok('stop', 'pool', '--wait');
    expect(await liveTaskIds('pool')).toEqual([]);
    await cli.ok('start', 'pool', '--wait');
    expect(await liveTaskIds('pool')).toHaveLength(3);
    await cli.ok('delete', 'pool', '--wait');
    expect(await cli.run('status', 'pool')).toMatchObject({ code: 1, stderr: expect.stringContaining('pool') });
  });
});

describe('one instance', () => {
  it('of a service is restarted or killed, and the service keeps its port', async () => {
    const ports = [{ name: 'http', servicePort: 'auto' }];
    await cli.ok('run', fileWith(service('pair', { instances: 2, ports })), '--wait');
    const [first, second] = await liveTaskIds('pair');
    await cli.ok('restart', 'pair', '--instance', '1', '--wait');
    expect(await liveTaskIds('pair')).toEqual([first, expect.not.stringMatching(second)]);
    await cli.ok('kill', 'pair', '--task', first, '--wait');
    expect(await liveTaskIds('pair')).toEqual([expect.not.stringMatching(first), expect.any(String)]);
    expect(await cli.ok('status', 'pair')).toMatch(/Service ports: +http 20000/);
    expect(await cli.run('kill', 'pair')).toMatchObject({ code: 2 });
    expect(await scheduler.request('POST', '/v1/jobs/pair/kill')).toMatchObject({ status: 400 });
  });

  it('of a batch job that has failed runs again alone', async () => {
    const mark = join(temporaryDir(), 'mark');
    const command = `[ $PELOTON_INSTANCE_ID = 0 ] || [ -e ${mark} ]`;
    expect(await cli.run('run', fileWith(batch('partial', command, { instances: 2 })), '-w')).toMatchObject({
      code: 4,
    });
    writeFileSync(mark, '');
    expect(await cli.ok('start', 'partial', '--failed', '--wait')).toContain('partial succeeded: 2 of 2');
    expect((await scheduler.get('/v1/jobs/partial/tasks')).items).toHaveLength(3);
  });
});

describe('logs', () => {
  it('follows a task from before its start to its end', async () => {
    const gate = join(temporaryDir(), 'gate');
    const command = `echo first; until [ -e ${gate} ]; do sleep 0.05; done; echo last`;
    await scheduler.submit(batch('talker', command, { instances: 0 }));
    const logs = cli.start('logs', 'talker', '--follow');
    await scheduler.send('POST', '/v1/jobs/talker/scale', { instances: 1 });
    await logs.until(() => logs.lines.includes('first'));
    writeFileSync(gate, '');
    expect(await logs.ended).toMatchObject({ code: 0, stdout: expect.stringMatching(/first\nlast/) });
  });

  it("reads stderr, the previous task's output, and a file of many chunks", async () => {
    const mark = join(temporaryDir(), 'mark');
    const command = `[ -e ${mark} ] || { touch ${mark}; echo first try >&2; exit 1; }; echo second try >&2; seq 40000`;
    await scheduler.submit(batch('retried', command, { retries: 1, backoff: { initial: '10ms' } }));
    await scheduler.untilJob('retried', (job) => job.status === 'succeeded');
    expect(await cli.ok('logs', 'retried', '--stderr')).toContain('second try');
    expect(await cli.ok('logs', 'retried', '--stderr', '--previous')).toContain('first try');
    expect(await cli.ok('logs', 'retried')).toContain(Array.from({ length: 40_000 }, (_, at) => at + 1).join('\n'));
    expect((await cli.ok('logs', 'retried', '--tail-bytes', '200')).length).toBe(199);
  });
});
