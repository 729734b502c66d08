import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { Connection } from '../src/http/connection.js';
import { EventStream } from '../src/http/event-stream.js';
import { PROTOBUF_TYPE } from '../src/http/media.js';
import { HeadParser } from '../src/http/request-head.js';
import { Random } from '../src/random.js';

test('events that wait for a slow reader are not overwritten by later ones', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const client = connect((server.address() as AddressInfo).port, '127.0.0.1');
  const [socket] = await once(server, 'connection');
  const stream = new EventStream(new Connection(socket, new HeadParser(), () => undefined), PROTOBUF_TYPE);

  const random = new Random(1);
  const expected: Buffer[] = [];
  // The kernel takes the first megabytes at once, and then no more.
  while (socket.writableLength < 1_000_000) {
    const record = Buffer.alloc(random.between(1, 100_000), expected.length);
    stream.event(record);
    stream.flush();
    const framed = Buffer.concat([Buffer.from(`${record.length}\n`), record]);
    expected.push(Buffer.concat([Buffer.from(`${framed.length.toString(16)}\r\n`), framed, Buffer.from('\r\n')]));
  }
  socket.end();
  expect((await buffer(client)).equals(Buffer.concat(expected))).toBe(true);
});
