// Reading the updates of some tasks from a socket.
import { RecordIoDecoder, v1 } from '@paceline/mesos/codec';
import { request } from 'undici';
import { PROTOBUF_HEADERS, SCHEDULER_PATH, subscribe } from './subscribe.js';

export function readUpdates(tasks: number, master: string): Promise<void> {
  let finished = 0;
  return new Promise((resolve) => {
    void subscribe(`${master}/updates/${tasks}`, {
      onUpdates({ reports }) {
        for (const { state } of reports) if (state === 'TASK_FINISHED' && ++finished === tasks) resolve();
      },
    });
  });
}

export async function readUpdatesWithProtobufjs(tasks: number, master: string): Promise<void> {
  const url = `${master}/updates/${tasks}${SCHEDULER_PATH}`;
  const { body } = await request(url, { method: 'POST', headers: PROTOBUF_HEADERS });
  const records = new RecordIoDecoder();
  let finished = 0;
  return new Promise((resolve) => {
    const read = (record: Buffer): void => {
      const { update } = v1.scheduler.Event.decode(record);
      if (update?.status.state === v1.TaskState.TASK_FINISHED && ++finished === tasks) resolve();
    };
    body.on('data', (chunk: Buffer) => records.push(chunk, read));
  });
}
