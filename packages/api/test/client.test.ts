import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { listenOnLoopback } from '@paceline/testkit/network';
import * as api from '../src/index.js';
import { Client, pathOf, ROUTES } from '../src/index.js';
import { nodeTransport, openEvents } from '../src/node.js';

async function clientOf(answer, prefix = '') {
  const server = createServer(answer);
  onTestFinished(() => void server.close());
  return new Client(nodeTransport({ url: (await listenOnLoopback(server)) + prefix, token: 'open-sesame' }));
}

it('gives no two rows the same name', () => {
  const parts = Object.entries(api).flatMap(([name, part]) => (name.endsWith('_ROUTES') ? [part] : []));
  expect(parts.flatMap(Object.keys).sort()).toEqual(Object.keys(ROUTES).sort());
});

it('loads no library until the shapes are imported', async () => {
  const entryPoints = [fileURLToPath(new URL('../src/index.ts', import.meta.url))];
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    write: false,
    metafile: true,
    conditions: ['@paceline/source'],
  });
  expect(Object.keys(metafile.inputs).filter((file) => file.includes('node_modules'))).toEqual([]);
});

it('keeps names and queries as text, and refuses a name that would reach another route', () => {
  expect(
    pathOf('listTasks', { name: 'a/b?:c', query: { state: ['failed', 'lost'], after: '1&x', instance: undefined } }),
  ).toBe('/v1/jobs/a%2Fb%3F%3Ac/tasks?state=failed&state=lost&after=1%26x');
  expect(() => pathOf('deleteJob', { name: '..' })).toThrow('is not a name');
});

it("sends the token, the headers and the body, below a proxy's prefix", async () => {
  const client = await clientOf((request, response) => {
    const { method, url, headers } = request;
    request.once('data', (body) => response.end(JSON.stringify({ method, url, headers, body: String(body) })));
  }, '/paceline/');
  expect(
    await client.call('scaleJob', { name: 'web', headers: { 'if-match': '"1"' }, body: { instances: 2 } }),
  ).toMatchObject({
    method: 'POST',
    url: '/paceline/v1/jobs/web/scale',
    headers: { authorization: 'Bearer open-sesame', 'if-match': '"1"' },
    body: '{"instances":2}',
  });
});

it.each([
  [404, '{"code":"job-not-found","detail":"None."}', { code: 'job-not-found', message: 'None.', mayPass: false }],
  [503, '{"code":"not-leader","detail":"Soon."}', { code: 'not-leader', mayPass: true }],
  [502, '<html>', { code: 'bad-answer', mayPass: true }],
  [200, '<html>', { code: 'bad-answer', mayPass: false }],
])('rejects an answer of %i %s', async (status, body, error) => {
  const client = await clientOf((_request, response) => response.writeHead(status).end(body));
  await expect(client.call('getStatus')).rejects.toMatchObject(error);
});

it('reads events that arrive a byte at a time, and fails when they end', async () => {
  const client = await clientOf((_request, response) => {
    for (const byte of Buffer.from(':\n\nevent: job\ndata: {"job":"größe"}\n\ndata: {"cut":'))
      response.write(Buffer.of(byte));
    response.end();
  });
  const events = (await openEvents(client, 'followEvents', {}))[Symbol.asyncIterator]();
  expect((await events.next()).value).toEqual({ job: 'größe' });
  await expect(events.next()).rejects.toMatchObject({ code: 'unreachable', mayPass: true });
});
