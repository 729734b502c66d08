import { once } from 'node:events';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { encodeRecord, SchedulerClient } from '@paceline/mesos';
import {
  answer,
  FRAMEWORK,
  record,
  redirectTo,
  rescind,
  scriptedMaster,
  subscribe,
  subscribed,
} from './scripted-master.js';

const offerIds = (events) => events.flatMap((event) => event.offerId ?? []);
const types = (events) => events.map(({ type }) => type);

describe('subscribing', () => {
  it('asks for protobuf, checkpointing and its capabilities, and comes back with the id that it learned', async () => {
    const master = await scriptedMaster();
    const { client, subscriptions, disconnects } = subscribe(master.url);
    await subscriptions(1);
    expect(client.leaderUrl).toBe(master.url);
    master.stream().end();
    await subscriptions(2);

    const [first, second] = master.subscribes;
    const { capabilities, ...info } = first.call.subscribe.framework_info;
    expect(first.headers).toMatchObject({ accept: 'application/x-protobuf', 'content-type': 'application/x-protobuf' });
    expect(info).toEqual({ name: 'test', user: 'nobody', roles: ['prod'], failover_timeout: 600, checkpoint: true });
    expect(capabilities.map(({ type }) => type).join(' ')).toBe(
      'MULTI_ROLE RESERVATION_REFINEMENT PARTITION_AWARE TASK_KILLING_STATE REVOCABLE_RESOURCES GPU_RESOURCES REGION_AWARE',
    );
    expect(second.call.framework_id.value).toBe('framework');
    expect(second.call.subscribe.framework_info.id.value).toBe('framework');
    expect(second.headers['mesos-stream-id']).toBeUndefined();
    expect(disconnects).toMatchObject([{ code: 'connection-lost' }]);
    expect(client.hasUnansweredSubscribe).toBe(false);
  });

  it('moves past a master that is down, saying why', async () => {
    const [down, up] = [await scriptedMaster(), await scriptedMaster()];
    down.stop();
    const { client, subscriptions, failures } = subscribe(`${down.url},${up.url}`);
    await subscriptions(1);
    expect(failures[0].cause).toMatchObject({ code: 'unreachable', mayHaveLanded: false });
    expect(failures[0].cause.message).toMatch(/ECONNREFUSED.*Check the address/);
    expect([client.leaderUrl, client.hasUnansweredSubscribe]).toEqual([up.url, false]);
  });

  it('sends no SUBSCRIBE while beforeSubscribe rejects', async () => {
    const master = await scriptedMaster();
    const beforeSubscribe = vi.fn().mockRejectedValueOnce(new Error('no lease')).mockResolvedValue(undefined);
    const { subscriptions, failures } = subscribe(master.url, {}, { beforeSubscribe });
    await subscriptions(1);
    expect(failures).toMatchObject([{ cause: { code: 'subscribe-vetoed' } }]);
    expect([beforeSubscribe.mock.calls.length, master.subscribes.length]).toEqual([2, 1]);
  });

  it('sends no SUBSCRIBE if it is unsubscribed during beforeSubscribe', async () => {
    const master = await scriptedMaster();
    const run = subscribe(master.url, {}, { beforeSubscribe: async () => run.client.unsubscribe() });
    await sleep(100);
    expect([master.subscribes, run.failures]).toEqual([[], []]);
  });

  it('ignores a second subscribe, falls silent on unsubscribe, and can start again', async () => {
    const master = await scriptedMaster();
    const { client, listener, subscriptions, disconnects } = subscribe(master.url);
    client.subscribe(undefined, listener);
    await subscriptions(1);
    client.unsubscribe();
    await once(master.stream(), 'close');
    client.subscribe('stored', listener);
    await subscriptions(2);
    expect(master.subscribes.map(({ call }) => call.framework_id?.value)).toEqual([undefined, 'stored']);
    expect(disconnects).toEqual([]);
  });

  it.each([0, 1])('stops by itself on an error that follows %i SUBSCRIBED, and can start again', async (count) => {
    const master = await scriptedMaster();
    master.onSubscribe = (request) => {
      master.openStream(request);
      const error = record({ type: 'ERROR', error: { message: 'Framework failed over' } });
      request.response.end(Buffer.concat([...Array(count).fill(subscribed()), error, rescind('late')]));
    };
    const { client, listener, events, disconnects, failures, subscriptions } = subscribe(master.url);
    await expect.poll(() => types(events)).toContain('error');
    await sleep(100);
    expect([events.length, master.subscribes.length, disconnects, failures]).toEqual([count + 1, 1, [], []]);
    master.onSubscribe = master.accept;
    client.subscribe('framework', listener);
    await subscriptions(count + 1);
  });

  it("lets a listener's exception reach the process, and keeps the stream", async () => {
    const handlers = process.listeners('uncaughtException');
    process.removeAllListeners('uncaughtException');
    onTestFinished(() => handlers.forEach((handler) => process.on('uncaughtException', handler)));
    const uncaught = once(process, 'uncaughtException');
    const master = await scriptedMaster();
    const bug = new Error('a bug');
    const onEvent = () => {
      throw bug;
    };
    const { client } = subscribe(master.url, {}, { onEvent });
    expect((await uncaught)[0]).toBe(bug);
    await client.send({ type: 'revive' });
    expect(master.subscribes).toHaveLength(1);
  });

  it('refuses a bad setting at once', () => {
    expect(() => new SchedulerClient({ master: '127.0.0.1:1', framework: FRAMEWORK, ackConnections: 0 })).toThrow(
      /ackConnections must be/,
    );
  });
});

describe('Framing', () => {
  it('gives the same events for a stream split at every byte, and for 50 records in one chunk', async () => {
    const master = await scriptedMaster();
    const { events, subscriptions } = subscribe(master.url);
    await subscriptions(1);
    const ids = Array.from({ length: 50 }, (_, n) => `é-任务-🚴-${n}`);
    for (const byte of Buffer.concat(ids.slice(0, 3).map(rescind))) {
      master.stream().write(Buffer.of(byte));
      await nextTurn();
    }
    master.stream().write(Buffer.concat(ids.map(rescind)));
    await expect.poll(() => offerIds(events)).toEqual([...ids.slice(0, 3), ...ids]);
  });

  it.each([
    ['ends inside a length', rescind('phantom').subarray(0, 1)],
    ['ends inside a body', rescind('phantom').subarray(0, -1)],
    ['stops being RecordIO', Buffer.concat([Buffer.from('x'), rescind('phantom')])],
  ])('resubscribes with no phantom event when the stream %s', async (_, tail) => {
    const master = await scriptedMaster();
    const { events, subscriptions } = subscribe(master.url);
    await subscriptions(1);
    master.stream().end(Buffer.concat([rescind('whole'), tail]));
    await subscriptions(2);
    expect(types(events)).toEqual(['subscribed', 'rescind', 'subscribed']);
  });

  it('skips a record that it cannot decode', async () => {
    const master = await scriptedMaster();
    const { events, subscriptions } = subscribe(master.url);
    await subscriptions(1);
    master.stream().write(Buffer.concat([encodeRecord(Buffer.of(255)), rescind('next')]));
    await expect.poll(() => types(events)).toEqual(['subscribed', 'unknown', 'rescind']);
  });

  it.each([
    [
      'an event before SUBSCRIBED',
      answer(200, Buffer.concat([rescind('o'), subscribed()]), { 'mesos-stream-id': 's' }),
    ],
    ['a web page', answer(200, '<html>')],
    ['a redirect to nowhere', answer(307)],
  ])('takes %s for a protocol error', async (_, onSubscribe) => {
    const master = Object.assign(await scriptedMaster(), { onSubscribe });
    const { events, firstFailure } = subscribe(master.url);
    expect([(await firstFailure()).code, events]).toEqual(['protocol', []]);
  });
});

describe('Redirects', () => {
  it.each([
    ['//127.0.0.1:PORT/master/api/v1/scheduler', '/master/api/v1/scheduler'],
    ['127.0.0.1:PORT', '/api/v1/scheduler'],
    ['http://127.0.0.1:PORT/api/v1/scheduler', '/api/v1/scheduler'],
  ])('follows %s to the leader, and calls there', async (location, path) => {
    const [standby, leader] = [await scriptedMaster(), await scriptedMaster()];
    standby.onSubscribe = answer(307, '', { location: location.replace('PORT', leader.port) });
    const beforeSubscribe = vi.fn();
    const { client, subscriptions, failures } = subscribe(standby.url, {}, { beforeSubscribe });
    await subscriptions(1);
    await client.send({ type: 'revive' });
    expect(leader.requests.map((request) => request.path)).toEqual([path, path]);
    expect([client.leaderUrl, failures, beforeSubscribe.mock.calls.length]).toEqual([leader.url, [], 2]);
  });

  it('backs off while two masters point at each other', async () => {
    const [a, b] = [await scriptedMaster(), await scriptedMaster()];
    a.onSubscribe = redirectTo(b);
    b.onSubscribe = redirectTo(a);
    const { failures, subscriptions } = subscribe(a.url, { minBackoffMs: 10, maxBackoffMs: 80 });
    await expect.poll(() => failures.length).toBeGreaterThanOrEqual(5);
    b.onSubscribe = b.accept;
    await subscriptions(1);
    for (const [n, limitMs] of [10, 20, 40, 80, 80].entries()) {
      expect(failures[n].cause.code).toBe('redirect-loop');
      expect(failures[n].retryInMs).toBeGreaterThanOrEqual(limitMs / 2);
      expect(failures[n].retryInMs).toBeLessThanOrEqual(limitMs);
    }
  });
});

describe('Dead subscription', () => {
  it.each(['before its headers', 'after its headers'])('retries a SUBSCRIBE that stays silent %s', async (when) => {
    const master = await scriptedMaster();
    master.onSubscribe = (request) => {
      if (when === 'after its headers') master.openStream(request);
      master.onSubscribe = master.accept;
    };
    const { client, subscriptions, failures } = subscribe(master.url, { subscribeTimeoutMs: 300 });
    await subscriptions(1);
    expect(failures[0].cause.code).toBe('timeout');
    expect(client.hasUnansweredSubscribe).toBe(true);
  });

  it('resubscribes when the announced heartbeats stop, but not because its own event loop stalled', async () => {
    const master = await scriptedMaster();
    let heartbeats;
    master.onSubscribe = (request) => {
      master.openStream(request);
      request.response.write(subscribed(0.1));
      heartbeats = setInterval(() => request.response.write(record({ type: 'HEARTBEAT' })), 100);
      master.onSubscribe = master.accept;
    };
    const { events, subscriptions, disconnects } = subscribe(master.url);
    await subscriptions(1);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
    await expect.poll(() => events.length).toBeGreaterThan(6);
    expect(disconnects).toEqual([]);
    clearInterval(heartbeats);
    await subscriptions(2);
    expect(disconnects).toMatchObject([{ code: 'timeout' }]);
  });
});

describe('more offers than one event may hold', () => {
  const id = { value: 'id' };
  const offers = (...values) =>
    record({
      type: 'OFFERS',
      offers: { offers: values.map((value) => ({ id: { value }, framework_id: id, agent_id: id, hostname: 'host' })) },
    });
  const records = Buffer.concat([offers(...'abcde'), rescind('a'), offers(...'fgh'), offers(...'ij'), rescind('j')]);
  const told = (events) =>
    events
      .filter(({ type }) => type !== 'subscribed')
      .map(({ offers, hasMore, offerId }) =>
        offers ? offers.map(({ message }) => message.id.value).join('') + (hasMore ? '+' : '') : `-${offerId}`,
      );
  const IN_ORDER = ['ab+', 'cd+', 'e', '-a', 'fg+', 'h', 'ij', '-j'];

  it('come in parts, one a turn, and no later event overtakes them', async () => {
    const master = await scriptedMaster();
    const [events, turns] = [[], []];
    const onEvent = (event) => {
      const count = events.push(event);
      if (event.hasMore) process.nextTick(() => turns.push(events.length - count));
    };
    master.onSubscribe = (request) => {
      master.accept(request);
      request.response.write(records);
    };
    subscribe(master.url, { offersPerEvent: 2 }, { onEvent });
    await expect.poll(() => told(events)).toEqual(IN_ORDER);
    expect(turns).toEqual([0, 0, 0]);
  });

  it('leave the listener a turn after the last part, before the next record begins', async () => {
    const master = await scriptedMaster();
    const events = [];
    let lastSeen;
    const onEvent = (event) => {
      events.push(event);
      if (told([event])[0] === 'e') setImmediate(() => (lastSeen = told(events).at(-1)));
    };
    master.onSubscribe = (request) => {
      master.accept(request);
      request.response.write(records);
    };
    subscribe(master.url, { offersPerEvent: 2 }, { onEvent });
    await expect.poll(() => told(events)).toEqual(IN_ORDER);
    expect(lastSeen).toBe('e');
  });

  it('are all delivered, with what followed, though the stream ends at once', async () => {
    const master = await scriptedMaster();
    const { events, subscriptions } = subscribe(master.url, { offersPerEvent: 2 });
    await subscriptions(1);
    master.stream().end(records);
    await subscriptions(2);
    expect(told(events)).toEqual(IN_ORDER);
  });
});

describe('a flood of events', () => {
  it('is read over many turns, and none is lost though the stream ends with it', async () => {
    const master = await scriptedMaster();
    const ids = Array.from({ length: 4000 }, (_, at) => String(at).padStart(1000, '0'));
    const seen = [];
    const inTurn = { now: 0, most: 0 };
    const onEvent = ({ offerId }) => {
      if (inTurn.now++ === 0) setImmediate(() => (inTurn.now = 0));
      inTurn.most = Math.max(inTurn.most, inTurn.now);
      if (offerId) seen.push(offerId);
    };
    master.onSubscribe = (request) => {
      master.accept(request);
      if (seen.length === 0) request.response.end(Buffer.concat(ids.map((id) => rescind(id))));
    };
    subscribe(master.url, {}, { onEvent });
    await expect.poll(() => seen.length).toBe(ids.length);
    expect(seen).toEqual(ids);
    expect(inTurn.most).toBeLessThan(700);
  });
});
