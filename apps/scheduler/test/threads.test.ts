import { SchedulerClient, UpdateBatch } from '@paceline/mesos';
import { decode } from '@paceline/mesos-kit/wire';
import { makeCertificates } from '@paceline/testkit/certificates';
import { serve, subscribed } from '@paceline/testkit/scripted-server';
import { describe, expect, it, onTestFinished } from 'vitest';
import { startAckThread } from '../src/server/ack-thread.js';
import { defaultWorkers } from '../src/server/builder.js';

const FRAMEWORK = { name: 'test', user: 'nobody', roles: ['*'], failoverTimeoutSeconds: 60 };

/** A client whose acks go through the thread, and a master that answers each with the status that `statusOf` gives. */
async function connected({ tls = undefined, ...options } = {}) {
  const run = { acks: [], workers: [], disconnects: [], streams: 0, statusOf: (_taskId) => 202 };
  const { url } = await serve((request) => {
    const { acknowledge } = decode('scheduler.Call', request.body);
    if (!acknowledge) {
      request.response.writeHead(200, { 'mesos-stream-id': `stream-${++run.streams}` }).write(subscribed());
      return;
    }
    run.acks.push({ ...request, taskId: acknowledge.task_id.value });
    const status = run.statusOf(acknowledge.task_id.value);
    if (status) request.response.writeHead(status).end(status === 403 ? 'Framework is not subscribed' : '');
  }, tls);

  const noteWorker = (worker) => run.workers.push(worker);
  process.on('worker', noteWorker);
  const thread = startAckThread(() => undefined);
  const { openAckSender } = thread;
  const client = new SchedulerClient({ master: url, framework: FRAMEWORK, minBackoffMs: 5, openAckSender, ...options });
  onTestFinished(async () => {
    process.off('worker', noteWorker);
    await client.close();
    await thread.close();
  });
  client.subscribe(undefined, { onEvent() {}, onDisconnected: ({ code }) => run.disconnects.push(code) });
  const untilSubscribed = () => expect.poll(() => client.leaderUrl).toBeDefined();
  await untilSubscribed();

  /** Resolves with the errors by their index. */
  const acknowledge = (taskIds, withinMs = undefined) => {
    const batch = UpdateBatch.from(taskIds.map((taskId) => ({ agentId: 'agent', taskId, uuid: '0a0b' })));
    return new Promise((resolve) => client.acknowledgeBatch(batch, resolve, withinMs)).then(Object.fromEntries);
  };
  return Object.assign(run, { acknowledge, untilSubscribed });
}

describe('the thread that sends acks', () => {
  it('uses TLS, the client certificate and the credentials', async () => {
    const [{ ca, ...server }, { ca: clientCa, cert, key }] = [makeCertificates(), makeCertificates()];
    const run = await connected({
      tls: { ...server, ca: clientCa, requestCert: true, rejectUnauthorized: true },
      // A Buffer reaches another thread as a plain Uint8Array.
      ca: Buffer.from(ca),
      clientCertificate: { cert: Buffer.from(cert), key: Buffer.from(key) },
      credentials: { principal: 'scheduler', secret: 'secret' },
    });
    expect(await run.acknowledge(['a'])).toEqual({});
    const headers = { authorization: `Basic ${btoa('scheduler:secret')}`, 'mesos-stream-id': 'stream-1' };
    expect(run.acks).toMatchObject([{ taskId: 'a', headers }]);
    expect(run.acks[0].socket.authorized).toBe(true);
  });

  it('gives each batch its own errors, and keeps its deadline', async () => {
    const run = await connected();
    run.statusOf = (taskId) => ({ b: 500, c: 400 })[taskId] ?? 202;
    const batches = [run.acknowledge(['a', 'b']), run.acknowledge(['late'], 0), run.acknowledge(['c', 'd'], 60_000)];
    const failure = (code, mayHaveLanded) => expect.objectContaining({ name: 'MesosError', code, mayHaveLanded });
    expect(await Promise.all(batches)).toEqual([
      { 1: failure('server-error', true) },
      { 0: failure('timeout', false) },
      { 0: failure('bad-request', false) },
    ]);
    expect(run.acks.map(({ taskId }) => taskId).sort()).toEqual([...'abcd']);
  });

  it('ends the stream when an ack is answered 403, and sends later acks on the next', async () => {
    const run = await connected();
    run.statusOf = (taskId) => ({ refused: 403, later: 202 })[taskId];
    const errors = await run.acknowledge(['refused', 'unanswered']);
    expect(errors).toEqual({ 0: expect.objectContaining({ code: 'not-subscribed' }), 1: expect.any(Error) });
    await run.untilSubscribed();
    expect([run.disconnects, await run.acknowledge(['later'])]).toEqual([['not-subscribed'], {}]);
    expect(run.acks.at(-1).headers['mesos-stream-id']).toBe('stream-2');
  });

  it('fails its acks when it dies, and its replacement sends the next on the same stream', async () => {
    const run = await connected();
    run.statusOf = (taskId) => (taskId === 'later' ? 202 : undefined);
    const errors = run.acknowledge(['unanswered']);
    await expect.poll(() => run.acks.length).toBe(1);
    await run.workers[0].terminate();
    expect(await errors).toMatchObject({ 0: { code: 'closed', mayHaveLanded: true } });
    expect([await run.acknowledge(['later']), run.streams]).toEqual([{}, 1]);
  });
});

it.each([
  [1, 0],
  [2, 1],
  [4, 1],
  [5, 2],
  [16, 4],
  [128, 4],
])('on %i cores, starts %i workers by default', (cores, workers) => {
  expect(defaultWorkers(cores)).toBe(workers);
});
