import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { encodeRecord, v1 } from '@paceline/mesos/codec';
import type { Scope } from '../harness/scope.js';
import { blockOfUpdates, FRAMEWORK_ID, TASKS_PER_BLOCK } from './messages.js';

const { Event } = v1.scheduler;

/**
 * A server that checks nothing, and answers each call with a write of its own. A subscriber whose path begins with
 * `/updates/N` is sent the updates of N tasks. Returns the URL.
 */
export async function startBareMaster(scope: Scope): Promise<string> {
  const subscribed = { framework_id: { value: FRAMEWORK_ID } };
  const block = Buffer.concat(blockOfUpdates().map(encodeRecord));
  const server = createServer((request, response) => {
    request.resume();
    if (request.headers['mesos-stream-id'] !== undefined) {
      request.on('end', () => response.writeHead(202, { 'content-length': 0 }).end());
      return;
    }
    response.writeHead(200, { 'mesos-stream-id': 'stream' });
    response.write(encodeRecord(Event.encode({ type: Event.Type.SUBSCRIBED, subscribed }).finish()));
    const tasks = Number(/^\/updates\/(\d+)/.exec(request.url ?? '')?.[1] ?? 0);
    for (let sent = 0; sent < tasks; sent += TASKS_PER_BLOCK) response.write(block);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
