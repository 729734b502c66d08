// The client's transport under Node. It is on node:http, since loading a fuller client would double a command's run
// time, and `fetch` would take CPU from the programs that the benchmark measures.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { isIP, type Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { createParser } from 'eventsource-parser';
import { ApiError, unreachable, type Client, type HttpReply, type HttpRequest, type Transport } from './client.js';
import { ID_COMMENT } from './events.js';
import type { Answer, ApiRequest, RouteName } from './routes/index.js';

export interface Connection {
  /** It may end in a proxy's prefix. */
  readonly url: string | URL;
  readonly token?: string | undefined;
  /** Without `token`, this is asked for each request, since a redirect or a restart leads to another token. */
  readonly findToken?: (url: URL) => Promise<{ secret: string; family: 4 | 6 } | undefined>;
  /** The PEM certificate of a private authority. */
  readonly ca?: string | undefined;
  /** How long a host may take to accept the connection. */
  readonly connectLimitMs?: number;
}

export interface NodeReply extends HttpReply {
  readonly message: IncomingMessage;
}

export type NodeClient = Client<NodeReply>;

/** Even a stream with no events sends a comment more often than this. */
const SILENCE_LIMIT_MS = 60_000;

/** It follows no redirect, since its caller must decide where a token may go. */
export function nodeTransport(connection: Connection): Transport<NodeReply> {
  const { origin, pathname } = new URL(connection.url);
  return async (request) => {
    const url = new URL(origin + pathname.replace(/\/+$/, '') + request.path);
    const message = await exchange(connection, url, request);
    return { url: url.href, status: message.statusCode ?? 0, message, text: () => text(message) };
  };
}

/**
 * Opens a stream of server-sent events. It has no proper end, so reading it only ever ends by throwing. By then, `onId`
 * has been given the id to resume from.
 */
export async function openEvents<Name extends RouteName>(
  client: NodeClient,
  name: Name,
  request: ApiRequest<Name>,
  onId?: (id: string) => void,
): Promise<AsyncIterable<Answer<Name>>> {
  return eventsIn(await client.open(name, request), onId);
}

async function* eventsIn<Data>({ url, message }: NodeReply, onId?: (id: string) => void): AsyncGenerator<Data> {
  const events: Data[] = [];
  const parser = createParser({
    onEvent({ id, data }) {
      events.push(JSON.parse(data) as Data);
      if (id !== undefined) onId?.(id);
    },
    onComment(comment) {
      if (comment.startsWith(ID_COMMENT)) onId?.(comment.slice(ID_COMMENT.length));
    },
  });
  try {
    for await (const chunk of message.setEncoding('utf8') as AsyncIterable<string>) {
      parser.feed(chunk);
      yield* events.splice(0);
    }
  } catch (error) {
    throw unreachable(url, error);
  }
  throw unreachable(url, 'it ended the stream');
}

async function exchange(connection: Connection, url: URL, request: HttpRequest): Promise<IncomingMessage> {
  const { method, body, signal } = request;
  const found = connection.token === undefined ? await connection.findToken?.(url) : undefined;
  const token = connection.token ?? found?.secret;
  const given = {
    authorization: token && `Bearer ${token}`,
    'content-length': body && Buffer.byteLength(body),
    ...request.headers,
  };
  const headers = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
  const options = { method, headers, signal, ca: connection.ca, family: found?.family, timeout: SILENCE_LIMIT_MS };
  const send = url.protocol === 'https:' ? (await import('node:https')).request : httpRequest;
  return new Promise((resolve, reject) => {
    const outgoing = send(url, options, resolve);
    outgoing.on('timeout', () => outgoing.destroy(new Error(`no answer in ${SILENCE_LIMIT_MS / 1000} s`)));
    outgoing.on('socket', (socket) => limitConnecting(socket, url, connection));
    outgoing.on('error', (error) => reject(failureOf(url, error)));
    outgoing.end(body);
  });
}

function failureOf(url: URL, error: Error): ApiError {
  // A name with several addresses fails once for each.
  const { message } = error instanceof AggregateError ? (error.errors[0] as Error) : error;
  if (!/certificate/i.test(message)) return unreachable(url, message);
  return new ApiError('untrusted-certificate', `Cannot trust ${url.origin}: ${message.trim()}.`);
}

/** The time starts once the name is resolved, since a resolver may need seconds to turn to its second server. */
function limitConnecting(socket: Socket, { hostname }: URL, { connectLimitMs }: Connection): void {
  if (connectLimitMs === undefined || !socket.connecting) return;
  const giveUp = (): void => {
    if (socket.connecting) socket.destroy(new Error(`no connection in ${connectLimitMs / 1000} s`));
  };
  const start = (): void => void setTimeout(giveUp, connectLimitMs).unref();
  if (isIP(hostname.replace(/^\[|\]$/g, '')) === 0) socket.once('lookup', start);
  else start();
}
