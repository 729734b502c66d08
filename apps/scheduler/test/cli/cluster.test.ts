import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startDynamoDb } from '@paceline/testkit/dynamodb';
import { startCluster, startProgram, startScheduler } from '@paceline/test-programs';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { cliAt, service } from './support.js';

describe('on a cluster', () => {
  let scheduler;
  let cli;
  beforeAll(async () => {
    ({ scheduler } = await startCluster({ masterArgs: ['--execute', '--attributes', 'rack:r\u001bc'] }));
    cli = cliAt(scheduler.url);
    await scheduler.submit(service('web', { instances: 2, ports: [{ name: 'http', servicePort: 10080 }] }));
    await scheduler.untilJob('web', (job) => job.counts.ready === 2);
  });
  afterAll(stopAll);

  it('shows the scheduler, and agents whose attributes cannot drive the terminal', async () => {
    expect(await cli.ok('status')).toMatch(/Role: +leader[^]*\(subscribed\)[^]*Agents: +3/);
    const agents = await cli.ok('agents');
    expect(agents).toContain('rack=r\\u001bc');
    expect(agents).not.toContain('\u001b');
  });

  it('drains a host and undrains it, while endpoints and events follow along', async () => {
    const watch = cli.start('endpoints', 'web', '--watch', '--json');
    const hosts = () => JSON.parse(watch.lines.at(-1)!).services[0].endpoints.map(({ host }) => host);
    await watch.until(() => watch.lines.length > 0);
    const [host] = hosts();
    expect(await cli.ok('endpoints')).toMatch(new RegExp(`web +\\d +http +${host}:\\d+ +10080`));
    const events = cli.start('events', '--type', 'task,job', 'web');
    await events.until(async () => (await scheduler.metrics()).paceline_stream_readers === 2);

    expect(await cli.ok('drain', host, '--wait')).toContain(`${host} is drained.`);
    await watch.until(() => hosts().length === 2 && !hosts().includes(host));
    await events.until(() => events.lines.some((line) => line.includes(`killed on ${host}`)));
    expect((await cli.json('agents', host)).items).toMatchObject([{ hostname: host, mode: 'draining', tasks: 0 }]);
    await cli.ok('undrain', host);
    expect((await cli.json('agents')).items.map(({ mode }) => mode)).toEqual(['up', 'up', 'up']);
    expect(await cli.run('events', '--type', 'task,tusk')).toMatchObject({ code: 2 });
    expect(await cli.run('drain', 'no-such-host')).toMatchObject({ code: 1 });
  });

  it('pauses launches and resumes them', async () => {
    await cli.ok('pause');
    await scheduler.submit(service('held'));
    expect(await cli.ok('why', 'held')).toContain('paused');
    expect(await cli.ok('recovery')).toMatch(/Launches: +paused[^]*Nothing waits/);
    await cli.ok('resume');
    await scheduler.untilJob('held', (job) => job.counts.ready === 1);
  });

  it('stops the fleet and starts it again', async () => {
    expect(await cli.json('fleet', 'stop', '--wait')).toMatchObject({ status: 'STOPPED', liveTasks: 0 });
    expect(await cli.ok('fleet', 'status')).toMatch(/Status: +STOPPED/);
    expect(await cli.json('fleet', 'start', '--wait')).toMatchObject({ status: 'RUNNING' });
    await scheduler.untilJob('web', (job) => job.counts.ready === 2);
  });
});

it('keeps waiting while the scheduler is killed and started again', async () => {
  const { master, scheduler } = await startCluster({ masterArgs: ['--execute'] });
  await scheduler.send('POST', '/v1/launches/pause');
  const waiting = cliAt(scheduler.url).start('run', fileWith(service('patient')), '--wait');
  await waiting.until(() => waiting.lines.length > 0);
  await scheduler.stop('SIGKILL');
  const args = ['--listen', new URL(scheduler.url).host];
  const successor = await startScheduler({ master: master.url, dataDir: scheduler.dataDir, args });
  await successor.send('POST', '/v1/launches/resume');
  expect(await waiting.ended).toMatchObject({ code: 0, stdout: expect.stringContaining('patient is ready') });
});

it("stops and starts the fleet in the daemon's table", async () => {
  const dynamo = await startDynamoDb();
  onTestFinished(dynamo.close);
  const { table, putStatus, status } = await dynamo.createTable();
  await putStatus('RUNNING');
  const cli = cliAt(dynamo.endpoint, dynamo.env);
  const settings = {
    region: dynamo.region,
    cluster_name: 'lab',
    dynamodb_table: table,
    computefleet_status_path: `${temporaryDir()}/status.json`,
    loop_time: 0.05,
  };
  const lines = Object.entries(settings).map((pair) => pair.join(' = '));
  const config = fileWith(['[clusterstatusmgtd]', ...lines].join('\n'), 'daemon.conf');

  const daemon = cli.start('fleet', 'daemon', '--config', config, '--handler', 'true');
  expect(await cli.json('fleet', 'stop', '--wait', '--config', config)).toMatchObject({ status: 'STOPPED' });
  await daemon.stop();
  expect(await cli.ok('fleet', 'start', '--table', table, '--region', dynamo.region)).toMatch(/Status: +START_REQ/);
  expect(await status()).toBe('START_REQUESTED');
});

it("says how to give the table's region when none is set", async () => {
  const dynamo = await startDynamoDb();
  onTestFinished(dynamo.close);
  const cli = cliAt(dynamo.endpoint, { ...dynamo.env, AWS_REGION: undefined });

  const { code, stderr } = await cli.run('fleet', 'status', '--table', 'fleet');
  expect(code).toBe(1);
  expect(stderr).toContain('Region is missing. Give it with --region, or set AWS_REGION.');
});

it('leads an operator from a restored store to a running one', async () => {
  const { master, scheduler } = await startCluster();
  await scheduler.send('POST', '/v1/launches/pause');
  await scheduler.submit(service('web', { instances: 2 }));
  const [backup, dataDir] = [`${temporaryDir()}/backup.jsonl.gz`, `${temporaryDir()}/restored`];
  await cliAt(scheduler.url).ok('backup', backup);
  await scheduler.stop();
  await startProgram(['restore', backup, '--data-dir', dataDir]).ended;

  const restored = await startScheduler({ master: master.url, dataDir, waitUntilReady: false });
  const cli = cliAt(restored.url);
  await restored.until(async () => (await restored.request('GET', '/v1/recovery')).status === 200);
  await cli.ok('resume');
  expect(await cli.ok('recovery', 'status')).toContain('"paceline recovery subscribe"');
  await cli.ok('recovery', 'subscribe');
  await restored.until(async () => (await restored.get('/v1/status')).subscribed);
  expect(await cli.ok('recovery', 'status')).toMatch(/Confirming would:\n.*\n +web +2 +0[^]*recovery confirm/);
  // It is refused in the first second of a subscription.
  await expect.poll(() => cli.run('recovery', 'confirm')).toMatchObject({ code: 0 });
  await restored.untilJob('web', (job) => job.counts.ready === 2);
});
