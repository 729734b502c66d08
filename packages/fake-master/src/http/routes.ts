import { messageOf } from '@paceline/mesos/errors';
import type { Controls } from '../controls.js';
import { FakeMasterError } from '../errors.js';
import { bufferOf } from '../wire/spans.js';
import type { Connection } from './connection.js';
import { parseFaultRequest } from './fault-requests.js';
import { JSON_TYPE } from './media.js';
import {
  authenticate,
  mesosHandler,
  OPERATOR_PATH,
  SCHEDULER_PATH,
  STATE_PATH,
  stateHandler,
  unauthorized,
  type Handler,
  type Master,
} from './mesos-api.js';
import type { RequestHead } from './request-head.js';

type Control = (controls: Controls, query: URLSearchParams, body: Buffer) => unknown;

const CONTROLS: Record<string, Control | undefined> = {
  'GET /fake/ledger'({ ledger }, query) {
    const job = query.get('job');
    return job === null ? ledger.read() : { ...ledger.read(), launchesByInstance: ledger.launchesByInstance(job) };
  },
  'GET /fake/agents': (controls) => controls.agents(),
  'GET /fake/tasks': (controls) => controls.tasks(),
  'GET /fake/reservations': (controls) => controls.reservations(),
  'GET /fake/volumes': (controls) => controls.volumes(),
  'GET /fake/operations': ({ ledger }) => ledger.operations(),
  async 'POST /fake/faults'(controls, _query, body) {
    const { name, options } = parseFaultRequest(body);
    if (name === 'addAgent') return controls.addAgent(options);
    if (name === 'removeAgent') controls.removeAgent((options as { agent: string }).agent);
    else controls.faults[name](options as never);
    return {};
  },
};

export function handlerFor(master: Master, controls: Controls, head: RequestHead): Handler {
  // A web page must not be able to run commands through a master on its visitor's machine.
  if (head.headers.has('origin')) return answering(403, 'The fake master does not answer web pages');
  const path = head.path.replace(/^\/master(?=\/)/, '');
  if (path === SCHEDULER_PATH || path === OPERATOR_PATH) return mesosHandler(master, path, head);
  if (path === STATE_PATH && head.method === 'GET') return stateHandler(master, head);
  if (path === '/health') return answering(200, '');
  const control = CONTROLS[`${head.method} ${path}`];
  if (!control) {
    const known = [`POST ${SCHEDULER_PATH}`, `POST ${OPERATOR_PATH}`, `GET ${STATE_PATH}`, ...Object.keys(CONTROLS)];
    return answering(404, `The fake master serves ${known.join(', ')}`);
  }
  if (authenticate(master, head) === false) return unauthorized('readwrite');
  return (body, connection) =>
    void runControl(connection, () => control(controls, new URLSearchParams(head.query), bufferOf(body)));
}

function answering(status: number, text: string): Handler {
  return (_body, connection) => connection.respondText(status, text);
}

async function runControl(connection: Connection, control: () => unknown): Promise<void> {
  connection.hold(() => undefined);
  let status = 200;
  let answer: unknown;
  try {
    answer = await control();
  } catch (error) {
    const code = error instanceof FakeMasterError ? error.code : 'internal';
    status = code === 'internal' ? 500 : code.startsWith('unknown') ? 404 : 400;
    answer = { code, message: messageOf(error) };
  }
  connection.respond(status, { 'Content-Type': JSON_TYPE }, Buffer.from(`${JSON.stringify(answer)}\n`));
  connection.release();
}
