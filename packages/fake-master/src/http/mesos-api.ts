// The transport checks of the scheduler and operator APIs, in Mesos' order.
import { gunzipSync, gzipSync } from 'node:zlib';
import { v1 } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import { ACCEPTED, badRequest, type Answer } from '../model/answer.js';
import type { Cluster } from '../model/cluster.js';
import { operate, standbyAnswer } from '../model/master-model.js';
import { acknowledgeInPlace, handleSchedulerCall, NOT_ACCEPTABLE } from '../model/scheduler-calls.js';
import { masterState } from '../model/state.js';
import type { Credential } from '../options.js';
import { bufferOf, spanOf, type Span } from '../wire/spans.js';
import { encodeStrictly, toJson } from '../wire/strict.js';
import type { Connection } from './connection.js';
import { EventStream } from './event-stream.js';
import { allowsGzip, answerType, JSON_TYPE, PROTOBUF_TYPE, type MediaType } from './media.js';
import type { RequestHead } from './request-head.js';
import { MAX_BODY_BYTES } from './request-reader.js';

export const SCHEDULER_PATH = '/api/v1/scheduler';
export const OPERATOR_PATH = '/api/v1';
export const STATE_PATH = '/state';
const MIN_GZIP_BYTES = 1024;

export type Handler = (body: Span, connection: Connection) => void;

export interface Master {
  readonly cluster: Cluster;
  readonly index: number;
  readonly credentials: readonly Credential[] | undefined;
}

/** The principal, nothing if authentication is off, or false. */
export function authenticate({ credentials }: Master, { headers }: RequestHead): string | undefined | false {
  if (!credentials) return undefined;
  const token = /^Basic (\S+)$/.exec(headers.get('authorization') ?? '')?.[1] ?? '';
  const [principal, secret, ...rest] = Buffer.from(token, 'base64').toString().split(':');
  const isKnown = credentials.some((each) => each.principal === principal && each.secret === secret);
  return isKnown && rest.length === 0 ? principal : false;
}

export function unauthorized(realm: string): Handler {
  const headers = { 'WWW-Authenticate': `Basic realm="mesos-master-${realm}"` };
  return (_body, connection) => connection.respondText(401, '401 Unauthorized.', headers);
}

/** Does once all that depends only on the head. */
export function mesosHandler(master: Master, path: string, head: RequestHead): Handler {
  const { cluster, index } = master;
  const { headers } = head;
  const isScheduler = path === SCHEDULER_PATH;
  const principal = authenticate(master, head);
  if (principal === false) return unauthorized(isScheduler ? 'scheduler' : 'readwrite');

  const refusal = headRefusal(head);
  const isPlain = headers.get('content-type') === PROTOBUF_TYPE && !headers.has('content-encoding');
  const type = answerType(headers.get('accept'));
  const caller = { streamId: headers.get('mesos-stream-id'), principal };

  return (body, connection) => {
    const codec = isScheduler ? v1.scheduler.Call : v1.master.Call;
    const call =
      standbyAnswer(cluster, index, path) ?? refusal ?? (isPlain ? body : toProtobuf(codec, head, bufferOf(body)));
    if ('status' in call) {
      send(connection, call, head, type);
    } else if (isScheduler && acknowledgeInPlace(cluster, call, caller)) {
      connection.accepted();
    } else if (isScheduler) {
      const sink = type && new EventStream(connection, type);
      const answer = handleSchedulerCall(cluster, bufferOf(call), { ...caller, sink });
      if (answer === ACCEPTED) connection.accepted();
      else if (!sink?.hasOpened || answer.isLost) send(connection, answer, head, type);
    } else {
      const answer = type
        ? operate(cluster, bufferOf(call), { principal, wantsJson: type === JSON_TYPE })
        : NOT_ACCEPTABLE;
      send(connection, answer, head, type);
    }
  };
}

export function stateHandler(master: Master, head: RequestHead): Handler {
  const { cluster, index } = master;
  if (authenticate(master, head) === false) return unauthorized('readonly');
  return (_body, connection) => {
    const elsewhere = standbyAnswer(cluster, index, STATE_PATH);
    if (elsewhere) send(connection, elsewhere, head, undefined);
    else connection.respond(200, { 'Content-Type': JSON_TYPE }, Buffer.from(JSON.stringify(masterState(cluster))));
  };
}

function headRefusal({ method, headers }: RequestHead): Answer | undefined {
  if (method !== 'POST') return { status: 405, text: `Expecting one of { 'POST' }, but received '${method}'` };
  const type = headers.get('content-type');
  if (type === undefined) return badRequest("Expecting 'Content-Type' to be present");
  if (type === PROTOBUF_TYPE || type === JSON_TYPE) return undefined;
  return { status: 415, text: `Expecting 'Content-Type' of ${JSON_TYPE} or ${PROTOBUF_TYPE}` };
}

function toProtobuf(
  codec: Parameters<typeof encodeStrictly>[0],
  { headers }: RequestHead,
  body: Buffer,
): Span | Answer {
  let step = 'decompress body';
  try {
    const bytes =
      headers.get('content-encoding') === 'gzip' ? gunzipSync(body, { maxOutputLength: MAX_BODY_BYTES }) : body;
    if (headers.get('content-type') === PROTOBUF_TYPE) return spanOf(bytes);
    step = 'parse body into JSON';
    const object = JSON.parse(bytes.toString()) as object;
    step = 'convert JSON into Call protobuf';
    return spanOf(encodeStrictly(codec, object));
  } catch (error) {
    return badRequest(`Failed to ${step}: ${messageOf(error)}`);
  }
}

function send(connection: Connection, answer: Answer, { headers }: RequestHead, type: MediaType | undefined): void {
  const { status, text, location, body, delayMs } = answer;
  if (delayMs) connection.delay(delayMs);
  if (answer.isLost) {
    connection.destroy();
  } else if (body && type) {
    const bytes = type === JSON_TYPE ? toJson(v1.master.Response, body) : body;
    const zips = bytes.length >= MIN_GZIP_BYTES && allowsGzip(headers.get('accept-encoding'));
    if (zips) connection.respond(status, { 'Content-Type': type, 'Content-Encoding': 'gzip' }, gzipSync(bytes));
    else connection.respond(status, { 'Content-Type': type }, bytes);
  } else if (text === undefined) {
    connection.respond(status, location === undefined ? {} : { Location: location });
  } else {
    connection.respondText(status, text, status === 405 ? { Allow: 'POST' } : {});
  }
}
