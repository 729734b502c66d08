// Whatever a server answers, each client's request ends.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { describe, expect, it, onTestFinished } from 'vitest';
import { AgentClient, locateMaster, OperatorClient } from '@paceline/mesos';
import { answer, scriptedMaster, serve, subscribe } from './scripted-master.js';

const TIMEOUT_MS = 500;
const failureOf = (promise) => promise.catch((error) => error);

/** Writes the start, and then the filler every few milliseconds until the client hangs up. */
const raw =
  (start, filler = undefined) =>
  ({ socket }) => {
    socket.write(start);
    if (filler === undefined) return;
    const timer = setInterval(() => socket.writableNeedDrain || socket.write(filler), 5);
    socket.on('close', () => clearInterval(timer));
  };

async function subscribed(onCall, callTimeoutMs) {
  const master = Object.assign(await scriptedMaster(), { onCall });
  const run = subscribe(master.url, { callTimeoutMs });
  await run.subscriptions(1);
  return run;
}

const CLIENTS = {
  'an ack': async (handle, timeoutMs) => (await subscribed(handle, timeoutMs)).acknowledge(),
  'a call': async (handle, timeoutMs) =>
    failureOf((await subscribed(handle, timeoutMs)).client.send({ type: 'revive' })),
  'an operator call': async (handle, timeoutMs) => {
    const client = new OperatorClient({ master: (await serve(handle)).url, timeoutMs });
    onTestFinished(() => client.close());
    return failureOf(client.getAgents());
  },
  "a read of an agent's file": async (handle, timeoutMs) => {
    const client = new AgentClient({ timeoutMs });
    onTestFinished(() => client.close());
    const file = { frameworkId: 'f', executorId: 'e', file: 'stdout', offset: 0, length: 1 };
    return failureOf(client.readSandboxFile({ agentUrl: (await serve(handle)).url, ...file }));
  },
};

const OK = 'HTTP/1.1 200 OK\r\n';
const CHUNKED = `${OK}Transfer-Encoding: chunked\r\n\r\n`;
const LONG_MS = 60_000;

describe.each(Object.entries(CLIENTS))('%s', (_, ask) => {
  it.each([
    ['bare LFs and a negative length', raw('HTTP/1.1 202 Accepted\nContent-Length: -43\n\nx')],
    ['a length that is no number', raw(`${OK}Content-Length: many\r\n\r\nx`)],
    ['a negative chunk size', raw(`${CHUNKED}-4\nx`)],
    ['what is not HTTP', raw('SSH-2.0-OpenSSH\r\n')],
  ])('fails at once on %s', async (_, handle) => {
    expect(await ask(handle, LONG_MS)).toMatchObject({ code: 'protocol', mayHaveLanded: true });
  });

  it('reads only the start of an endless error page', async () => {
    const handle = raw('HTTP/1.1 502 Bad Gateway\r\n\r\n', 'x'.repeat(10_000));
    expect(await ask(handle, LONG_MS)).toMatchObject({ code: 'unavailable' });
  });

  it.each([
    ['a body', raw(CHUNKED, '1\r\nx\r\n')],
    ['interim answers', raw('', 'HTTP/1.1 102 Processing\r\n\r\n')],
  ])('gives up on %s trickling in for ever', async (_, handle) => {
    expect(await ask(handle, TIMEOUT_MS / 2)).toMatchObject({ code: 'timeout', mayHaveLanded: true });
  });
});

it.each(['an ack', 'a call', "a read of an agent's file"])('%s refuses a huge answer', async (name) => {
  const handle = raw(`${OK}Content-Length: 900000000\r\n\r\n`, Buffer.alloc(1024 * 1024));
  expect(await CLIENTS[name](handle, LONG_MS)).toMatchObject({ code: 'protocol' });
});

it.each([
  ['chunk size', raw(CHUNKED, '0'.repeat(10_000))],
  ['trailer', raw(`${CHUNKED}0\r\n`, 'Name: value\r\n'.repeat(1000))],
])('an ack refuses an endless %s', async (_, handle) => {
  expect(await CLIENTS['an ack'](handle, LONG_MS)).toMatchObject({ code: 'protocol' });
});

it('hangs up on answers that no ack asked for, and uses a new connection', async () => {
  const master = await scriptedMaster();
  const run = subscribe(master.url);
  await run.subscriptions(1);
  master.onCall = raw('', 'HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n');
  await run.acknowledge();
  await expect.poll(() => master.calls[0].socket.destroyed).toBe(true);
  master.onCall = answer(400);
  expect(await run.acknowledge()).toMatchObject({ code: 'bad-request' });
});

it('gives up a stream whose record trickles in for ever', async () => {
  const master = await scriptedMaster();
  master.onSubscribe = (request) => {
    master.accept(request, 0.1);
    request.response.write('100000000\n');
    const timer = setInterval(() => request.response.write('x'), 5);
    request.response.on('close', () => clearInterval(timer));
  };
  const { disconnects } = subscribe(master.url);
  await expect.poll(() => disconnects[0]).toMatchObject({ code: 'timeout' });
});

it.each([
  ['a negative length', raw(Buffer.from([0xff, 0xff, 0xff, 0xfc, 0])), /not ZooKeeper's/],
  ['a packet that is too short', raw(Buffer.from([0, 0, 0, 1, 0])), /not ZooKeeper's/],
  ['a huge packet', raw('HTTP', Buffer.alloc(1024 * 1024)), /too large/],
])('the ZooKeeper locator reports %s', async (_, handle, message) => {
  const server = createServer((socket) => handle({ socket: socket.on('error', () => undefined).resume() }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const locator = locateMaster(`zk://127.0.0.1:${server.address().port}/mesos`);
  onTestFinished(() => locator.close().then(() => void server.close()));
  await expect(locator.candidates()).rejects.toThrow(message);
});
