import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { UpdateBatch } from '@paceline/mesos';
import { makeCertificates } from '@paceline/testkit/certificates';
import { ACK, answer, record, rescind, scriptedMaster, subscribe } from './scripted-master.js';

const update = (value) => record({ type: 'UPDATE', update: { status: { task_id: { value }, state: 'TASK_RUNNING' } } });
const taskOf = ({ call }) => call.acknowledge.task_id.value;

async function connected(options = {}, hooks = {}) {
  const master = await scriptedMaster();
  const run = subscribe(master.url, options, hooks);
  await run.subscriptions(1);
  return { master, ...run };
}

/** Resolves with the index and the code of each ack that failed. */
function acknowledge(client, taskIds, withinMs = undefined) {
  const batch = UpdateBatch.from(taskIds.map((taskId) => ({ ...ACK, taskId })));
  return new Promise((resolve) => client.acknowledgeBatch(batch, resolve, withinMs)).then((errors) =>
    Object.fromEntries(Array.from(errors, ([index, { code }]) => [index, code])),
  );
}

describe('onUpdates', () => {
  async function listening(hooks = {}) {
    const heard = [];
    const master = await scriptedMaster();
    subscribe(
      master.url,
      {},
      {
        onEvent: (event) => heard.push(event.update?.taskId ?? event.type),
        onUpdates: (updates) => heard.push(Array.from(updates, ({ taskId }) => taskId)),
        onDisconnected: () => heard.push('disconnected'),
        ...hooks,
      },
    );
    await expect.poll(() => heard).toEqual(['subscribed']);
    /** Each record is an HTTP chunk of its own, as from Mesos, and all arrive in one read. */
    async function endStreamWith(...records) {
      master.stream().cork();
      for (const bytes of records) master.stream().write(bytes);
      master.stream().end();
      await expect.poll(() => heard).toContain('disconnected');
      return heard.slice(1, heard.indexOf('disconnected'));
    }
    return endStreamWith;
  }
  const records = [update('a'), update('b'), rescind('offer'), update('c'), update('d')];

  it('gets neighbouring updates together, in their place among the events and before the end of the stream', async () => {
    const endStreamWith = await listening();
    expect(await endStreamWith(...records)).toEqual([['a', 'b'], 'rescind', ['c', 'd']]);
  });

  it('may be left out, and onEvent then gets the updates one by one', async () => {
    const endStreamWith = await listening({ onUpdates: undefined });
    expect(await endStreamWith(...records)).toEqual(['a', 'b', 'rescind', 'c', 'd']);
  });

  it('gets an update that nothing follows', async () => {
    const batches = [];
    const { master } = await connected({}, { onUpdates: (updates) => batches.push(updates) });
    master.stream().write(update('a'));
    await expect.poll(() => batches.map((updates) => updates.at(0).taskId)).toEqual(['a']);
  });

  it('tells a listener that unsubscribes in the middle of a batch nothing more', async () => {
    const master = await scriptedMaster();
    const heard = [];
    const onEvent = ({ update }) => update && heard.push(update.taskId) && client.unsubscribe();
    const { client } = subscribe(master.url, {}, { onEvent });
    await expect.poll(() => client.leaderUrl).toBeDefined();
    master.stream().write(Buffer.concat([update('a'), update('b')]));
    await once(master.stream(), 'close');
    expect(heard).toEqual(['a']);
  });
});

describe('acknowledgeBatch', () => {
  it('sends every ack, and gives the errors by their index', async () => {
    const { master, client } = await connected();
    master.onCall = (request) => answer({ b: 500, e: 400 }[taskOf(request)] ?? 202)(request);
    expect(await acknowledge(client, [...'abcdef'])).toEqual({ 1: 'server-error', 4: 'bad-request' });
    expect(master.calls.map(taskOf).sort()).toEqual([...'abcdef']);
  });

  it('ends an empty batch, and fails all of one that has no subscription', async () => {
    const { client } = await connected();
    expect(await acknowledge(client, [])).toEqual({});
    client.unsubscribe();
    expect(await acknowledge(client, ['a', 'b'])).toEqual({ 0: 'not-subscribed', 1: 'not-subscribed' });
  });

  it('does not send the acks whose time runs out while they wait for their turn', async () => {
    const { master, client } = await connected({ ackConnections: 1, ackPipelining: 1 });
    master.onCall = () => undefined;
    const results = [
      acknowledge(client, ['first']),
      acknowledge(client, ['late'], 10),
      acknowledge(client, ['last'], 60_000),
    ];
    await Promise.all([expect.poll(() => master.calls.length).toBe(1), sleep(20)]);
    master.onCall = answer(202);
    master.onCall(master.calls[0]);
    expect(await Promise.all(results)).toEqual([{}, { 0: 'timeout' }, {}]);
    expect(master.calls.map(taskOf)).toEqual(['first', 'last']);
  });

  it('does not send the acks whose time runs out while their connection is made', async () => {
    const { ca, ...tls } = makeCertificates();
    const master = await scriptedMaster(tls);
    let handshakeDelayMs = 0;
    const proxy = createServer((socket) => {
      const upstream = connect(master.port, '127.0.0.1');
      for (const end of [socket, upstream]) end.on('error', () => undefined);
      setTimeout(() => socket.pipe(upstream).pipe(socket), handshakeDelayMs);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void proxy.close());
    const { client, subscriptions } = subscribe(`127.0.0.1:${proxy.address().port}`, { ca, ackConnections: 1 });
    await subscriptions(1);

    handshakeDelayMs = 200;
    const results = await Promise.all([acknowledge(client, ['late'], 100), acknowledge(client, ['patient'])]);
    expect([results, master.calls.map(taskOf)]).toEqual([[{ 0: 'timeout' }, {}], ['patient']]);
  });
});
