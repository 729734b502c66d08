// The part of an agent's API that reads sandboxes. It speaks JSON only.
import { messageOf } from '@paceline/mesos/errors';
import type { Sandboxes } from '../execute/sandboxes.js';
import { bufferOf } from '../wire/spans.js';
import type { Connection } from './connection.js';
import { JSON_TYPE } from './media.js';
import { authenticate, OPERATOR_PATH, unauthorized, type Handler, type Master } from './mesos-api.js';
import type { RequestHead } from './request-head.js';

export interface AgentFiles {
  readonly sandboxes: Sandboxes;
  /** Of the agent that has the address now. */
  agentId(): string;
}

interface AgentCall {
  readonly type?: unknown;
  readonly read_file?: { readonly path?: unknown; readonly offset?: unknown; readonly length?: unknown };
}

/** Simulated agents have no files. */
export function agentHandler(master: Master, files: AgentFiles | undefined, head: RequestHead): Handler {
  if (authenticate(master, head) === false) return unauthorized('readwrite');
  const isCall = head.method === 'POST' && head.path.replace('/slave(1)', '') === OPERATOR_PATH;
  return (body, connection) => {
    if (!isCall || head.headers.has('origin'))
      connection.respondText(404, `The fake agent serves POST ${OPERATOR_PATH}`);
    else if (head.headers.get('content-type') !== JSON_TYPE)
      connection.respondText(415, `Expecting 'Content-Type' of ${JSON_TYPE}`);
    else void readFile(files, bufferOf(body), connection);
  };
}

async function readFile(files: AgentFiles | undefined, body: Buffer, connection: Connection): Promise<void> {
  connection.hold(() => undefined);
  try {
    const { type, read_file: { path, offset, length = Infinity } = {} } = JSON.parse(body.toString()) as AgentCall;
    if (type !== 'READ_FILE') throw new Error('The fake agent implements only READ_FILE');
    if (typeof path !== 'string' || !(Number(offset) >= 0 && Number(length) >= 0)) {
      throw new Error("Expecting 'read_file' with a path, and an offset and length that are not negative");
    }
    if (!files) throw new Error('Simulated tasks have no output. Start the fake master with --execute');
    const part = await files.sandboxes.read(files.agentId(), path, Number(offset), Number(length));
    const answer = part && { type, read_file: { size: part.size, data: part.data.toString('base64') } };
    if (answer) connection.respond(200, { 'Content-Type': JSON_TYPE }, Buffer.from(JSON.stringify(answer)));
    else connection.respondText(404, 'No such file');
  } catch (error) {
    connection.respondText(400, messageOf(error));
  }
  connection.release();
}
