import { expect, it } from 'vitest';
import { v1 } from '@paceline/mesos/codec';
import { UpdateReader } from '../src/wire/update-reader.js';

const { Event } = v1.scheduler;

it("reads each update's check result, and tells an empty one from none", () => {
  const results = [
    [undefined, undefined],
    [{ type: v1.CheckInfo.Type.HTTP, http: {} }, 'empty'],
    [{ http: { status_code: 200 } }, { statusCode: 200 }],
    [{ http: { status_code: 503 } }, { statusCode: 503 }],
    [{ http: { status_code: 503 } }, { statusCode: 503 }],
    [{ command: { exit_code: 0 } }, { exitCode: 0 }],
    [{ command: { exit_code: -1 } }, { exitCode: -1 }],
    [{ tcp: { succeeded: false } }, { connected: false }],
    [{ tcp: { succeeded: true } }, { connected: true }],
    [{}, 'empty'],
    [undefined, undefined],
  ] as const;
  const reader = new UpdateReader();
  for (const [check_status] of results) {
    const status = { task_id: { value: 'web-0-1' }, state: v1.TaskState.TASK_RUNNING, check_status };
    const record = Buffer.from(Event.encode({ type: Event.Type.UPDATE, update: { status } }).finish());
    reader.add(record, 0, record.length);
  }
  const batch = reader.take();
  expect([...batch].map(({ check }) => check)).toEqual(results.map(([, result]) => result));
  expect(batch.reports[4]).toBe(batch.reports[3]);
});
