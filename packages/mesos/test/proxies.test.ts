// What a proxy before the master may do to calls and acks.
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { OperatorClient } from '@paceline/mesos';
import { ACK, answer, scriptedMaster, serve, subscribe } from './scripted-master.js';

const ackNumber = (n) => ({ ...ACK, taskId: `task-${n}` });

async function connected(options = {}) {
  const master = await scriptedMaster();
  const run = subscribe(master.url, options);
  await run.subscriptions(1);
  return { master, ...run };
}

describe.each([
  [429, 'Too Many Requests', false],
  [502, 'Bad Gateway', true],
  [503, '<html><h1>503 Service Temporarily Unavailable</h1></html>', true],
  [503, '', true],
  [504, 'Gateway Time-out', true],
])('a %i "%s"', (status, text, mayHaveLanded) => {
  const expected = { code: 'unavailable', mayHaveLanded };

  it('fails one call or ack, and leaves the subscription', async () => {
    const { master, client, acknowledge, disconnects } = await connected();
    master.onCall = answer(status, text);
    await expect(client.send({ type: 'revive' })).rejects.toMatchObject(expected);
    expect(await acknowledge()).toMatchObject(expected);
    master.onCall = answer(202);
    expect([await acknowledge(), disconnects, master.subscribes.length]).toEqual([undefined, [], 1]);
  });

  it("is not taken for the master's verdict on an operator call", async () => {
    const operator = new OperatorClient({ master: (await serve(answer(status, text))).url });
    onTestFinished(() => operator.close());
    await expect(operator.getFrameworks()).rejects.toMatchObject(expected);
  });
});

it('gives up a connection that is silent while acks keep being written to it', async () => {
  const { master, acknowledge } = await connected({ ackConnections: 1, callTimeoutMs: 400 });
  master.onCall = () => undefined;
  const trickle = setInterval(acknowledge, 20);
  onTestFinished(() => clearInterval(trickle));
  expect(await acknowledge()).toMatchObject({ code: 'timeout', mayHaveLanded: true });
  clearInterval(trickle);
  master.onCall = answer(202);
  await expect.poll(() => acknowledge()).toBeUndefined();
});

describe('a limit of requests on a connection', () => {
  /** Relays the subscription. It answers acks itself, `limit` to a connection, and then calls `hangUp`. */
  async function limitingProxy(limit, lastHeaders, hangUp) {
    const master = await scriptedMaster();
    const proxy = { limit, answered: new Set(), requests: 0, connections: 0, held: undefined };
    const server = createServer((socket) => {
      socket.on('error', () => undefined);
      if (proxy.connections++ === 0) {
        const upstream = connect(master.port, '127.0.0.1').on('error', () => undefined);
        return void socket.pipe(upstream).pipe(socket);
      }
      if (proxy.held) return void proxy.held.push(socket.resume());
      let count = 0;
      socket.on('data', (chunk) => {
        for (const [taskId] of chunk.toString('latin1').matchAll(/task-\d+/g)) {
          proxy.requests++;
          if (++count > proxy.limit) continue;
          const isLast = count === proxy.limit;
          proxy.answered.add(taskId);
          socket.write(`HTTP/1.1 202 Accepted\r\n${isLast ? lastHeaders : 'Content-Length: 0\r\n'}\r\n`);
          if (isLast) hangUp(socket);
        }
      });
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const run = subscribe(`127.0.0.1:${server.address().port}`);
    await run.subscriptions(1);
    const acknowledgeMany = async (count) =>
      (await Promise.all(Array.from({ length: count }, (_, n) => run.acknowledge(ackNumber(n))))).filter(Boolean);
    return Object.assign(proxy, { acknowledgeMany });
  }

  const ANNOUNCED = 'Connection: close\r\nContent-Length: 0\r\n';
  const end = (socket) => socket.end();

  it.each([
    ['1, announced', 1, ANNOUNCED],
    ['1, with no Content-Length', 1, 'Connection: close\r\n'],
    ['10, announced', 10, ANNOUNCED],
    ['10, unannounced', 10, 'Content-Length: 0\r\n'],
  ])('of %s, loses no ack, repeats few, and is made up for by more connections', async (_, limit, lastHeaders) => {
    const proxy = await limitingProxy(limit, lastHeaders, end);
    expect(await proxy.acknowledgeMany(400)).toEqual([]);
    expect(proxy.answered.size).toBe(400);
    expect(proxy.requests).toBeLessThan(3 * 400);

    proxy.held = [];
    void proxy.acknowledgeMany(400);
    await expect.poll(() => proxy.held.length).toBeGreaterThan(8);
  });

  it('loses no ack when a reset destroys the answers', async () => {
    const proxy = await limitingProxy(3, ANNOUNCED, (socket) => setImmediate(() => socket.resetAndDestroy()));
    const failures = await proxy.acknowledgeMany(100);
    expect([failures, proxy.answered.size]).toEqual([[], 100]);
  });

  it('is forgotten once connections outlive it', async () => {
    const proxy = await limitingProxy(1, ANNOUNCED, end);
    await proxy.acknowledgeMany(1);
    proxy.limit = Infinity;
    for (let round = 0; round < 3; round++) expect(await proxy.acknowledgeMany(1000)).toEqual([]);
    expect(proxy.connections).toBeLessThanOrEqual(2 + 64);
  });
});
