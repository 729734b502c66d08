import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { NetworkProber } from '../src/server/prober.js';

/** A task that answers each request with raw bytes. */
async function startTask(answer: (socket: Socket) => unknown) {
  const requests: string[] = [];
  const closed: Promise<unknown>[] = [];
  const server = createServer((socket) => {
    closed.push(new Promise((resolve) => socket.on('close', resolve)));
    socket.on('error', () => {});
    socket.once('data', (bytes) => {
      requests.push(String(bytes));
      answer(socket);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  const probe = (path?: string, signal = new AbortController().signal) =>
    new NetworkProber().probe({ taskId: 'web-0-1', hostname: 'localhost', port, path, timeoutMs: 5000 }, signal);
  return { server, port, requests, closed, probe };
}

test('a redirect is the result, and is not followed', async () => {
  const task = await startTask((socket) => socket.end('HTTP/1.1 302 Found\r\nLocation: /login\r\n\r\n'));
  expect(await task.probe('/ready?deep=1')).toEqual({ statusCode: 302 });
  await Promise.all(task.closed);
  expect(task.requests).toHaveLength(1);
  expect(task.requests[0]).toMatch(/^GET \/ready\?deep=1 HTTP\/1.1\r\n/);
  expect(task.requests[0]).toContain(`Host: localhost:${task.port}\r\n`);
});

test.each([
  ['a body that never ends', 'HTTP/1.1 200 OK\r\n\r\nand so on', { statusCode: 200 }],
  ['an interim answer', 'HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 No Content\r\n\r\n', { statusCode: 204 }],
  ['too many interim answers', 'HTTP/1.1 102 Processing\r\n\r\n'.repeat(20), 'empty'],
  ['headers that never end', `HTTP/1.1 200 OK\r\nX: ${'x'.repeat(100_000)}`, 'empty'],
  ['another protocol', '+PONG\r\n', 'empty'],
])('it hangs up on %s', async (_, bytes, result) => {
  const task = await startTask((socket) => socket.write(bytes));
  expect(await task.probe('/')).toEqual(result);
  await Promise.all(task.closed);
});

test('a task that hangs up, or is silent until the probe is called off, has given no answer', async () => {
  expect(await (await startTask((socket) => socket.end())).probe('/')).toBe('empty');
  const controller = new AbortController();
  const task = await startTask(() => controller.abort());
  expect(await task.probe('/', controller.signal)).toBe('empty');
  await Promise.all(task.closed);
});

test('a TCP probe only connects, and a closed port is no connection', async () => {
  const task = await startTask(() => {});
  expect(await task.probe()).toEqual({ connected: true });
  await once(task.server.close(), 'close');
  expect([await task.probe(), await task.probe('/')]).toEqual([{ connected: false }, { connected: false }]);
  expect(task.requests).toEqual([]);
});
