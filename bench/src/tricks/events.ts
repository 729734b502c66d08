// Reading the updates or the offers of some tasks from a socket.
import { RecordIoDecoder, v1 } from '@paceline/mesos/codec';
import { request } from 'undici';
import { TASKS_PER_AGENT } from '../storms/workload.js';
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

/** The client reads each offer's agent and resources before it gives the event. */
export function readOffers(tasks: number, master: string): Promise<void> {
  let offered = 0;
  return new Promise((resolve) => {
    void subscribe(`${master}/offers/${tasks}`, {
      onEvent(event) {
        if (event.type !== 'offers') return;
        offered += event.offers.length * TASKS_PER_AGENT;
        if (offered >= tasks) resolve();
      },
    });
  });
}

export async function readWithProtobufjs(kind: 'updates' | 'offers', tasks: number, master: string): Promise<void> {
  const url = `${master}/${kind}/${tasks}${SCHEDULER_PATH}`;
  const { body } = await request(url, { method: 'POST', headers: PROTOBUF_HEADERS });
  const records = new RecordIoDecoder();
  let seen = 0;
  return new Promise((resolve) => {
    const read = (record: Buffer): void => {
      const { update, offers } = v1.scheduler.Event.decode(record);
      if (update?.status.state === v1.TaskState.TASK_FINISHED) seen++;
      seen += (offers?.offers?.length ?? 0) * TASKS_PER_AGENT;
      if (seen >= tasks) resolve();
    };
    body.on('data', (chunk: Buffer) => records.push(chunk, read));
  });
}
