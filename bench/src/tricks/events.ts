// Reading a stream of updates from a socket, until every task has finished.
import { RecordIoDecoder, v1 } from '@paceline/mesos/codec';
import { request } from 'undici';
import { PROTOBUF_HEADERS, SCHEDULER_PATH, subscribe } from './subscribe.js';

export function readInBatches(tasks: number, master: string): Promise<void> {
  let finished = 0;
  return new Promise((resolve) => {
    void subscribe(`${master}/${tasks}`, ({ reports }) => {
      for (const { state } of reports) if (state === 'TASK_FINISHED' && ++finished === tasks) resolve();
    });
  });
}

export async function readWithProtobufjs(tasks: number, master: string): Promise<void> {
  const { body } = await request(`${master}/${tasks}${SCHEDULER_PATH}`, { method: 'POST', headers: PROTOBUF_HEADERS });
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
