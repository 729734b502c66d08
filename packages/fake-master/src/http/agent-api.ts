// The part of an agent's API that shows its state, sandboxes and containers. It speaks JSON only.
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '@paceline/mesos/errors';
import { listFolder, readFilePart } from '../execute/sandbox-files.js';
import type { Sandboxes } from '../execute/sandboxes.js';
import type { Agent } from '../model/agent.js';
import { agentState } from '../model/state.js';
import { bufferOf } from '../wire/spans.js';
import { containersOn } from './agent-containers.js';
import type { Connection } from './connection.js';
import { JSON_TYPE } from './media.js';
import { authenticate, OPERATOR_PATH, STATE_PATH, unauthorized, type Handler, type Master } from './mesos-api.js';
import type { RequestHead } from './request-head.js';

export interface AgentAddress {
  /** Simulated agents have none. */
  readonly sandboxes: Sandboxes | undefined;
  /** Those that have the address now. Only simulated ones share it. */
  agents(): Agent[];
}

interface AgentCall {
  readonly type?: unknown;
  readonly read_file?: { readonly path?: unknown; readonly offset?: unknown; readonly length?: unknown };
  readonly get_containers?: { readonly show_nested?: unknown };
  readonly list_files?: { readonly path?: unknown };
}

/** Undefined if there is no such file. */
type Reply = { readonly headers: Record<string, string>; readonly body: Buffer } | undefined;

const DOWNLOAD_PATH = '/files/download';
/** A download is held in memory. */
const MAX_DOWNLOAD_BYTES = 1024 * 1024;

export function agentHandler(master: Master, address: AgentAddress, head: RequestHead): Handler {
  if (authenticate(master, head) === false) return unauthorized('readwrite');
  const path = head.path.replace('/slave(1)', '');
  const isCall = head.method === 'POST' && path === OPERATOR_PATH;
  const isState = head.method === 'GET' && path === STATE_PATH;
  const isDownload = head.method === 'GET' && head.path === DOWNLOAD_PATH;
  return (body, connection) => {
    if (address.sandboxes && address.agents().some(({ isPartitioned }) => isPartitioned))
      connection.hold(() => undefined);
    else if (!(isCall || isState || isDownload) || head.headers.has('origin'))
      connection.respondText(
        404,
        `The fake agent serves POST ${OPERATOR_PATH}, GET ${STATE_PATH} and GET ${DOWNLOAD_PATH}`,
      );
    else if (isState)
      void respond(connection, Promise.resolve(jsonReply(agentState(master.cluster, address.agents()))));
    else if (isDownload) void respond(connection, download(address, new URLSearchParams(head.query).get('path')));
    else if (head.headers.get('content-type') !== JSON_TYPE)
      connection.respondText(415, `Expecting 'Content-Type' of ${JSON_TYPE}`);
    else void respond(connection, answerCall(master, address, bufferOf(body)));
  };
}

async function respond(connection: Connection, replying: Promise<Reply>): Promise<void> {
  connection.hold(() => undefined);
  try {
    const reply = await replying;
    if (reply) connection.respond(200, reply.headers, reply.body);
    else connection.respond(404);
  } catch (error) {
    connection.respondText(400, messageOf(error));
  }
  connection.release();
}

function jsonReply(answer: object): Reply {
  return { headers: { 'Content-Type': JSON_TYPE }, body: Buffer.from(JSON.stringify(answer)) };
}

async function answerCall({ cluster }: Master, address: AgentAddress, body: Buffer): Promise<Reply> {
  const {
    type,
    read_file: { path, offset, length = Infinity } = {},
    list_files: folder,
    get_containers,
  } = JSON.parse(body.toString()) as AgentCall;
  const json = (fields: object): Reply => jsonReply({ type, ...fields });
  if (type === 'GET_CONTAINERS') {
    const containers = containersOn(cluster, address.agents(), address.sandboxes, get_containers?.show_nested === true);
    return json(containers.length === 0 ? {} : { get_containers: { containers } });
  }
  if (type === 'LIST_FILES') {
    const real = await resolve(address, folder?.path);
    return real === undefined ? undefined : json({ list_files: await listFolder(real, String(folder?.path)) });
  }
  if (type !== 'READ_FILE') throw new Error('The fake agent implements only GET_CONTAINERS, LIST_FILES and READ_FILE');
  if (!(Number(offset) >= 0 && Number(length) >= 0))
    throw new Error("Expecting 'read_file' with an offset and length that are not negative");
  const real = await resolve(address, path);
  return real === undefined ? undefined : json({ read_file: await readFilePart(real, Number(offset), Number(length)) });
}

async function download(address: AgentAddress, path: string | null): Promise<Reply> {
  const real = await resolve(address, path);
  if (real === undefined) return undefined;
  if ((await stat(real)).isDirectory()) throw new Error('Cannot download a directory.');
  const name = basename(real).replace(/\p{Cc}/gu, '?');
  return {
    headers: { 'Content-Type': 'application/octet-stream', 'Content-Disposition': `attachment; filename=${name}` },
    body: await buffer(createReadStream(real, { end: MAX_DOWNLOAD_BYTES - 1 })),
  };
}

function resolve(address: AgentAddress, path: unknown): Promise<string | undefined> {
  if (typeof path !== 'string') throw new Error('Expecting a path');
  if (!address.sandboxes) throw new Error('Simulated tasks have no output. Start the fake master with --execute');
  return address.sandboxes.resolve(address.agents()[0]?.id ?? '', path);
}
