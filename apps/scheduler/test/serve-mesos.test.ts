// How `serve` reaches Mesos, what it tells it, and how two schedulers share it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { startFakeMaster } from '@paceline/fake-master';
import { describe, expect, it, onTestFinished } from 'vitest';
import { record, serve, subscribed } from '@paceline/testkit/scripted-server';
import { decode } from '@paceline/mesos-kit/wire';
import { makeCertificates } from '@paceline/testkit/certificates';
import { skipPostgres, startPostgres } from '@paceline/testkit/postgres';
import { apiAt, PACELINE, startScheduler, until } from '@paceline/test-programs';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { recordedMasterZnodes, skipZooKeeper, startZooKeeper } from '@paceline/testkit/zookeeper';
import { batch, follow, isAllReady, isSucceeded, service } from './serve-support.js';

async function startMaster(options = {}) {
  const master = await startFakeMaster({ agents: 2, allocationIntervalMs: 10, ...options });
  onTestFinished(() => master.close());
  return master;
}

/** Takes every call, sends what the test writes to `stream`, and has no operator API. */
async function scriptedMaster(tls = undefined) {
  const master = {};
  const { url } = await serve(({ path, body, response }) => {
    if (path === '/api/v1') return response.writeHead(404).end();
    const { subscribe } = decode('scheduler.Call', body);
    if (!subscribe) return response.writeHead(202).end();
    Object.assign(master, { framework: subscribe.framework_info, stream: response });
    return response.writeHead(200, { 'mesos-stream-id': 'stream' }).write(subscribed(3600));
  }, tls);
  return Object.assign(master, { url });
}

/** Shows each scheduler call to `inspect`, and passes it on unless that returns a status to refuse it with. */
function proxyOf(master, inspect) {
  return serve(({ path, headers, body, response }) => {
    const status = path === '/api/v1' ? undefined : inspect(decode('scheduler.Call', body));
    if (status) return response.writeHead(status).end();
    const forwarded = request(master.url + path, { method: 'POST', headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    response.on('close', () => response.writableFinished || forwarded.destroy());
    return forwarded.on('error', () => response.destroy()).end(body);
  });
}

it('launches in several roles, inline, with a secret from a file', async () => {
  const master = await startMaster({
    resources: 'cpus:0.5;mem:64;cpus(prod):2;cpus(eng/web):1',
    credentials: [{ principal: 'sched', secret: 'open-sesame' }],
  });
  const secret = ['--principal', 'sched', '--master-secret-file', fileWith('open-sesame\n')];
  const scheduler = await startScheduler({
    master: master.url,
    args: [...secret, '--role', 'prod,eng/web', '--workers', '0'],
  });
  await scheduler.submit(batch('big', { role: 'prod', resources: { cpus: 2, mem: 1 } }));
  await scheduler.submit(batch('small', { role: 'eng/web', resources: { cpus: 1, mem: 1 } }));
  await scheduler.untilJob('big', isSucceeded);
  await scheduler.untilJob('small', isSucceeded);
  expect(master.ledger.read()).toMatchObject({ launches: 2, invalidTasks: 0 });
  expect(scheduler.lines.join()).not.toContain('open-sesame');
});

it('follows a failover among listed masters, and reports it and a lost agent', async () => {
  const master = await startMaster({ masters: 2 });
  const scheduler = await startScheduler({ master: master.urls.toReversed().join(',') });
  await scheduler.submit(service('web', { instances: 2 }));
  await scheduler.untilJob('web', isAllReady);
  const { events } = await follow(`${scheduler.url}/v1/events?type=subscription`);
  master.faults.failover();
  await expect.poll(() => events.map(({ state }) => state)).toEqual(['disconnected', 'resubscribed']);
  expect((await scheduler.get('/v1/status')).masterUrl).toBe(master.urls[1]);

  await expect.poll(() => master.tasks()).toHaveLength(2);
  const [{ agentId }] = master.tasks();
  master.removeAgent(agentId);
  await expect.poll(() => scheduler.logs('agent lost')).toMatchObject([{ agent: agentId }]);
  expect(await scheduler.metrics()).toMatchObject({
    paceline_disconnects_total: 1,
    paceline_resubscriptions_total: 1,
    paceline_lost_agents_total: 1,
  });
});

it('subscribes over TLS as configured, logs what executors do, and stops at an error', async () => {
  const { ca, ...tls } = makeCertificates();
  const master = await scriptedMaster(tls);
  const framework = '--framework-name lab --user worker --failover-timeout 2h --advertise-url https://lab.example';
  const scheduler = await startScheduler({
    master: master.url,
    args: ['--master-ca', fileWith(ca), '--allow-anonymous', ...framework.split(' ')],
  });
  expect(master.framework).toMatchObject({
    name: 'lab',
    user: 'worker',
    failover_timeout: 7200,
    checkpoint: true,
    webui_url: 'https://lab.example',
  });

  const from = { agent_id: { value: 'a1' }, executor_id: { value: 'e1' } };
  master.stream.write(record({ type: 'MESSAGE', message: { ...from, data: btoa('hello') } }));
  for (const status of [0, 9]) master.stream.write(record({ type: 'FAILURE', failure: { ...from, status } }));
  await expect
    .poll(() => scheduler.logs('executor lost'))
    .toMatchObject([{ agent: 'a1', executor: 'e1', waitStatus: 9 }]);
  expect(scheduler.logs('executor message')).toMatchObject([{ executor: 'e1', bytes: 5 }]);
  expect(await scheduler.metrics()).toMatchObject({
    paceline_executor_messages_total: 1,
    paceline_lost_executors_total: 2,
    paceline_message_handling_seconds_count: 1,
  });

  master.stream.write(record({ type: 'ERROR', error: { message: 'Framework has been removed' } }));
  expect(await scheduler.ended).toMatchObject({ code: 6, stderr: expect.stringContaining('paceline framework reset') });
});

it('names a changed --user in new tasks, restarts none, and keeps it from Docker', async () => {
  const master = await startMaster();
  const launched = new Map();
  const proxy = await proxyOf(master, (call) => {
    const tasks = call.accept?.operations.flatMap(({ launch }) => launch.task_infos) ?? [];
    for (const task of tasks) launched.set(task.task_id.value.split('-')[0], task);
  });
  const first = await startScheduler({ master: proxy.url, args: ['--user', 'root'] });
  await first.submit(service('old'));
  await first.untilJob('old', isAllReady);
  await first.stop();

  const second = await startScheduler({ master: proxy.url, dataDir: first.dataDir, args: ['--user', 'nobody'] });
  await second.submit(batch('plain'));
  await second.submit(batch('own', { user: 'daemon' }));
  await second.submit(batch('boxed', { container: { type: 'docker', image: 'busybox' } }));
  await expect.poll(() => launched.size).toBe(4);
  expect(['plain', 'own'].map((job) => launched.get(job).command.user)).toEqual(['nobody', 'daemon']);
  expect(launched.get('boxed').container.docker.parameters ?? []).toEqual([]);
  await second.untilJob('old', isAllReady);
  expect(master.ledger.launchesByInstance('old')).toEqual([1]);
});

it('shows its client certificate to a master that needs one', async () => {
  const [{ ca, ...tls }, client] = [makeCertificates(), makeCertificates()];
  const master = await scriptedMaster({ ...tls, ca: client.ca, requestCert: true });
  const certificate = ['--master-cert', fileWith(client.cert), '--master-key', fileWith(client.key)];
  await startScheduler({ master: master.url, args: ['--master-ca', fileWith(ca), ...certificate] });
  expect(master.stream.socket.authorized).toBe(true);
});

it('finishes a batch on one subscription behind a proxy that refuses calls of every kind', async () => {
  const master = await startMaster();
  const statuses = [429, 502, 503, 504];
  const counts = new Map();
  let refusals = 0;
  const proxy = await proxyOf(master, ({ type }) => {
    const count = counts.set(type, (counts.get(type) ?? 0) + 1).get(type);
    return type !== 'SUBSCRIBE' && count % 10 === 1 ? statuses[refusals++ % statuses.length] : undefined;
  });
  const scheduler = await startScheduler({ master: proxy.url });
  await scheduler.submit(batch('many', { instances: 30 }));
  await scheduler.untilJob('many', isSucceeded);
  expect(master.ledger.launchesByInstance('many')).toEqual(Array(30).fill(1));
  const metrics = await scheduler.metrics();
  expect(metrics.paceline_disconnects_total).toBe(0);
  expect(metrics['paceline_acks_total{result="failed"}']).toBeGreaterThan(0);
});

it('goes on when its log cannot be written', async () => {
  const master = await scriptedMaster();
  const readOnly = openSync(fileWith(''), 'r');
  const args = ['serve', '--master', master.url, '--data-dir', temporaryDir(), '--listen', '127.0.0.1:0'];
  const child = spawn(process.execPath, [PACELINE, ...args], { stdio: ['ignore', readOnly, 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  closeSync(readOnly);
  const { webui_url: url } = await until(() => master.framework);
  expect((await apiAt(url).submit(batch('unlogged'))).version).toBe(1);
  child.kill();
  expect(await once(child, 'exit')).toEqual([0, null]);
});

it.skipIf(skipZooKeeper)('finds the master in ZooKeeper, and still stops cleanly', async () => {
  const [zooKeeper, master] = await Promise.all([startZooKeeper(), startMaster({ masters: 2 })]);
  onTestFinished(() => zooKeeper.stop());
  for (const { name, data } of recordedMasterZnodes(...master.urls.map((url) => new URL(url).port))) {
    await zooKeeper.create(`/mesos/${name}`, data);
  }
  const scheduler = await startScheduler({ master: `zk://127.0.0.1:${zooKeeper.port}/mesos` });
  await scheduler.submit(batch('found'));
  await scheduler.untilJob('found', isSucceeded);
  expect((await scheduler.stop()).code).toBe(0);
});

describe.skipIf(skipPostgres)('a standby', () => {
  it('rereads its tokens before it leads, even if its other settings are broken', async () => {
    const [postgres, master] = await Promise.all([startPostgres(), startMaster()]);
    onTestFinished(() => postgres.close());
    const [kept, revoked, added] = ['k', 'r', 'a'].map((letter) => letter.repeat(24));
    const tokens = fileWith(`ann:admin:${kept}\nbob:admin:${revoked}`);
    const config = fileWith(`tokensFile: ${tokens}`);
    const options = { master: master.url, store: await postgres.createDatabase(), args: ['--config', config] };
    const leader = await startScheduler(options);
    const standby = await startScheduler({ ...options, waitUntilReady: false });
    await standby.until(() => standby.logs('standby')[0]);

    writeFileSync(tokens, `ann:admin:${kept}\ncyd:admin:${added}`);
    await leader.reload();
    writeFileSync(config, 'workers: many');
    await leader.stop();
    await standby.untilReady();
    const statusFor = async (token) => (await apiAt(standby.url, token).request('GET', '/v1/jobs')).status;
    expect(await Promise.all([revoked, kept, added].map(statusFor))).toEqual([401, 200, 200]);
  });

  it('accepts no token if it cannot reread them, until a reload can', async () => {
    const [postgres, master] = await Promise.all([startPostgres(), startMaster()]);
    onTestFinished(() => postgres.close());
    const token = 't'.repeat(24);
    const tokens = fileWith(`ann:admin:${token}`);
    const options = {
      master: master.url,
      store: await postgres.createDatabase(),
      args: ['--tokens-file', tokens],
      token,
    };
    const leader = await startScheduler(options);
    const standby = await startScheduler({ ...options, waitUntilReady: false });
    await standby.until(() => standby.logs('standby')[0]);

    writeFileSync(tokens, '');
    await leader.stop();
    await standby.untilReady();
    expect((await standby.request('GET', '/v1/jobs')).status).toBe(401);
    writeFileSync(tokens, `ann:admin:${token}`);
    await standby.reload();
    expect((await standby.request('GET', '/v1/jobs')).status).toBe(200);
  });

  it('redirects clients, and takes over on SIGTERM without waiting for the lease', async () => {
    const [postgres, master] = await Promise.all([startPostgres(), startMaster()]);
    onTestFinished(() => postgres.close());
    const store = (await postgres.createDatabase()).replace('@', `:${process.env.PGPASSWORD}@`);
    const options = { master: master.url, store, args: ['--lease', '10m'] };
    const leader = await startScheduler(options);
    const standby = await startScheduler({ ...options, waitUntilReady: false });
    await standby.until(() => standby.logs('standby')[0]);

    const { status, headers } = await standby.request('PUT', '/v1/jobs/web?start', service('web'));
    expect([status, headers.get('location')]).toEqual([307, `${leader.url}/v1/jobs/web?start`]);
    expect(
      (await fetch(`${standby.url}/v1/jobs/web`, { method: 'PUT', body: JSON.stringify(service('web')) })).status,
    ).toBe(201);
    expect(await standby.request('GET', '/readyz')).toMatchObject({ status: 503, body: { role: 'standby' } });
    const metrics = await standby.metrics();
    expect([metrics.paceline_leader, metrics.paceline_jobs]).toEqual([0, undefined]);

    await leader.untilJob('web', isAllReady);
    expect((await leader.stop()).code).toBe(0);
    await standby.untilReady();
    await standby.send('POST', '/v1/jobs/web/scale', { instances: 2 });
    await standby.untilJob('web', isAllReady);
    expect(master.ledger.launchesByInstance('web')).toEqual([1, 1]);
    expect([...leader.lines, ...standby.lines].join()).not.toContain(process.env.PGPASSWORD);
  });
});
