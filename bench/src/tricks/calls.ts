// Sending the acks or the ACCEPTs of some tasks. Both ways have as many connections, and as many calls in flight.
import { decodeEvent, UpdateBatch, v1 } from '@paceline/mesos/codec';
import { Pool, type Dispatcher } from 'undici';
import { TASKS_PER_AGENT } from '../storms/workload.js';
import { buildFromTemplates, launchOf } from './building.js';
import { blockOfUpdates, FRAMEWORK_ID, TASKS_PER_BLOCK } from './messages.js';
import { PROTOBUF_HEADERS, SCHEDULER_PATH, subscribe } from './subscribe.js';

const { Call, Event } = v1.scheduler;
const NOT_TAKEN = 'The master did not take a call.';
const HEADERS = [...PROTOBUF_HEADERS, 'mesos-stream-id', 'stream'];
const ACCEPTS_AT_ONCE = 16;

export async function acknowledgeInBatches(tasks: number, master: string): Promise<void> {
  const events = blockOfUpdates().map(decodeEvent);
  const batch = UpdateBatch.from(events.flatMap((event) => (event.type === 'update' ? [event.update] : [])));
  const client = await subscribe(master);
  for (let sent = 0; sent < tasks; sent += TASKS_PER_BLOCK) {
    const errors = await new Promise<ReadonlyMap<number, Error>>((done) => client.acknowledgeBatch(batch, done));
    if (errors.size > 0) throw new Error(NOT_TAKEN);
  }
}

export async function acknowledgeWithUndici(tasks: number, master: string): Promise<void> {
  const statuses = blockOfUpdates().flatMap((bytes) => Event.decode(bytes).update?.status ?? []);
  const pool = new Pool(master, { connections: 2, pipelining: 256 });
  for (let sent = 0; sent < tasks; sent += TASKS_PER_BLOCK) {
    const bodies = statuses.map(({ agent_id, task_id, uuid }) => {
      const acknowledge = { agent_id, task_id, uuid } as v1.scheduler.Call.Acknowledge.$Properties;
      return Call.encode({ framework_id: { value: FRAMEWORK_ID }, type: Call.Type.ACKNOWLEDGE, acknowledge }).finish();
    });
    await postAll(pool, bodies);
  }
}

export async function acceptWithClient(tasks: number, master: string): Promise<void> {
  const client = await subscribe(master);
  await sendAccepts(tasks, (bodies) => Promise.all(bodies.map((bytes) => client.send({ type: 'encoded', bytes }))));
}

export function acceptWithUndici(tasks: number, master: string): Promise<void> {
  const pool = new Pool(master, { connections: ACCEPTS_AT_ONCE });
  return sendAccepts(tasks, (bodies) => postAll(pool, bodies));
}

async function sendAccepts(tasks: number, send: (bodies: Uint8Array[]) => Promise<unknown>): Promise<void> {
  const bodies = buildFromTemplates(Array.from({ length: ACCEPTS_AT_ONCE }, () => launchOf(0, TASKS_PER_AGENT)));
  for (let sent = 0; sent < tasks; sent += ACCEPTS_AT_ONCE * TASKS_PER_AGENT) await send(bodies);
}

/** It uses `dispatch`, which is the cheapest way to call undici. */
function postAll(pool: Pool, bodies: readonly Uint8Array[]): Promise<void> {
  let unanswered = bodies.length;
  return new Promise((resolve, reject) => {
    const handler: Dispatcher.DispatchHandler = {
      onRequestStart: () => undefined,
      onResponseStart(_controller, status) {
        if (status !== 202) reject(new Error(NOT_TAKEN));
      },
      onResponseEnd() {
        if (--unanswered === 0) resolve();
      },
      onResponseError: (_controller, error) => reject(error),
    };
    for (const body of bodies) {
      // undici pipelines a POST only with the last two options.
      pool.dispatch(
        { path: SCHEDULER_PATH, method: 'POST', headers: HEADERS, body, idempotent: true, blocking: false },
        handler,
      );
    }
  });
}
