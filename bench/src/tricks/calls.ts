// Acknowledging the updates of some tasks. Both ways have two connections, with up to 256 acks in flight on each.
import { decodeEvent, UpdateBatch, v1 } from '@paceline/mesos/codec';
import { Pool, type Dispatcher } from 'undici';
import { blockOfUpdates, FRAMEWORK_ID, TASKS_PER_BLOCK } from './messages.js';
import { PROTOBUF_HEADERS, SCHEDULER_PATH, subscribe } from './subscribe.js';

const { Call, Event } = v1.scheduler;
const NOT_TAKEN = 'The master did not take an ack.';

export async function acknowledgeInBatches(tasks: number, master: string): Promise<void> {
  const events = blockOfUpdates().map(decodeEvent);
  const batch = UpdateBatch.from(events.flatMap((event) => (event.type === 'update' ? [event.update] : [])));
  const client = await subscribe(master, () => undefined);
  for (let sent = 0; sent < tasks; sent += TASKS_PER_BLOCK) {
    const errors = await new Promise<ReadonlyMap<number, Error>>((done) => client.acknowledgeBatch(batch, done));
    if (errors.size > 0) throw new Error(NOT_TAKEN);
  }
}

/** It uses `dispatch`, which is the cheapest way to call undici. */
export async function acknowledgeWithUndici(tasks: number, master: string): Promise<void> {
  const statuses = blockOfUpdates().flatMap((bytes) => Event.decode(bytes).update?.status ?? []);
  const pool = new Pool(master, { connections: 2, pipelining: 256 });
  const headers = [...PROTOBUF_HEADERS, 'mesos-stream-id', 'stream'];
  const acknowledgeBlock = (resolve: () => void, reject: (error: Error) => void): void => {
    let unanswered = statuses.length;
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
    for (const { agent_id, task_id, uuid } of statuses) {
      const acknowledge = { agent_id, task_id, uuid } as v1.scheduler.Call.Acknowledge.$Properties;
      const call = { framework_id: { value: FRAMEWORK_ID }, type: Call.Type.ACKNOWLEDGE, acknowledge };
      const body = Call.encode(call).finish();
      // undici pipelines a POST only with the last two options.
      pool.dispatch(
        { path: SCHEDULER_PATH, method: 'POST', headers, body, idempotent: true, blocking: false },
        handler,
      );
    }
  };
  for (let sent = 0; sent < tasks; sent += TASKS_PER_BLOCK) await new Promise<void>(acknowledgeBlock);
}
