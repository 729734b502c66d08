import { describe, expect, it } from 'vitest';
import { encode } from '@paceline/mesos-kit/wire';
import { ACK, answer, redirectTo, scriptedMaster, subscribe } from './scripted-master.js';

const ACCEPT = { type: 'encoded', bytes: encode('scheduler.Call', { type: 'ACCEPT', accept: {} }) };
const failureOf = (promise) => promise.catch((error) => error);
const seen = ({ calls }) => calls.map(({ call, headers }) => `${call.type} ${headers['mesos-stream-id']}`);

async function connected(options = {}) {
  const master = await scriptedMaster();
  const run = subscribe(master.url, options);
  await run.subscriptions(1);
  return { master, ...run };
}

describe.each([
  ['a call', (run) => failureOf(run.client.send(ACCEPT))],
  ['an ack', (run) => run.acknowledge()],
])('%s', (_, make) => {
  it('fails unsent when there is no subscription', async () => {
    const run = await connected();
    run.client.unsubscribe();
    expect(await make(run)).toMatchObject({ code: 'not-subscribed', mayHaveLanded: false });
  });

  it('Redirects: that is answered 307 moves the subscription, and is not sent again', async () => {
    const run = await connected();
    const leader = await scriptedMaster();
    run.master.onCall = redirectTo(leader);
    expect(await make(run)).toMatchObject({ code: 'redirected', mayHaveLanded: false });
    await run.subscriptions(2);
    expect([run.client.leaderUrl, run.master.subscribes.length, leader.calls]).toEqual([leader.url, 1, []]);
  });

  it.each([
    [403, 'Framework is not subscribed', 'not-subscribed'],
    [400, 'Framework cannot be found', 'not-subscribed'],
    [400, "The stream ID 'a' didn't match the stream ID currently associated with framework ID f", 'not-subscribed'],
    [503, 'No leader elected', 'no-leader'],
    [503, 'Master has not finished recovery', 'no-leader'],
  ])('that is answered %i "%s" brings a new subscription', async (status, text, code) => {
    const run = await connected();
    run.master.onCall = answer(status, text);
    expect(await make(run)).toMatchObject({ code, mayHaveLanded: false });
    await run.subscriptions(2);
    expect(run.disconnects).toMatchObject([{ code }]);
  });

  it.each([
    ['400', answer(400, 'Failed to validate scheduler::Call'), 'bad-request', false],
    ['401', answer(401), 'unauthorized', false],
    ['500', answer(500), 'server-error', true],
    ['a broken connection', ({ socket }) => socket.destroy(), 'connection-lost', true],
    ['silence', () => undefined, 'timeout', true],
  ])('that meets %s fails alone, and is not repeated', async (_, onCall, code, mayHaveLanded) => {
    const run = await connected(code === 'timeout' ? { callTimeoutMs: 1000 } : {});
    run.master.onCall = onCall;
    expect(await make(run)).toMatchObject({ code, mayHaveLanded });
    run.master.onCall = answer(202);
    expect(await make(run)).toBeUndefined();
    expect([run.master.calls.length, run.disconnects]).toEqual([2, []]);
  });

  it('is refused when too many are waiting', async () => {
    const run = await connected({ maxPendingCalls: 2 });
    const results = await Promise.all([make(run), make(run), make(run)]);
    expect(results.map((error) => error?.code)).toEqual([undefined, undefined, 'queue-full']);
    expect(await make(run)).toBeUndefined();
  });
});

describe('Stale stream id', () => {
  it('fails queued calls unsent when the stream ends, and gives later calls the new id', async () => {
    const { master, client, subscriptions } = await connected({ callConnections: 2 });
    master.onCall = () => undefined;
    const failures = Promise.all(Array.from({ length: 5 }, () => failureOf(client.send(ACCEPT))));
    await expect.poll(() => master.calls.length).toBe(2);
    master.onCall = answer(202);
    master.stream().destroy();
    expect((await failures).map((error) => error.mayHaveLanded)).toEqual([true, true, false, false, false]);
    await subscriptions(2);
    await client.send({ type: 'reconcile', tasks: [] });
    expect(seen(master)).toEqual(['ACCEPT stream-1', 'ACCEPT stream-1', 'RECONCILE stream-2']);
  });

  it('does not send a queued call when a connection comes free after the stream has ended', async () => {
    const { master, client } = await connected({ callConnections: 1 });
    master.onCall = () => undefined;
    const results = Promise.all([failureOf(client.send({ type: 'teardown' })), failureOf(client.send(ACCEPT))]);
    await expect.poll(() => master.calls.length).toBe(1);
    client.unsubscribe();
    answer(202)(master.calls[0]);
    expect(await results).toMatchObject([undefined, { code: 'not-subscribed', mayHaveLanded: false }]);
    await client.close();
    expect(seen(master)).toEqual(['TEARDOWN stream-1']);
  });

  it('ends every waiting ack once, and gives later acks the new id', async () => {
    const { master, acknowledge, subscriptions } = await connected({ ackConnections: 1, ackPipelining: 2 });
    master.onCall = () => undefined;
    const failures = Promise.all(Array.from({ length: 5 }, () => acknowledge()));
    await expect.poll(() => master.calls.length).toBe(2);
    master.onCall = answer(202);
    master.stream().end();
    expect((await failures).map((error) => error.mayHaveLanded)).toEqual([true, true, false, false, false]);
    await subscriptions(2);
    await acknowledge();
    expect(seen(master)).toEqual(['ACKNOWLEDGE stream-1', 'ACKNOWLEDGE stream-1', 'ACKNOWLEDGE stream-2']);
  });
});

describe('connections', () => {
  it('gives each call a connection of its own, while acks share two', async () => {
    const { master, client, acknowledge } = await connected();
    master.onCall = () => undefined;
    const done = Promise.all(Array.from({ length: 20 }, () => [client.send(ACCEPT), acknowledge()]).flat());
    await expect.poll(() => master.calls.length).toBe(40);
    const sockets = (type) =>
      new Set(master.calls.filter(({ call }) => call.type === type).map(({ socket }) => socket));
    expect([sockets('ACCEPT').size, sockets('ACKNOWLEDGE').size]).toEqual([20, 2]);
    master.calls.forEach(answer(202));
    expect(await done).toEqual(Array(40).fill(undefined));
  });

  it('sends acks again that waited behind an answer which closed the connection', async () => {
    const { master, acknowledge } = await connected({ ackConnections: 1 });
    master.onCall = answer(202, '', { connection: 'close' });
    expect(await Promise.all([acknowledge(), acknowledge(), acknowledge()])).toEqual([undefined, undefined, undefined]);
    expect(new Set(master.calls.map(({ socket }) => socket)).size).toBe(3);
  });

  it('delivers thousands of pipelined acks of any size intact', async () => {
    const { master, acknowledge } = await connected();
    const acks = Array.from({ length: 2000 }, (_, n) => ({
      ...ACK,
      taskId: `tâche-${'x'.repeat(n === 7 ? 200_000 : n % 200)}`,
      uuid: n.toString(16).padStart(32, 'f0'),
    }));
    expect((await Promise.all(acks.map((ack) => acknowledge(ack)))).filter(Boolean)).toEqual([]);
    const received = master.calls.map(
      ({ call: { acknowledge: ack } }) => `${Buffer.from(ack.uuid, 'base64').toString('hex')} ${ack.task_id.value}`,
    );
    expect(received.sort()).toEqual(acks.map(({ uuid, taskId }) => `${uuid} ${taskId}`).sort());
  });
});
