// HTTP and TCP checks. They only ever reach 127.0.0.1.
import { get as httpGet } from 'node:http';
import { get as httpsGet } from 'node:https';
import { connect } from 'node:net';
import type { Probe, ProbeResult } from '../tasks/runtime.js';

const HOST = '127.0.0.1';
const MAX_REDIRECTS = 20;

export function probeTcp(port: number, signal: AbortSignal): Promise<ProbeResult> {
  return new Promise((resolve, reject) => {
    const socket = connect({ host: HOST, port, signal }, () => {
      socket.destroy();
      resolve({ passed: true });
    });
    socket.on('error', reject);
  });
}

/** Follows redirects that stay on this machine. One that leaves it counts as the answer. */
export async function probeHttp(
  { scheme, port, path }: NonNullable<Probe['http']>,
  signal: AbortSignal,
): Promise<ProbeResult> {
  let url = new URL(`${scheme === 'https' ? scheme : 'http'}://${HOST}:${port}${path ?? ''}`);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const { status, location } = await request(url, signal);
    const next = status >= 300 && status < 400 && location !== undefined ? new URL(location, url) : undefined;
    if (!next || ![HOST, 'localhost'].includes(next.hostname))
      return { passed: status >= 200 && status < 400, code: status };
    url = next;
  }
  return { passed: false };
}

function request(url: URL, signal: AbortSignal): Promise<{ status: number; location: string | undefined }> {
  return new Promise((resolve, reject) => {
    // Mesos does not check certificates here either.
    const options = { signal, agent: false, rejectUnauthorized: false };
    (url.protocol === 'https:' ? httpsGet : httpGet)(url, options, (response) => {
      const answer = { status: response.statusCode ?? 0, location: response.headers.location };
      response.on('error', reject).on('end', () => resolve(answer));
      response.resume();
    }).on('error', reject);
  });
}
