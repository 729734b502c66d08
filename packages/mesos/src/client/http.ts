import { Agent, type Dispatcher } from 'undici';
import { MesosError } from '../errors.js';
import { networkFailure, type Answer } from './failures.js';

export const PROTOBUF = 'application/x-protobuf';
const CONNECT_TIMEOUT_MS = 5000;
const MAX_ANSWER_BYTES = 1024 * 1024 * 1024;

export interface ConnectionOptions {
  /** For HTTP basic authentication. */
  readonly credentials?: { readonly principal: string; readonly secret: string } | undefined;
  /** The PEM certificates to trust. With them, masters are reached over TLS whatever their address says. */
  readonly ca?: string | Buffer | undefined;
}

/** Names and values in turn, which is the form that undici reads fastest. */
export function requestHeaders({ credentials }: ConnectionOptions, contentType: string): string[] {
  const headers = ['content-type', contentType, 'accept', contentType];
  if (credentials) {
    const token = Buffer.from(`${credentials.principal}:${credentials.secret}`).toString('base64');
    headers.push('authorization', `Basic ${token}`);
  }
  return headers;
}

export function connectOptions({ ca }: ConnectionOptions): { ca: string | Buffer | undefined; timeout: number } {
  return { ca, timeout: CONNECT_TIMEOUT_MS };
}

/** ZooKeeper and a bare `host:port` name no scheme, so having a CA is what asks for TLS. */
export function masterEndpoint(master: string, path: string, { ca }: ConnectionOptions): URL {
  const base = ca === undefined ? master : master.replace(/^http:/, 'https:');
  return new URL(base.replace(/\/$/, '') + path);
}

/** A dispatcher for occasional requests to any host. */
export function createAgent(options: ConnectionOptions, timeoutMs: number): Agent {
  return new Agent({
    connect: connectOptions(options),
    headersTimeout: timeoutMs,
    bodyTimeout: timeoutMs,
    maxResponseSize: MAX_ANSWER_BYTES,
  });
}

export function firstValue(header: string | string[] | undefined): string | undefined {
  return Array.isArray(header) ? header[0] : header;
}

export interface Post {
  readonly url: URL;
  readonly headers: string[];
  readonly body: Uint8Array;
  /** Asked just before the request is written; false withdraws it. */
  readonly mayLeave?: () => boolean;
}

/** Sends one POST, once, and resolves with whatever is answered. Rejects with a MesosError. */
export function post(dispatcher: Dispatcher, { url, headers, body, mayLeave }: Post): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let wasSent = false;
    let status = 0;
    let location: string | undefined;
    dispatcher.dispatch(
      { origin: url.origin, path: url.pathname, method: 'POST', headers, body, idempotent: false },
      {
        onRequestStart(controller) {
          wasSent = mayLeave?.() ?? true;
          if (!wasSent) controller.abort(new MesosError('closed', 'The request was withdrawn.'));
        },
        onResponseStart(_controller, statusCode, responseHeaders) {
          status = statusCode;
          location = firstValue(responseHeaders.location);
        },
        onResponseData: (_controller, chunk) => void chunks.push(chunk),
        onResponseEnd: () => resolve({ status, location, body: Buffer.concat(chunks) }),
        onResponseError: (_controller, error) => reject(networkFailure(url, error, wasSent)),
      },
    );
  });
}
