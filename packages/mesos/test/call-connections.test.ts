import fc from 'fast-check';
import { expect, it } from 'vitest';
import { encode } from '@paceline/mesos-kit/wire';
import { answer, scriptedMaster, subscribe } from './scripted-master.js';

async function connected(options = {}) {
  const master = await scriptedMaster();
  const { client, subscriptions } = subscribe(master.url, options);
  await subscriptions(1);
  return { master, client, countSockets: () => new Set(master.calls.map(({ socket }) => socket)).size };
}

it("gives Node's HTTP server each call once, whole and in order", async () => {
  const { master, client, countSockets } = await connected({ callConnections: 1 });
  const lengths = [...fc.sample(fc.nat(3000), { seed: 1, numRuns: 50 }), 2_000_000];
  const bodies = lengths.map((length) =>
    Buffer.from(encode('scheduler.Call', { type: 'KILL', kill: { task_id: { value: 'é'.repeat(length) } } })),
  );
  await Promise.all(bodies.map((bytes) => client.send({ type: 'encoded', bytes: new Uint8Array(bytes) })));
  expect(master.calls.map(({ body }, at) => bodies[at].equals(body))).toEqual(bodies.map(() => true));
  expect(countSockets()).toBe(1);
});

it.each([
  ['that the server closes', { connection: 'close' }, 3],
  ['that the server is about to close', { 'keep-alive': 'timeout=1, max=100' }, 3],
  ['that the server keeps for long', { 'keep-alive': 'timeout=60' }, 1],
])('loses no call to a connection %s', async (_, headers, sockets) => {
  const { master, client, countSockets } = await connected({ callConnections: 1 });
  master.onCall = answer(202, '', { connection: 'keep-alive', ...headers });
  await Promise.all([1, 2, 3].map(() => client.send({ type: 'revive' })));
  expect([master.calls.length, countSockets()]).toEqual([3, sockets]);
});

it('does not take a surplus answer for that of the next call', async () => {
  const { master, client } = await connected({ callConnections: 1 });
  master.onCall = ({ socket }) => socket.write('HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n'.repeat(2));
  await client.send({ type: 'revive' });
  master.onCall = answer(400);
  await expect(client.send({ type: 'revive' })).rejects.toMatchObject({ code: 'bad-request' });
});
