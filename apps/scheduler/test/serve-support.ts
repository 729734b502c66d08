// What the tests of `serve` and its API share.
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

const SMALL = { cpus: 0.01, mem: 1 };

export const service = (name, more = {}) => ({
  name,
  kind: 'service',
  resources: SMALL,
  command: 'sleep 600',
  ...more,
});
export const batch = (name, more = {}) => ({ name, kind: 'batch', resources: SMALL, command: 'true', ...more });

export const isSucceeded = (job) => job.status === 'succeeded';
export const isAllReady = (job) => job.status === 'running' && job.counts.ready === job.instances;

/** On node:http, which lets a caller set any header. Resolves once the headers have come. */
export function open(url, options = {}, send = request) {
  return new Promise((resolve, reject) => {
    const outgoing = send(url, { agent: false, ...options }, resolve).on('error', reject);
    onTestFinished(() => void outgoing.destroy());
    outgoing.end();
  });
}

export async function ask(url, options = {}, send = request) {
  const response = await open(url, options, send);
  return { status: response.statusCode, headers: response.headers, body: JSON.parse((await text(response)) || '{}') };
}

/** Gathers the data of a stream's events. */
export async function follow(url, headers = {}) {
  const response = await open(url, { headers });
  const stream = { events: [], hasEnded: false };
  createInterface({ input: response })
    .on('line', (line) => line.startsWith('data: ') && stream.events.push(JSON.parse(line.slice(6))))
    .on('error', () => {});
  response.on('close', () => (stream.hasEnded = true));
  return stream;
}
