import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { encodeRecord, v1 } from '@paceline/mesos/codec';
import type { Scope } from '../harness/scope.js';
import { TASKS_PER_AGENT } from '../storms/workload.js';
import { blockOfOffers, blockOfUpdates, FRAMEWORK_ID, OFFERS_PER_BLOCK, TASKS_PER_BLOCK } from './messages.js';

const { Event } = v1.scheduler;

/**
 * A server that checks nothing, and answers each call with a write of its own. A subscriber whose path begins with
 * `/updates/N` or `/offers/N` is sent those of N tasks. Returns the URL.
 */
export async function startBareMaster(scope: Scope): Promise<string> {
  const subscribed = { framework_id: { value: FRAMEWORK_ID } };
  const blocks = new Map([
    ['updates', { bytes: Buffer.concat(blockOfUpdates().map(encodeRecord)), tasks: TASKS_PER_BLOCK }],
    ['offers', { bytes: encodeRecord(blockOfOffers()), tasks: OFFERS_PER_BLOCK * TASKS_PER_AGENT }],
  ]);
  const server = createServer((request, response) => {
    request.resume();
    if (request.headers['mesos-stream-id'] !== undefined) {
      request.on('end', () => response.writeHead(202, { 'content-length': 0 }).end());
      return;
    }
    response.writeHead(200, { 'mesos-stream-id': 'stream' });
    response.write(encodeRecord(Event.encode({ type: Event.Type.SUBSCRIBED, subscribed }).finish()));
    const [, kind = '', tasks] = request.url?.split('/') ?? [];
    const block = blocks.get(kind);
    for (let sent = 0; block && sent < Number(tasks); sent += block.tasks) response.write(block.bytes);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
